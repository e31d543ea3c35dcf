package sql_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"edgelog/internal/memory"
	"edgelog/internal/sql"
	"edgelog/internal/testkit"
)

func TestGroupsThatDoNotFitAreMadeInPasses(t *testing.T) {
	g := open(t, nil)
	var lines []byte
	for i := range 20_000 {
		temp := fmt.Sprint(i % 37)
		if i%1000 == 0 {
			temp = `"n/a"`
		}
		lines = fmt.Appendf(lines, `{"ts":%d,"device":"d-%d","type":"t-%d","temp":%s}`+"\n", firstTime+int64(i/100)*600_000, i%100, i%100/90, temp)
	}
	g.write(t, string(lines))
	testkit.Check(t, g.Seal(t.Context()))
	small := *g
	small.engine = sql.New(g.DB, memory.New(3<<20), false)
	const figures = "avg(temp), min(temp), max(temp), count(DISTINCT temp), last(temp) FROM logs "
	for _, query := range []string{
		"SELECT device, time_bucket('20m', ts), " + figures + "GROUP BY 1, 2",
		"SELECT device, time_bucket('20m', ts), " + figures + "WHERE device LIKE 'd-%' GROUP BY 1, 2 HAVING max(temp) > 3 ORDER BY 2 DESC, 1",
		"SELECT type, nullif(device, 'd-7'), ts, " + figures + "GROUP BY ALL",
		"SELECT device, time_bucket_gapfill('5m', ts), locf(avg(temp)), interpolated_average(time_weight('linear', ts, temp)) " +
			"FROM logs WHERE ts >= '2026-12-29' AND ts < '2026-12-29 12:00' GROUP BY 1, 2",
	} {
		want, roomy, err := g.ask(t, query)
		testkit.Check(t, err)
		got, tight, err := small.ask(t, query)
		if err != nil || len(got) == 0 || !slices.Equal(got, want) || !slices.Equal(tight.Notes, roomy.Notes) {
			t.Errorf("%s: got %d rows and %q, want %d and %q: %v", query, len(got), tight.Notes, len(want), roomy.Notes, err)
		}
		if steps, _, _ := small.ask(t, "EXPLAIN "+query); !strings.Contains(strings.Join(steps, "\n"), " passes") {
			t.Errorf("%s took one pass: %s", query, steps)
		}
	}
}

func TestFilling(t *testing.T) {
	g := open(t, nil)
	g.write(t, `{"ts":"2026-12-30T05:30:00Z","device":"silent","temp":1,"door":"open"}
{"ts":"2026-12-30T09:10:00Z","device":"a","temp":2}
{"ts":"2026-12-30T09:40:00Z","device":"a","temp":4}
{"ts":"2026-12-30T10:40:00Z","device":"a","msg":"no reading"}`)
	const hourly = "SELECT device, date_part('hour', time_bucket_gapfill('1h', ts)), %s FROM logs WHERE %s GROUP BY device, time_bucket_gapfill('1h', ts)"
	// The reading before the range is carried in, but is not part of the first bucket's mean.
	g.want(t, fmt.Sprintf(hourly, "avg(temp), locf(avg(temp), '5h')", "ts >= '2026-12-30 09:30' AND ts < '2026-12-30 12:00'"),
		`"a",9,4,4 | "a",10,null,4 | "a",11,null,4 | "silent",9,null,1 | "silent",10,null,1 | "silent",11,null,null`)
	// A range with no end is filled up to now.
	g.want(t, fmt.Sprintf(hourly, "locf(max(temp))", "ts >= '2026-12-30 11:00' AND device = 'a'"), `"a",11,4 | "a",12,4`)
	g.want(t, "SELECT time_bucket_gapfill('1h', ts), count(*) FROM logs WHERE ts >= now() GROUP BY 1", `"2026-12-30T12:00:00Z",null`)
	// A state holds until now, and not into the future.
	g.want(t, "SELECT interpolated_duration_in(state_agg(ts, door), 'open') FROM logs WHERE ts >= '2026-12-30 10:00' AND ts < '2027-01-01'", `"2h0m0s"`)
	g.want(t, "SELECT interpolated_duration_in(state_agg(ts, door), 'open') FROM logs", `"6h30m0s"`)
}

func TestFilledBucketsFollowTheCalendar(t *testing.T) {
	g := open(t, nil)
	g.write(t, sample)
	berlin, err := time.LoadLocation("Europe/Berlin")
	testkit.Check(t, err)
	g.now = now.In(berlin)
	const query = "SELECT time_bucket_gapfill('%s', ts) FROM logs WHERE ts >= '%s' AND ts < '%s' GROUP BY 1"
	g.want(t, fmt.Sprintf(query, "1d", "2026-10-25", "2026-10-27"), `"2026-10-25T00:00:00+02:00" | "2026-10-26T00:00:00+01:00"`)
	g.want(t, fmt.Sprintf(query, "1h", "2026-10-25 01:00", "2026-10-25 03:00"), `"2026-10-25T01:00:00+02:00" | "2026-10-25T02:00:00+02:00" | "2026-10-25T02:00:00+01:00"`)
	g.want(t, fmt.Sprintf(query, "1 month", "2026-03-15", "2026-05-01"), `"2026-03-01T00:00:00+01:00" | "2026-04-01T00:00:00+02:00"`)
	g.want(t, "SELECT TIMESTAMP '2026-03-31 12:00' - INTERVAL 1 MONTH, now() + '1 quarter', epoch(INTERVAL '1 year') / 86400",
		`"2026-02-28T12:00:00+01:00","2027-03-30T13:00:00+02:00",365`)
}

func TestJoinNames(t *testing.T) {
	g := openSample(t)
	g.want(t, `SELECT * FROM (SELECT 1 a, 2 b) l JOIN (SELECT 1 a, 3 b, 4 c) r USING (a)`, "1,2,3,4")
	g.want(t, `SELECT site FROM (SELECT i.site FROM logs JOIN (SELECT 17 id, 'x' site) i ON device = i.id)`, `"x"`)
	g.want(t, `SELECT last(temp), max(r) FROM logs JOIN logs b USING (device), unnest(b.rx.rssi) r`, "26,-70")
}
