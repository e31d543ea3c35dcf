package sql_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"
	"unicode/utf8"

	"edgelog/internal/parse"
	"edgelog/internal/sql"
	"edgelog/internal/testkit"
	"edgelog/store"
)

const sample = `{"ts":"2026-12-29T10:00:00Z","device":"a","level":"WARNING","msg":"took 12 ms","temp":20.50,"id":18446744073709551615,"n":9223372036854775807,"net":{"ip":"10.0.0.1"}}
{"ts":"2026-12-29T10:01:00Z","device":"a","level":3,"msg":"took 7 ms","temp":"n/a","id":18446744073709551614,"n":9223372036854775807,"rx":[{"rssi":-90},{"rssi":-70}]}
{"ts":"2026-12-29T10:02:00Z","dev_eui":17,"level":"error","temp":22.5,"code":"200","rx":[{"rssi":-80}],"end":1,"due":"2027-01-01T00:00:00+01:00"}
{"ts":"2026-12-29T10:06:00Z","device":"a","temp":26,"order":{"by":"x"},"my key":2}`

func openSample(t testing.TB) *gateway {
	g := open(t, nil)
	g.write(t, sample)
	return g
}

// TestAnswers covers what SQLite cannot judge.
func TestAnswers(t *testing.T) {
	g := openSample(t)
	for query, want := range map[string]string{
		`SELECT * FROM logs LIMIT 1`:                                                                                                              `"2026-12-29T10:06:00Z","a",null,null,null,null,null,"2026-12-30T12:00:00Z",{"temp":26,"order":{"by":"x"},"my key":2}`,
		`SELECT level, fields.level FROM logs ORDER BY ts LIMIT 2`:                                                                                `"warn","WARNING" | null,3`,
		`SELECT dev_eui, end, typeof(device) FROM logs WHERE device=17`:                                                                           `17,1,"text"`,
		`SELECT order.by, "my key" FROM logs l WHERE l.temp = 26;`:                                                                                `"x",2`,
		`SELECT net, net.ip FROM logs WHERE net IS NOT NULL`:                                                                                      `{"ip":"10.0.0.1"},"10.0.0.1"`,
		`SELECT n.ip FROM (SELECT net AS n FROM logs) WHERE n.ip > ''`:                                                                            `"10.0.0.1"`,
		`SELECT rx.rssi, length(rx) FROM logs WHERE rx.rssi > -75`:                                                                                `[-90,-70],2`,
		`SELECT avg(rx.rssi), max(rx.rssi), count(rx.rssi) FROM logs`:                                                                             `-80,-70,3`,
		`SELECT x FROM logs CROSS JOIN unnest(rx.rssi) AS x ORDER BY x`:                                                                           `-90 | -80 | -70`,
		`SELECT id FROM logs WHERE id = 18446744073709551614`:                                                                                     `18446744073709551614`,
		`SELECT sum(n), count(DISTINCT id), max(id) FROM logs`:                                                                                    `18446744073709551614,2,18446744073709551615`,
		`SELECT min(temp), max(temp), median(temp), percentile(temp, 0.75), round(stddev(temp), 3) FROM logs`:                                     `20.5,26,22.5,24.25,2.784`,
		`SELECT round(regr_slope(temp, ts) * 60, 4), first(temp), last(msg), last(device, temp) FROM logs`:                                        `0.9107,20.5,"took 7 ms","a"`,
		`SELECT time_bucket('5m', ts), count(*) FROM logs GROUP BY ALL`:                                                                           `"2026-12-29T10:00:00Z",3 | "2026-12-29T10:05:00Z",1`,
		`SELECT avg(gap), max(gap) FROM (SELECT ts - lag(ts) OVER (ORDER BY ts) AS gap FROM logs)`:                                                `"2m0s","4m0s"`,
		`SELECT n - lag(n) OVER (ORDER BY t) FROM (SELECT time_bucket('5m', ts) t, count(*) n FROM logs GROUP BY t)`:                              `null | -2`,
		`SELECT sum(try_cast(regexp_extract(msg, 'took (\d+)') AS integer)) FROM logs`:                                                            `19`,
		`SELECT count(*) FROM logs WHERE ts >= now() - INTERVAL '25 hours 58 minutes'`:                                                            `2`,
		`SELECT count(*) FROM logs WHERE due > now() AND msg IS NULL AND ts > TIMESTAMP '2026-12-29'`:                                             `1`,
		`SELECT count(*), sum(temp), sum(level >= 'warn') FROM logs WHERE device = 'nobody'`:                                                      `0,null,null`,
		`SELECT now() - INTERVAL 90 MINUTES, today() + '1h', date_trunc('week', now()), date_trunc('month', now()), date_part('dow', now())`:      `"2026-12-30T10:30:00Z","2026-12-30T01:00:00Z","2026-12-28T00:00:00Z","2026-12-01T00:00:00Z",3`,
		`SELECT '0x1f'::int, try_cast('x' AS double), CAST(1 AS boolean), 7 / 2, 1 / 0, -7 % 4, 2 - -1, round(1250, -2), sqrt(-1)`:                `31,null,true,3.5,null,-3,3,1300,null`,
		`SELECT split_part('a/b/c', '/', 2), left('état', 2), right('état', 3), concat('a', NULL, 1), 'it''s\', greatest(1, NULL, 2.5)`:           `"b","ét","tat","a1","it's\\",2.5`,
		`SELECT 'ÉTAT' ILIKE 'é%', 'ab' ~ '^a', 'ab' !~ 'b$', regexp_replace('a12', '(\d)', '<$1>'), json_extract('{"a": {"b": [1, 2]}}', '$.a')`: `true,true,false,"a<1><2>",{"b":[1,2]}`,
		`SELECT INTERVAL '5min', INTERVAL '1H 5 MINUTES', INTERVAL 5 MS, INTERVAL '5m'`:                                                           `"5m0s","1h5m0s","5ms","5m0s"`,
		`SELECT msg FROM logs ORDER BY level NULLS FIRST, msg LIMIT 2`:                                                                            `"took 7 ms" | null`,
		`SHOW TABLES`: `"logs"`,
	} {
		g.want(t, query, want)
	}
}

