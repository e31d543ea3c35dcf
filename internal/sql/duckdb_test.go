package sql_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"edgelog/internal/testkit"
	"edgelog/store"
)

// readings are from four freezers over the week before now. They come at uneven times, with silences,
// missing fields and counters that start again. The times of one device all differ, but devices share times.
func readings() (lines []string) {
	random, id := rand.New(rand.NewPCG(5, 6)), 0
	for device := range 4 {
		pulses := 0
		for at := now.Add(-7 * 24 * time.Hour); at.Before(now.Add(-time.Duration(device) * 30 * time.Hour)); id++ {
			if pulses += random.IntN(20); random.IntN(25) == 0 {
				pulses = random.IntN(5)
			}
			line := fmt.Sprintf(`{"id":%d,"ts":%q,"device":"f-%d"`, id, at.Format(time.RFC3339), device)
			for _, field := range []string{fmt.Sprintf(`,"temp":%.1f`, random.Float64()*12), fmt.Sprintf(`,"pulses":%d`, pulses),
				fmt.Sprintf(`,"door":%q`, []string{"open", "shut", "shut"}[random.IntN(3)])} {
				if random.IntN(8) > 0 {
					line += field
				}
			}
			lines = append(lines, line+"}")
			at = at.Add(time.Duration(1+random.IntN(8)) * 5 * time.Minute)
			if random.IntN(30) == 0 {
				at = at.Add(time.Duration(random.IntN(12)) * time.Hour)
			}
		}
	}
	return lines
}

const inventory = `{"ts":"2026-01-01T00:00:00Z","device":"f-0","site":"old","most":5}
{"ts":"2026-06-01T00:00:00Z","device":"f-0","site":"north","most":8}
{"ts":"2026-06-02T00:00:00Z","device":"f-1","site":"north","most":9}
{"ts":"2026-06-03T00:00:00Z","device":"f-2","site":"south","most":10}
{"ts":"2026-06-04T00:00:00Z","device":"f-9","site":"south"}`

func sensorQueries() []both {
	return slices.Concat(windowQueries(), joinQueries(), fillQueries(), seriesQueries(), calendarQueries(), []both{
		same(`SELECT '[' || left(device, n) || '|' || right(device, n) || '|' || split_part(device || '-x', '-', n) || ']'
			FROM (SELECT id, device, id - 5 AS n FROM logs WHERE id <= 10) ORDER BY id`)})
}

func windowQueries() (all []both) {
	const aggregates = `count(*) OVER w, sum(pulses) OVER w, avg(temp) OVER w, min(temp) OVER w, max(door) OVER w, median(temp) OVER w,
		stddev(pulses) OVER w, count(*) FILTER (WHERE temp > 8) OVER w`
	for _, window := range []string{"", "PARTITION BY door", "ORDER BY ts", "PARTITION BY door ORDER BY ts DESC", "ORDER BY door, pulses DESC",
		"PARTITION BY device ORDER BY ts ROWS UNBOUNDED PRECEDING", "PARTITION BY device ORDER BY ts ROWS 5 PRECEDING",
		"PARTITION BY device ORDER BY ts ROWS BETWEEN 2 PRECEDING AND 3 FOLLOWING", "ORDER BY id ROWS BETWEEN 4 PRECEDING AND 2 PRECEDING",
		"ORDER BY id DESC ROWS BETWEEN 1 FOLLOWING AND 3 FOLLOWING", "ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING",
		"PARTITION BY device ORDER BY ts ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING", "ORDER BY ts RANGE CURRENT ROW",
		"PARTITION BY device ORDER BY ts RANGE INTERVAL '1 hour' PRECEDING", "ORDER BY pulses RANGE BETWEEN 3 PRECEDING AND 1 PRECEDING",
		"ORDER BY ts DESC RANGE BETWEEN INTERVAL 2 HOUR PRECEDING AND INTERVAL 10 MINUTE FOLLOWING",
	} {
		all = append(all, same("SELECT id, %s FROM logs WINDOW w AS (%s) ORDER BY id", aggregates, window))
	}
	return append(all,
		same(`SELECT id, lead(temp) OVER (PARTITION BY device ORDER BY ts), lead(temp) OVER (ORDER BY id DESC), sum(pulses) OVER (ORDER BY ts),
			sum(pulses) OVER (), count(DISTINCT door) OVER (PARTITION BY device ORDER BY ts) FROM logs ORDER BY id`),
		same(`SELECT device, door, count(*), count(*) OVER (), count(*) / sum(count(*)) OVER (PARTITION BY device) FROM logs GROUP BY 1, 2 ORDER BY 2 DESC, 1`),
		same(`SELECT device, epoch(t), avg(a) OVER (PARTITION BY device ORDER BY t ROWS 2 PRECEDING)
			FROM (SELECT device, time_bucket(INTERVAL 6 HOUR, ts) t, avg(temp) a FROM logs GROUP BY ALL) ORDER BY device, t`),
		same(`WITH r AS (SELECT device, ts, temp, count(*) FILTER (WHERE temp <= 8) OVER w AS run, lead(ts) OVER w AS until
			FROM logs WHERE temp IS NOT NULL WINDOW w AS (PARTITION BY device ORDER BY ts))
			SELECT device, epoch(min(ts)), epoch(max(until) - min(ts)), max(temp) FROM r WHERE temp > 8 GROUP BY device, run ORDER BY 1, 2`),
		both{`SELECT id, last(temp) OVER w, first(door) OVER w FROM logs WINDOW w AS (ORDER BY id ROWS 2 PRECEDING) ORDER BY id`,
			`SELECT id, last(temp IGNORE NULLS) OVER w, first(door IGNORE NULLS) OVER w FROM logs WINDOW w AS (ORDER BY id ROWS 2 PRECEDING) ORDER BY id`})
}

