package sql_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"edgelog/internal/memory"
	"edgelog/internal/sql"
	"edgelog/internal/sql/value"
	"edgelog/internal/testkit"
	"edgelog/store"
)

const fleetSize = 100_000

func TestLargeFleet(t *testing.T) {
	testkit.Slow(t)
	g := open(t, nil)
	var lines []byte
	for i := range 2 * fleetSize {
		lines = fmt.Appendf(lines, `{"ts":%d,"device":"thermostat-%06d","n":%d,"temp":%d.5}`+"\n", firstTime+int64(i), i%fleetSize, i, i%40)
	}
	g.write(t, string(lines))
	const byDevice = `SELECT device, count(*) c, avg(temp) t, max(n) m FROM logs GROUP BY device`

	t.Run("fits the default budget", func(t *testing.T) {
		g.want(t, `SELECT count(*), sum(c), avg(t) FROM (`+byDevice+` ORDER BY m)`, "100000,200000,20")
		g.want(t, `SELECT count(DISTINCT device) FROM logs`, "100000")
		g.want(t, `SELECT count(a), min(a), max(a), count(b) FROM (SELECT n - lag(n) OVER w a, lead(n) OVER w b FROM logs WINDOW w AS (PARTITION BY device ORDER BY ts))`,
			"100000,100000,100000,100000")
	})
	t.Run("frames", func(t *testing.T) {
		g.want(t, `SELECT max(s), max(c) FROM (SELECT sum(n) OVER (ORDER BY ts) s, count(*) OVER (ORDER BY ts RANGE '9 ms' PRECEDING) c FROM logs)`, "19999900000,10")
		g.want(t, `SELECT min(m) FROM (SELECT median(n) OVER () m FROM logs WHERE n <= 30000)`, "15000")
		_, _, err := g.ask(t, `SELECT count(*) OVER (ORDER BY ts RANGE INTERVAL 1 HOUR PRECEDING) FROM logs`)
		if !sql.IsRefusal(err) || !strings.Contains(err.Error(), "at most 10000 rows") {
			t.Errorf("a long frame got %v", err)
		}
	})
	t.Run("percentiles of many numbers are near, and say so", func(t *testing.T) {
		g.want(t, `SELECT percentile(n % 1000, 0.75) FROM logs`, "749.25")
		rows, result, err := g.ask(t, `SELECT percentile(n, 0.9) FROM logs`)
		testkit.Check(t, err)
		if got, _ := strconv.ParseFloat(rows[0], 64); math.Abs(got/179999.1-1) > 0.0002 || len(result.Notes) != 1 {
			t.Errorf("got %v, %q", got, result.Notes)
		}
	})
	t.Run("a small budget refuses with advice, and recovers", func(t *testing.T) {
		small := *g
		small.engine = sql.New(g.DB, memory.New(3<<20), false)
		for query, advice := range map[string]string{
			byDevice:                        "group by fewer",
			`SELECT n FROM logs ORDER BY n`: "add a LIMIT",
			`SELECT count(a) FROM (SELECT lag(n) OVER (PARTITION BY device ORDER BY ts) a FROM logs)`: "partition by",
		} {
			if _, _, err := small.ask(t, query); !sql.IsRefusal(err) || !strings.Contains(err.Error(), advice) {
				t.Errorf("%s: %v", query, err)
			}
		}
		small.want(t, `SELECT n FROM logs ORDER BY temp DESC, n LIMIT 2 OFFSET 1`, "79 | 119")
		small.want(t, `SELECT n FROM logs ORDER BY ts LIMIT 1 OFFSET 150000`, "150000")
	})
	t.Run("queries share the budget", func(t *testing.T) {
		shared := *g
		shared.engine = sql.New(g.DB, memory.New(30<<20), false)
		const query = `SELECT device, count(*) FROM logs GROUP BY 1`
		statement, err := shared.engine.Prepare(query, sql.Options{Now: now})
		testkit.Check(t, err)
		_, err = statement.Run(t.Context(), func([]value.Value) error {
			_, _, err := shared.ask(t, query)
			return err
		})
		if !errors.Is(err, store.ErrBusy) {
			t.Errorf("the second query got %v", err)
		}
	})
	t.Run("cancelling ends the rows", func(t *testing.T) {
		for _, query := range []string{byDevice, `SELECT n FROM logs`, `SELECT n FROM logs WHERE n < 50000 ORDER BY temp`} {
			statement, err := g.engine.Prepare(query, sql.Options{Now: now})
			testkit.Check(t, err)
			ctx, cancel := context.WithCancel(t.Context())
			rows := 0
			_, err = statement.Run(ctx, func([]value.Value) error {
				rows++
				cancel()
				return nil
			})
			if cancel(); !errors.Is(err, context.Canceled) || rows > 20_000 {
				t.Errorf("%s: %d rows, %v", query, rows, err)
			}
		}
	})
}

func TestExpressionsCannotGrowWithoutBound(t *testing.T) {
	g := openSample(t)
	doubling, text := "WITH t0 AS (SELECT temp x FROM logs)", "msg"
	for i := range 40 {
		doubling += fmt.Sprintf(", t%d AS (SELECT x + x AS x FROM t%d)", i+1, i)
		text = "replace(" + text + ", 'o', 'oooooooo')"
	}
	for query, want := range map[string]string{
		doubling + " SELECT x FROM t40":                     "too many expressions",
		"SELECT " + text + " FROM logs":                     "too much text",
		"SELECT 1" + strings.Repeat(" + 1", 300):            "nested more than",
		"SELECT " + strings.Repeat("NOT ", 5000) + "1":      "nested more than",
		"SELECT 1 FROM logs WHERE msg ~ '(a?b?c?d?){1000}'": "too large",
	} {
		if _, _, err := g.ask(t, query); !sql.IsRefusal(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v; want %s", query, err, want)
		}
	}
}