// TestNegativeTextArguments has the answers of DuckDB.
func TestNegativeTextArguments(t *testing.T) {
	g := open(t, nil)
	for call, want := range map[string]string{
		`left('état', -1)`: "éta", `left('état', -9)`: "", `right('état', -1)`: "tat", `right('état', -9)`: "", `right('état', 0)`: "",
		`split_part('a/b/c', '/', -1)`: "c", `split_part('a/b/c', '/', -3)`: "a", `split_part('a/b/c', '/', -4)`: "",
		`split_part('a/b/c', '/', 0)`: "", `split_part('a/b', '/', 5)`: "", `split_part('aaa', 'aa', -1)`: "a",
		`split_part('état', '', 2)`: "t", `split_part('été', '', -1)`: "é", `split_part('', '', 1)`: "",
		`substr('abcdef', 3, -2)`: "ab", `substr('abcdef', -2, -2)`: "cd", `substr('abcdef', 9, -5)`: "def", `substr('abcdef', 0, -1)`: "",
	} {
		g.want(t, "SELECT "+call, `"`+want+`"`)
	}
}

func TestDescribeCallsEveryArrayAnArray(t *testing.T) {
	g := open(t, nil)
	g.write(t, `{"none":[],"wave":[`+strings.Repeat("7,", parse.MaxValues)+`8]}`)
	g.want(t, `DESCRIBE logs`, `"ts","time",1 | "received","time",1 | "none","array",1 | "wave","array",1`)
}

func TestAnArrayKeptWholeIsStillAnArray(t *testing.T) {
	g := open(t, nil)
	g.write(t, `{"wave":[`+strings.Repeat("7,", parse.MaxValues)+`8]}`)
	g.want(t, `SELECT length(wave) FROM logs`, fmt.Sprint(parse.MaxValues+1))
}

func TestBucketsFollowTheWallClock(t *testing.T) {
	g := open(t, nil)
	berlin, err := time.LoadLocation("Europe/Berlin")
	testkit.Check(t, err)
	g.now = now.In(berlin)
	g.want(t, `SELECT time_bucket('1d', TIMESTAMP '2026-10-25 23:30'), time_bucket('1d', TIMESTAMP '2026-03-29 12:00'), time_bucket('1h', TIMESTAMP '2026-10-25T01:30:00Z')`,
		`"2026-10-25T00:00:00+02:00","2026-03-29T00:00:00+01:00","2026-10-25T02:00:00+01:00"`)
}