func joinQueries() (all []both) {
	latest := both{`WITH i AS (SELECT device, last(site) AS site, last(most) AS most, 1 AS one FROM inventory GROUP BY device) `,
		`WITH i AS (SELECT device, arg_max(site, ts) AS site, arg_max(most, ts) AS most, 1 AS one FROM inventory GROUP BY device) `}
	for _, query := range []string{
		`SELECT site, count(*), avg(temp) FROM logs JOIN i USING (device) GROUP BY site ORDER BY site`,
		`SELECT id, device, i.device, site, one, coalesce(most, 0) FROM logs LEFT JOIN i USING (device) WHERE temp > 11 ORDER BY id`,
		`SELECT l.device, count(*) FROM logs l LEFT JOIN i ON i.device = l.device AND site = 'north' WHERE site IS NULL GROUP BY 1 ORDER BY 1`,
		`SELECT id, i.site FROM logs INNER JOIN i ON logs.device = i.device AND temp > most ORDER BY site, id`,
		`SELECT id, v.site FROM logs l JOIN inventory v ON upper(l.device) = upper(v.device) WHERE l.temp < 1 ORDER BY 1, 2`,
		`SELECT a.device, b.device FROM i a JOIN i b USING (most) ORDER BY 1`,
		`SELECT id, temp - mean, site FROM logs CROSS JOIN (SELECT avg(temp) mean FROM logs) m LEFT JOIN i USING (device) ORDER BY id`,
		`SELECT i.device, n FROM i LEFT JOIN (SELECT device, count(*) n FROM logs GROUP BY 1) c USING (device) ORDER BY 1`,
	} {
		all = append(all, both{latest.own + query, latest.peer + query})
	}
	return all
}

