package sql_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"edgelog/internal/sql"
	"edgelog/internal/storage/scan"
	"edgelog/internal/testkit"
	"edgelog/store"
)

func TestAJudgeAgreesWithWhere(t *testing.T) {
	leaves := []string{"a > 5", "a >= 9", "a < 0", "a <= 0", "a = 3", "a = 50", "a > -1", "a < 99.5", "a != 50", "3 < a", "b > 1", "nothing > 1", "a IS NULL", "a",
		"msg LIKE '%Door%'", "msg ILIKE '%DOOR%'", "msg ILIKE '%kelvin%'", "msg NOT LIKE '%zzz%'", "regexp_matches(msg, 'op.n')", "b LIKE '%1%'", "msg > 3", "msg = '7'", "msg = 'Door shut'", "b = 'x1'", "level = 'fatal'", "level >= 'error'"}
	fields := [][]string{
		{`"a":0`, `"a":3`, `"a":9`, `"a":4.5`, `"a":null`, `"c":1`, `"a":"7"`, `"a":[1,60]`},
		{`"msg":"door open"`, `"msg":"Door shut"`, `"msg":"7"`, `"d":1`, `"msg":"\u212aelvin"`},
		{`"b":1`, `"b":12`, `"level":"fatal"`, `"b":true`, `"b":"x1"`},
	}
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		pick := func(from []string) string { return from[random.IntN(len(from))] }
		conditions := slices.Clone(leaves)
		for range 20 {
			conditions = append(conditions, fmt.Sprintf("%s(%s) %s (%s)", pick([]string{"", "NOT "}), pick(conditions), pick([]string{"AND", "OR"}), pick(leaves)))
		}
		db := testkit.Must(store.Open(t.TempDir(), store.Options{ShortLived: true}))
		var lines strings.Builder
		for i := range 80 { // with more of the fields, fewer columns are of one kind
			variety := 1 + int(seed)
			fmt.Fprintf(&lines, "{%s,%s,%s}\n", pick(fields[0][:min(variety, 8)]), strings.Replace(pick(fields[1][:min(variety, 5)]), "open", fmt.Sprint("open ", i), 1), pick(fields[2][:min(variety, 5)]))
		}
		testkit.Must(db.Append(t.Context(), strings.NewReader(lines.String()), store.AppendOptions{}))

		judge := testkit.Must(sql.NewJudge(conditions, time.Now()))
		testkit.Must(db.Scan(t.Context(), store.Query{}, func() scan.Visitor {
			return func(b *store.Block, _ string, rows []uint32) error {
				return judge.Test(b, rows, func(rows []uint32, verdicts []sql.Verdict) {
					for i, condition := range conditions {
						for text, set := range map[string]interface{ Has(int) bool }{condition: verdicts[i].True, "NOT (" + condition + ")": verdicts[i].False} {
							var q scan.Query
							testkit.Must(sql.Restrict(&q, "coalesce(NOT NOT ("+text+"), false)", time.Now()))
							want := testkit.Must(q.Filter()(b, slices.Clone(rows)))
							for at, row := range rows {
								if set.Has(at) != slices.Contains(want, row) {
									t.Errorf("seed %d: %s is %v of %s", seed, text, set.Has(at), b.AppendRaw(nil, row))
								}
							}
						}
					}
				})
			}
		}))
		testkit.Check(t, db.Close())
	}
}