func TestNotes(t *testing.T) {
	g := openSample(t)
	for query, want := range map[string]string{
		`SELECT avg(temp) FROM logs`:                 "avg(temp) skipped 1 value as not numbers",
		`SELECT max(temp) FROM logs`:                 "max(temp) skipped 1 value as not numbers",
		`SELECT tmep FROM logs`:                      `no record has the field "tmep", so it is NULL; did you mean "temp"?`,
		`SELECT 1 FROM logs WHERE rssi < 0`:          `did you mean "rx.rssi"?`,
		`SELECT 1 FROM logs WHERE code = 200`:        "code = 200 met a number that is written as text",
		`SELECT temp FROM logs WHERE device = 'nil'`: "",
	} {
		_, result, err := g.ask(t, query)
		if got := strings.Join(result.Notes, "\n"); err != nil || !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: notes %q, %v; want %q", query, got, err, want)
		}
	}
}

// mistakes have a § where the error must point.
var mistakes = map[string]string{
	`SELECT 'é', §'open FROM logs`:                                                               "no closing",
	"SELECT a,\n  b FROM logs WHERE§":                                                            "ends too early",
	`SELECT a FORM §logs`:                                                                        `did you mean "FROM"`,
	`SELECT a FROM logs ORDER §ts`:                                                               `did you mean "ORDER BY"`,
	`SELECT a FROM logs §GRUOP BY a`:                                                             `did you mean "GROUP"`,
	`SELECT a FROM logs WHERE a = 1 §LIMTI 5`:                                                    `did you mean "LIMIT"`,
	`SELECT a,§`:                                                                                 "ends too early: expected a value or a column",
	`SELECT abs(1§`:                                                                              "ends too early: expected )",
	`SELECT 1 FROM logs WHERE §from = 'a'`:                                                       `goes in "double quotes"`,
	`SELECT 1 FROM logs WHERE a IS §TRUE`:                                                        "NULL or NOT NULL",
	`SELECT 1 FROM logs WHERE a NOT §NULL`:                                                       "after NOT",
	`SELECT 1 FROM logs WHERE a IN §1`:                                                           "in brackets",
	`SELECT CASE WHEN a THEN 1 §FROM logs`:                                                       "expected END",
	`SELECT lag(a) OVER §v FROM logs WINDOW w AS (ORDER BY ts)`:                                  "no WINDOW has this name",
	`SELECT 1 FROM logs WINDOW w AS (ORDER BY ts), §w AS ()`:                                     "another WINDOW",
	`SELECT lag(a) OVER w FROM logs WINDOW w AS (ORDER BY lag(a) §OVER w)`:                       "subquery",
	`SELECT a FROM §unnest(a) AS b`:                                                              "after a table",
	`SELECT §TOP 5 a FROM logs`:                                                                  "use LIMIT",
	`INSERT INTO logs §VALUES (1)`:                                                               "expected the columns",
	`SELECT (1 + §) FROM logs`:                                                                   "unexpected )",
	`SELECT now() - INTERVAL '1 hour', §avrg(x) FROM logs`:                                       `did you mean "avg"`,
	`SELECT try_cast(a AS §blob) FROM logs`:                                                      "type blob is not supported",
	`SELECT time_bucket(§'1M', ts) FROM logs`:                                                    "minutes or months",
	`SELECT INTERVAL §'1y6M'`:                                                                    "minutes or months",
	`SELECT INTERVAL §6 M`:                                                                       "minutes or months",
	`SELECT now() - §'6M'`:                                                                       "minutes or months",
	`SELECT date_trunc(§'M', ts) FROM logs`:                                                      "date_trunc takes",
	`SELECT 1 FROM logs WHERE ts > now() - §1h`:                                                  "not a number",
	`SELECT 1 FROM logs WHERE ts > now() - §3600`:                                                "not an interval",
	`SELECT 1 FROM logs WHERE level > §'loud'`:                                                   "not a level",
	`SELECT 1 FROM logs WHERE ts > §'soon'`:                                                      "not a time",
	`SELECT 1 FROM logs WHERE msg ~ §'('`:                                                        "missing closing )",
	`SELECT 1 FROM logs WHERE §count(*) > 1`:                                                     "is an aggregate",
	`SELECT 1 FROM logs WHERE §lag(a) OVER (ORDER BY ts) > 1`:                                    "put it in a subquery",
	`SELECT §msg, count(*) FROM logs GROUP BY device`:                                            "must be in GROUP BY",
	`SELECT device, §avrg(temp) FROM logs GROUP BY device`:                                       `did you mean "avg"`,
	`SELECT §cuont(*) FROM logs`:                                                                 `did you mean "count"`,
	`SELECT §cuont(DISTINCT a) FROM logs`:                                                        `did you mean "count"`,
	`SELECT device, count(*) FROM logs GROUP BY §devcie`:                                         `did you mean "device"`,
	`SELECT lower(temp), count(*) FROM logs GROUP BY lower(§tmep)`:                               `did you mean "temp"`,
	`SELECT time_bucket('1h', ts) AS hour, count(*) FROM logs GROUP BY §huor`:                    `did you mean "hour"`,
	`SELECT §devcie, count(*) FROM logs GROUP BY device`:                                         `did you mean "device"`,
	`SELECT temp1, §temp2, count(*) FROM logs GROUP BY temp1`:                                    "must be in GROUP BY",
	`SELECT DISTINCT device FROM logs ORDER BY §ts`:                                              "SELECT DISTINCT",
	`SELECT percentile(a, §95) FROM logs`:                                                        "from 0 to 1",
	`SELECT §tmp FROM (SELECT temp FROM logs)`:                                                   `did you mean "temp"`,
	`SELECT a FROM logs ORDER BY §2`:                                                             "position",
	`SELECT a FROM logs LIMIT §-1`:                                                               "whole number",
	`SELECT a FROM §lgos`:                                                                        `did you mean "logs"`,
	`DESCRIBE §lgos`:                                                                             "no table",
	`SELECT §abs(a) OVER (ORDER BY ts) FROM logs`:                                                "not supported with OVER",
	`SELECT sum(a) OVER (ORDER BY ts §ROWS 1 FOLLOWING) FROM logs`:                               "ends before it starts",
	`SELECT sum(a) OVER (ORDER BY ts RANGE §5 PRECEDING) FROM logs`:                              "fixed interval",
	`SELECT sum(a) OVER (ORDER BY ts ROWS 5 §) FROM logs`:                                        "PRECEDING or FOLLOWING",
	`SELECT §count(DISTINCT a) OVER (ORDER BY ts ROWS 5 PRECEDING) FROM logs`:                    "UNBOUNDED PRECEDING",
	`SELECT 2 * §INTERVAL '1 month'`:                                                             "no fixed length",
	`SELECT INTERVAL §'1 month 2 days'`:                                                          "no fixed length",
	`SELECT a FROM logs §FULL JOIN b USING (a)`:                                                  "FULL JOIN is not supported",
	`SELECT a FROM logs JOIN b §WHERE a`:                                                         "ON or USING",
	`SELECT a FROM logs JOIN §b USING (a)`:                                                       "no table",
	`SELECT a FROM logs §JOIN logs USING (a)`:                                                    "another name",
	`SELECT §type FROM logs JOIN (SELECT device, type FROM logs) i USING (device)`:               "both sides",
	`SELECT a FROM logs l LEFT JOIN logs r ON l.a §< r.a`:                                        "takes equalities",
	`SELECT §time_bucket_gapfill('1h', ts) FROM logs GROUP BY 1`:                                 "needs a range",
	`SELECT §time_bucket_gapfill('1ms', ts) FROM logs WHERE ts > '2026-01-01' GROUP BY 1`:        "make them wider",
	`SELECT §time_bucket_gapfill('1h', ts) FROM logs`:                                            "only in GROUP BY",
	`SELECT time_bucket('1h', ts), §locf(avg(a)) FROM logs GROUP BY 1`:                           "needs GROUP BY time_bucket_gapfill",
	`SELECT §time_weight('locf', ts, a) FROM logs`:                                               "average(time_weight(",
	`SELECT §delta(a) FROM logs`:                                                                 "delta(counter_agg(",
	`SELECT average(time_weight(§'loc', ts, a)) FROM logs`:                                       "'locf' first",
	`SELECT delta(counter_agg(§a, ts)) FROM logs`:                                                "not known to be a time",
	`SELECT device, §avreage(time_weight('locf', ts, a)) FROM logs GROUP BY 1`:                   `did you mean "average"`,
	`SELECT interpolated_delta(counter_agg(§ts, a)) FROM logs WHERE date_part('month', ts) = 11`: "a plain range",
	`SELECT epoch(§INTERVAL 1 MONTH)`:                                                            "no fixed length",
	`SELECT INTERVAL 1 YEAR + §INTERVAL 1 MONTH`:                                                 "no fixed length",
	`SELECT 1 §UNION SELECT 2`:                                                                   "UNION is not supported",
	`SELECT 1 FROM logs WHERE a IN (§SELECT 1)`:                                                  "subquery outside FROM",
	`SELECT 1; §SELECT 2`:                                                                        "one statement",
	`§DELETE FROM logs`:                                                                          "DELETE is not supported",
	`INSERT INTO logs (a, b) VALUES §(1)`:                                                        "a value for each",
	`INSERT INTO logs (a) VALUES (§"text")`:                                                      "single quotes",
	"SELECT " + strings.Repeat("(", 48) + "§(1":                                                  "nested more than",
	"SELECT 1" + strings.Repeat(" ", sql.MaxBytes-8) + "§ + 1.5":                                 "longer than",
}