// fillQueries give DuckDB a row for each bucket of the whole week, from which it picks those of the range.
func fillQueries() (all []both) {
	const inRange = `>= TIMESTAMP '2026-12-26 00:00:00' AND # < TIMESTAMP '2026-12-28 12:00:00'`
	const filled = `WITH g AS (SELECT device, time_bucket(INTERVAL 1 HOUR, ts) t, avg(temp) a, count(*) n FROM logs GROUP BY ALL),
		every AS (SELECT * FROM (SELECT DISTINCT device FROM logs), range(TIMESTAMP '2026-12-23', TIMESTAMP '2026-12-31', INTERVAL 1 HOUR) r(t)),
		f AS (SELECT *, last(a IGNORE NULLS) OVER up a0, max(epoch(t)) FILTER (WHERE a IS NOT NULL) OVER up t0,
			last(a IGNORE NULLS) OVER down a1, min(epoch(t)) FILTER (WHERE a IS NOT NULL) OVER down t1 FROM every LEFT JOIN g USING (device, t)
			WINDOW up AS (PARTITION BY device ORDER BY t), down AS (PARTITION BY device ORDER BY t DESC)) `
	const line = "a0 + (a1 - a0) * (epoch(t) - t0) / (t1 - t0)"
	for own, peer := range map[string]string{
		"avg(temp), count(*)":                      "a, n",
		"locf(avg(temp))":                          "a0",
		"locf(avg(temp), INTERVAL 3 HOUR)":         "if(epoch(t) - t0 <= 3 * 3600, a0, NULL)",
		"interpolate(avg(temp))":                   "coalesce(a, " + "if(t1 > t0, " + line + ", NULL))",
		"interpolate(avg(temp), INTERVAL 5 HOURS)": "coalesce(a, if(t1 - t0 BETWEEN 1 AND 5 * 3600, " + line + ", NULL))",
	} {
		for _, order := range []string{"device DESC, t", "t, device"} {
			all = append(all, both{
				"SELECT device, epoch(t), x FROM (SELECT time_bucket_gapfill('1h', ts) t, device, " + own + " x FROM logs WHERE ts " +
					strings.Replace(inRange, "#", "ts", 1) + " GROUP BY 1, 2) ORDER BY " + order,
				filled + "SELECT device, epoch(t), x FROM (SELECT device, t, " + peer + " x FROM f) WHERE t " + strings.Replace(inRange, "#", "t", 1) + " ORDER BY " + order})
		}
	}
	return all
}

// seriesQueries give DuckDB the stretches between readings, from t0 to t1 and v0 to v1, and their part from lo to hi that is in each bucket.
func seriesQueries() (all []both) {
	const (
		increase = "if(v1 < v0, v1, v1 - v0)"
		middle   = "(v0 + (v1 - v0) * ((lo + hi) / 2 - t0) / (t1 - t0))"
		expiring = "greatest(0, least(hi, t0 + 1800) - lo)"
		where    = "ts >= TIMESTAMP '2026-12-25 01:10:00' AND ts < TIMESTAMP '2026-12-27 22:20:00'"
	)
	for _, m := range []struct {
		field, own, peer string
		holds            bool // after the last reading
	}{
		{"temp", "average(time_weight('LOCF', ts, temp))", "sum(v0 * (hi - lo)) / sum(hi - lo)", true},
		{"temp", "average(time_weight('Linear', ts, temp))", "sum(" + middle + " * (hi - lo)) / sum(hi - lo)", false},
		{"temp", "integral(time_weight('linear', ts, temp), 'hour')", "sum(" + middle + " * (hi - lo)) / 3600", false},
		{"temp", "integral(time_weight('locf', ts, temp, INTERVAL 30 MINUTE))", "sum(v0 * " + expiring + ")", true},
		{"pulses", "delta(counter_agg(ts, pulses))", "sum(" + increase + " * (hi - lo) / (t1 - t0))", false},
		{"pulses", "rate(counter_agg(ts, pulses))", "sum(" + increase + " * (hi - lo) / (t1 - t0)) / sum(hi - lo)", false},
		{"door", "duration_in(state_agg(ts, door), 'open')", "sum(if(v0 = 'open', hi - lo, 0))", true},
		{"temp", "duration_in(state_agg(ts, temp > 8), true)", "sum(if(v0 > 8, hi - lo, 0))", true},
	} {
		own := func(prefix, bucket string) string {
			call := prefix + m.own
			if strings.HasPrefix(m.own, "duration_in") {
				call = "epoch(" + call + ")"
			}
			return fmt.Sprintf("SELECT device, %s FROM logs WHERE %s GROUP BY device%s ORDER BY device%[3]s", call, where, bucket)
		}
		stretches := func(partition, end string) string {
			return fmt.Sprintf(`SELECT *, epoch(ts) t0, coalesce(lead(epoch(ts)) OVER w, %s) t1, %s v0, lead(%[2]s) OVER w v1
				FROM logs WHERE %[2]s IS NOT NULL %s WINDOW w AS (PARTITION BY device ORDER BY ts)`, end, m.field, partition)
		}
		all = append(all, both{own("", ""), fmt.Sprintf("SELECT device, %s FROM (SELECT *, t0 lo, t1 hi FROM (%s)) WHERE t1 > t0 GROUP BY 1 ORDER BY 1",
			m.peer, stretches("AND "+where, "NULL"))})

		end := "NULL"
		if m.holds {
			end = fmt.Sprint(now.Unix())
		}
		for bucket, width := range map[string]string{"": "1 YEAR", ", time_bucket_gapfill('2h', ts)": "2 HOUR"} {
			peer := fmt.Sprintf(`WITH b AS (SELECT device, t, epoch(greatest(t, TIMESTAMP '2026-12-25 01:10:00')) b0, epoch(least(t + INTERVAL %s, TIMESTAMP '2026-12-27 22:20:00')) b1
					FROM (SELECT DISTINCT device FROM logs), range(TIMESTAMP '2026-12-25', TIMESTAMP '2026-12-27 22:20:00', INTERVAL %[1]s) r(t)),
				p AS (SELECT b.device, t, v0, v1, t0, t1, greatest(t0, b0) lo, least(t1, b1) hi FROM b LEFT JOIN (%s) s ON s.device = b.device AND t0 < b1 AND t1 > b0)
				SELECT device, if(count(t0) > 0, %s, NULL) FROM p GROUP BY device, t ORDER BY device, t`, width, stretches("", end), m.peer)
			if !strings.Contains(m.own, "MINUTE") || bucket == "" { // where all has expired, ours is NULL and this sum is 0
				all = append(all, both{own("interpolated_", bucket), peer})
			}
		}
	}
	return append(all, both{"SELECT device, num_resets(counter_agg(ts, pulses)) FROM logs GROUP BY 1",
		`SELECT device, count(*) FILTER (WHERE pulses < earlier) FROM (SELECT *, lag(pulses) OVER (PARTITION BY device ORDER BY ts) earlier
			FROM logs WHERE pulses IS NOT NULL) GROUP BY 1 ORDER BY 1`})
}

