package sql_test

import (
	"fmt"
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