func TestErrorsPointAtTheirPlace(t *testing.T) {
	g := openSample(t)
	for marked, want := range mistakes {
		before, after, _ := strings.Cut(marked, "§")
		lines := strings.Split(before, "\n")
		place := fmt.Sprintf("line %d, column %d: ", len(lines), 1+utf8.RuneCountInString(lines[len(lines)-1]))
		_, _, err := g.ask(t, before+after)
		if err == nil || !sql.IsRefusal(err) || !strings.HasPrefix(err.Error(), place) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v\nwant %s%s", marked, err, place, want)
		}
	}
}

func TestInsertAndDescribe(t *testing.T) {
	g := open(t, nil)
	g.want(t, `INSERT INTO notes (ts, device, msg, net.ip, n) VALUES ('2026-12-29 10:00', 'a', 'it''s "new"', '10.0.0.1', -1.5), (now(), 'b', NULL, NULL, 'x')`, "2")
	g.want(t, `SELECT ts, device, msg, net.ip, n FROM notes ORDER BY ts`, `"2026-12-29T10:00:00Z","a","it's \"new\"","10.0.0.1",-1.5 | "2026-12-30T12:00:00Z","b",null,null,"x"`)
	g.want(t, `DESCRIBE notes`, `"ts","time",2 | "device","text",2 | "msg","text",1 | "received","time",2 | "n","number, text",2 | "net.ip","text",1`)
	g.want(t, `SELECT count(*) FROM logs`, "0")
}

