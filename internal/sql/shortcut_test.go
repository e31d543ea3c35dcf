package sql_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"edgelog/internal/testkit"
)

// Each column here takes one of the short cuts for constants, runs and narrow ranges.
func TestColumnsOfFewValues(t *testing.T) {
	g := open(t, nil)
	var lines strings.Builder
	for n := range 3000 {
		fmt.Fprintf(&lines, `{"ts":%d,"device":"pump","rssi":%d,"run":%d,"scales":%s,"huge":%d,"tenth":%s,"word":"x","radios":[{"channel":7}]}`+"\n",
			now.Unix()-int64(n), -50-n%3, n/500, []string{"1", "0.2"}[n%2], int64(9e17)+int64(n%2),
			[]string{"0.1", "0.1", "-0.2"}[n%3])
	}
	g.write(t, lines.String())
	for range 2 {
		g.want(t, "SELECT sum(rssi), min(rssi), max(rssi) FROM logs", "-153000,-52,-50")
		g.want(t, "SELECT sum(huge) = 2700000000000000001500, sum(-huge) = -2700000000000000001500 FROM logs", "true,true")
		g.want(t, "SELECT sum(tenth), sum(scales) FROM logs", "0,1800")
		g.want(t, "SELECT run, count(*) FROM logs WHERE run > 3 GROUP BY run ORDER BY run", "4,500 | 5,500")
		g.want(t, "SELECT min(run), max(run) FROM logs WHERE ts <= now() - INTERVAL '2600 seconds'", "5,5")
		g.want(t, "SELECT min(run), max(run) FROM logs WHERE ts <= now() - INTERVAL '1400 seconds'", "2,5")
		g.want(t, "SELECT DISTINCT radios.channel FROM logs", "[7]")
		if result := g.want(t, "SELECT sum(word) FROM logs", "null"); !strings.Contains(fmt.Sprint(result.Notes), "3,000 values") {
			t.Errorf("the notes are %q", result.Notes)
		}
		testkit.Check(t, g.Seal(t.Context()))
	}
}

// The short cuts depend on how many patterns, runs and gaps a column has, so these are drawn at random.
func TestAggregatesOfNestedFieldsMatchAModel(t *testing.T) {
	type sums struct{ rows, values, sum, least, most int }
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		spread, kinds, stay, absent := 1<<random.IntN(14), 1+random.IntN(5), 1<<random.IntN(6), random.IntN(3)
		model, kind, quarters := make([]sums, kinds), 0, 0
		var lines strings.Builder
		for n := range 2500 {
			if random.IntN(stay) == 0 {
				kind, quarters = random.IntN(kinds), random.IntN(spread)-spread/3
			}
			m, member := &model[kind], `"other":1`
			if m.rows++; random.IntN(4) >= absent {
				member = fmt.Sprintf([]string{`"v":%g`, `"v":%.2f`}[seed%2], float64(quarters)/4)
				if m.values == 0 {
					m.least, m.most = quarters, quarters
				}
				m.values, m.sum, m.least, m.most = m.values+1, m.sum+quarters, min(m.least, quarters), max(m.most, quarters)
			}
			fmt.Fprintf(&lines, `{"ts":%d,"device":"d%d","info":{"kind":"k%c"},"object":{%s}}`+"\n", now.Unix()-int64(n), n/700, 'a'+kind, member)
		}
		var want []string
		for kind, m := range model {
			want = append(want, fmt.Sprintf(`"k%c",%d,%d,%d,%d,%d`, 'a'+kind, m.rows, m.values, m.sum, m.least, m.most))
		}
		g := open(t, nil)
		g.write(t, lines.String())
		for range 2 {
			g.want(t, "SELECT info.kind, count(*), count(object.v), 4*sum(object.v), 4*min(object.v), 4*max(object.v) FROM logs GROUP BY 1 ORDER BY 1",
				strings.Join(want, " | "))
			testkit.Check(t, g.Seal(t.Context()))
		}
	}
}