func calendarQueries() []both {
	return []both{same(`SELECT epoch(t + INTERVAL 1 MONTH), epoch(t - INTERVAL '13 months'), epoch(INTERVAL 1 YEAR + t), epoch(date_trunc('quarter', t)),
		epoch(time_bucket(INTERVAL '1 month', t)), epoch(time_bucket(INTERVAL '5 months', t)), epoch(time_bucket(INTERVAL '2 years', t))
		FROM (SELECT id, ts - id * INTERVAL '191 hours' AS t FROM logs) ORDER BY id`)}
}

// TestAgainstDuckDB asks the same of DuckDB, or the equivalent where that has no such function.
func TestAgainstDuckDB(t *testing.T) {
	testkit.Slow(t)
	testkit.Program(t, "duckdb")
	lines, queries := readings(), sensorQueries()
	answers := askDuckDB(t, lines, queries)
	for _, tier := range []string{"head", "cold"} {
		t.Run(tier, func(t *testing.T) {
			g := open(t, nil)
			_, err := g.Append(t.Context(), strings.NewReader(inventory), store.AppendOptions{Stream: "inventory"})
			testkit.Check(t, err)
			g.fill(t, tier, lines)
			for i, q := range queries {
				rows, result, err := g.ask(t, q.own)
				if err != nil || result.Incomplete != nil || len(rows) != len(answers[i]) || len(rows) == 0 {
					t.Errorf("%s\n%s\ngot %d rows, want %d: %v %v", q.own, q.peer, len(rows), len(answers[i]), err, result.Incomplete)
					continue
				}
				for at, row := range rows {
					if !sameRow(strings.ReplaceAll(row, `"`, ""), answers[i][at]) {
						t.Errorf("%s\n%s\nrow %d:\n got %s\nwant %s", q.own, q.peer, at, row, answers[i][at])
						break
					}
				}
			}
		})
	}
}

func askDuckDB(t *testing.T, lines []string, queries []both) (answers [][]string) {
	dir, script := t.TempDir(), "SET threads = 1;\n.mode csv\n.headers off\n.nullvalue null\n"
	for name, text := range map[string]string{"logs": strings.Join(lines, "\n"), "inventory": inventory} {
		testkit.Check(t, os.WriteFile(filepath.Join(dir, name+".json"), []byte(text), 0o600))
		script += fmt.Sprintf("CREATE TABLE %s AS FROM '%[1]s.json';\n", name)
	}
	for _, q := range queries {
		script += q.peer + ";\n.print END\n"
	}
	cmd := exec.CommandContext(t.Context(), "duckdb", "-bail", "-init", os.DevNull)
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, strings.NewReader(script), t.Output()
	out, err := cmd.Output()
	testkit.Check(t, err)
	for answer := range strings.SplitSeq(string(out), "END") {
		answers = append(answers, strings.Fields(answer))
	}
	return answers[:len(queries)]
}