func TestExplainShowsWhatWasSkipped(t *testing.T) {
	g := open(t, nil)
	for line := range strings.Lines(sample) {
		g.write(t, line)
		testkit.Check(t, g.Seal(t.Context()))
	}
	for condition, want := range map[string]string{
		"temp + 0 > 25":            "4 segments, 4 blocks",
		"temp > 25":                "4 segments, 2 blocks", // and the one with text
		"msg LIKE '%took 7%'":      "4 segments, 2 blocks",
		"code = '200'":             "4 segments, 1 block",
		"ts >= '2026-12-29 10:02'": "2 segments, 2 blocks",
		"device = '17'":            ", 1 block",
	} {
		rows, _, err := g.ask(t, "EXPLAIN SELECT count(*) FROM logs WHERE "+condition)
		if got := strings.Join(rows, "\n"); err != nil || !strings.Contains(got, want) {
			t.Errorf("%s: got %s, %v; want %s", condition, got, err, want)
		}
	}
}

func TestRestrictKeepsOtherFilters(t *testing.T) {
	g := openSample(t)
	q := store.Query{Devices: []string{"a"}, Text: []string{"ms"}, WholeWords: true}
	for _, condition := range []string{"device IN ('17', 'a') AND msg LIKE '%ook%'", "temp > 20"} {
		_, err := sql.Restrict(&q, condition, now)
		testkit.Check(t, err)
	}
	var got []string
	_, err := g.Query(t.Context(), q, func(r *store.Record) error {
		got = append(got, r.Msg)
		return nil
	})
	if testkit.Check(t, err); len(got) != 1 || got[0] != "took 12 ms" {
		t.Errorf("got %q", got)
	}
}

func FuzzStatement(f *testing.F) {
	random := generator{rand.New(rand.NewPCG(3, 4))}
	for range 50 {
		f.Add(random.query().own)
	}
	for _, q := range sensorQueries() {
		f.Add(q.own)
	}
	for marked := range mistakes {
		f.Add(strings.Replace(marked[:min(len(marked), 200)], "§", "", 1))
	}
	g := openSample(f)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := sql.Restrict(&store.Query{}, text, now); err != nil && !sql.IsRefusal(err) {
			t.Fatal(err)
		}
		if writes, _ := sql.Writes(text); writes {
			_, _ = g.engine.Prepare(text, sql.Options{Now: now}) // not run, so that every input meets the same records
			return
		}
		rows, _, err := g.ask(t, text)
		if err != nil && (!sql.IsRefusal(err) || err.Error() == "") {
			t.Fatal(err)
		}
		for _, row := range rows {
			if !json.Valid([]byte("[" + row + "]")) {
				t.Fatalf("%s is not JSON", row)
			}
		}
	})
}
