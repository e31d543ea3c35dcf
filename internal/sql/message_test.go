package sql_test

import (
	"strings"
	"testing"

	"edgelog/internal/storage/scan"
	"edgelog/internal/testkit"
	"edgelog/store"
)

func TestAMessageThatIsANumberCountsAsOne(t *testing.T) {
	g := open(t, map[string][]string{store.DefaultStream: {"msg"}})
	g.write(t, "-21.5\n-3\n9\n10.50\noffline\n")
	for range 2 {
		for query, want := range map[string]string{
			`SELECT msg FROM logs WHERE msg > -15 ORDER BY msg`:                            `"-3" | "9" | "10.50"`,
			`SELECT msg FROM logs WHERE -15 > msg`:                                         `"-21.5"`,
			`SELECT msg FROM logs WHERE msg BETWEEN 0 AND 20 ORDER BY msg DESC LIMIT 1`:    `"10.50"`,
			`SELECT msg FROM logs WHERE msg = 10.5`:                                        `"10.50"`,
			`SELECT msg FROM logs WHERE msg IN (10.5, 'offline') ORDER BY 1`:               `"10.50" | "offline"`,
			`SELECT count(*) FROM logs WHERE msg != 9.0`:                                   `4`,
			`SELECT count(*) FROM logs WHERE msg = '10.50' AND msg LIKE '%.50'`:            `1`,
			`SELECT count(*) FROM logs WHERE msg = '10.5'`:                                 `0`,
			`SELECT count(*) FROM logs WHERE CASE msg WHEN 10.5 THEN TRUE END`:             `1`,
			`SELECT min(msg), max(msg), sum(msg), median(msg), count(msg) FROM logs`:       `-21.5,10.5,-5,3,5`,
			`SELECT msg * 2, abs(msg), greatest(msg, 0) FROM logs WHERE msg = -3`:          `-6,3,0`,
			`SELECT avg(msg) FILTER (WHERE msg > 0) FROM logs`:                             `9.75`,
			`SELECT m FROM (SELECT msg AS m FROM logs) WHERE m < -15`:                      `"-21.5"`,
			`SELECT msg FROM logs GROUP BY msg HAVING msg > 9`:                             `"10.50"`,
			`SELECT first(msg) < -15, last(msg, msg) FROM logs`:                            `true,"10.50"`,
			`SELECT max(d) FROM (SELECT msg - lag(msg) OVER (ORDER BY ts) AS d FROM logs)`: `18.5`,
		} {
			g.want(t, query, want)
		}
		if got := g.withField(t, scan.Field{Path: "msg", Value: "10.5"}); got != "10.50" {
			t.Errorf("the field msg=10.5 gives %q", got)
		}
		testkit.Check(t, g.Seal(t.Context()))
	}
}

// withField gives the lines that the flag --field picks.
func (g *gateway) withField(t *testing.T, field scan.Field) string {
	var lines []string
	_, err := g.Query(t.Context(), store.Query{Fields: []scan.Field{field}, Form: scan.Raw, Forward: true}, func(r *store.Record) error {
		lines = append(lines, r.Raw)
		return nil
	})
	testkit.Check(t, err)
	return strings.Join(lines, " | ")
}

// A device's name is no quantity, so 17 does not match 017. But 10 is not less than 9.
func TestNamesAreEqualAsTextAndOrderedAsNumbers(t *testing.T) {
	g := open(t, nil)
	g.write(t, `{"device":"8"}`+"\n"+`{"device":"17"}`+"\n"+`{"device":"017"}`)
	g.want(t, `SELECT device FROM logs WHERE device = 17`, `"17"`)
	g.want(t, `SELECT device FROM logs WHERE device < 9`, `"8"`)
	g.want(t, `SELECT count(*) FROM logs WHERE device BETWEEN 9 AND 20`, `2`)
}

func TestAKeyThatIsNotItsPartGetsANote(t *testing.T) {
	g := open(t, nil)
	g.write(t, `{"level":3,"msg":21.5}`)
	for query, want := range map[string]string{
		`SELECT avg(level) FROM logs`:          "fields.level",
		`SELECT 1 FROM logs WHERE msg > 0`:     "fields.msg",
		`SELECT avg(fields.level) FROM logs`:   "",
		`SELECT level, fields.level FROM logs`: "",
		`SELECT * FROM logs`:                   "",
	} {
		_, result, err := g.ask(t, query)
		if got := strings.Join(result.Notes, "\n"); err != nil || !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: notes %q, %v; want %q", query, got, err, want)
		}
	}
	g.want(t, `SELECT avg(fields.level) FROM logs`, `3`)
}
