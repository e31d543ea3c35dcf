package server

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/query/history"
)

func spell(c history.Change) string {
	text := fmt.Sprint(c.Entity, " ", c.Key, " ", c.Action, " ", c.By)
	for _, d := range c.Fields {
		text += fmt.Sprintf(" %s:%s>%s", d.Field, d.Old, d.New)
	}
	return text
}

// changes follows the cursors to the end.
func (g gateway) changes(params string) (all, gaps []string) {
	g.Helper()
	for cursor := ""; ; {
		page := get[historyPage](g, "GET /api/v1/history?"+params+"&cursor="+cursor, "")
		for _, c := range page.Changes {
			all = append(all, spell(c))
		}
		if gaps, cursor = append(gaps, page.Incomplete...), page.Next; cursor == "" {
			return all, gaps
		}
	}
}

// A snapshot is a record of the model, and what it should give.
type snapshot struct {
	at                      time.Time
	stream, key, by, change string
}

func TestSnapshotsMatchAModel(t *testing.T) {
	g := start(t)
	g.configure(`streams.shadows.history = {snapshot = "state", by = "by"}
		streams.rows.history = {entity = "{table}", key = "id", snapshot = "state", by = "by"}`)
	random, at := rand.New(rand.NewPCG(1, 2)), time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)
	var model []snapshot
	states := map[string]int{}
	for phase := range 3 { // cold, hot and in the head
		for _, stream := range []string{"shadows", "rows"} {
			var lines []string
			for range 1500 {
				at = at.Add(time.Duration(random.IntN(2)) * time.Minute) // many share a time
				s := snapshot{at: at, stream: stream, key: fmt.Sprint(int(random.ExpFloat64() * 3)), by: "robot"}
				if random.IntN(400) == 0 {
					s.by = "person"
				}
				entity, device, v := stream, s.key, random.IntN(3)
				if stream == "rows" {
					entity, device = []string{"a", "b"}[random.IntN(2)], fmt.Sprint("db", random.IntN(3))
				}
				if random.IntN(10) == 0 {
					lines = append(lines, fmt.Sprintf(`{"ts":%d,"device":%q,"table":%q,"id":%s,"msg":"no snapshot"}`, at.Unix(), device, entity, s.key))
					continue
				}
				lines = append(lines, fmt.Sprintf(`{"ts":%d,"device":%q,"table":%q,"by":%q,"id":%s,"state":{"n":{"v":%d}}}`, at.Unix(), device, entity, s.by, s.key, v))
				if old, known := states[entity+s.key]; !known {
					s.change = fmt.Sprintf("%s %s created %s n.v:>%d", entity, s.key, s.by, v)
				} else if old != v {
					s.change = fmt.Sprintf("%s %s updated %s n.v:%d>%d", entity, s.key, s.by, old, v)
				}
				states[entity+s.key], model = v, append(model, s)
			}
			g.ingestTo(stream, lines...)
		}
		if route := []string{"flush?older_than=0s&cold=file://" + t.TempDir(), "compact", ""}[phase]; route != "" {
			get[struct{}](g.overSocket(), "POST /api/v1/"+route, "")
		}
	}

	since := model[len(model)*3/4].at
	for params, picks := range map[string]func(snapshot) bool{
		"limit=0":                  func(snapshot) bool { return true },
		"limit=700&stream=rows":    func(s snapshot) bool { return s.stream == "rows" },
		"limit=7&key=9":            func(s snapshot) bool { return s.key == "9" },
		"limit=100&key=1":          func(s snapshot) bool { return s.key == "1" },
		"limit=50&field=by=person": func(s snapshot) bool { return s.by == "person" },
		"limit=300&since=" + url.QueryEscape(since.Format(time.RFC3339)): func(s snapshot) bool { return !s.at.Before(since) },
	} {
		var want []string
		for _, s := range model {
			if s.change != "" && picks(s) {
				want = append(want, s.change)
			}
		}
		for _, order := range []string{"&forward", ""} {
			if got, gaps := g.changes(params + order); !slices.Equal(got, want) || gaps != nil || len(want) < 5 {
				t.Errorf("%s: got %d changes and the gaps %q; want %d", params+order, len(got), gaps, len(want))
			}
			slices.Reverse(want)
		}
	}
}

func TestSnapshotsOfMostlyNewKeys(t *testing.T) {
	g := start(t)
	g.configure(`streams.logs.history = {key = "order", snapshot = "state"}`)
	random, states := rand.New(rand.NewPCG(3, 4)), map[int]int{}
	var lines, want []string
	const records, listed = 9000, 7000
	for i := range records {
		key := random.IntN(2 * records)
		lines = append(lines, fmt.Sprintf(`{"ts":%d,"device":"d%d","order":"o-%d","state":{"v":%d}}`, 1_750_000_000+i/4, i%3, key, i))
		if old, known := states[key]; known {
			want = append(want, fmt.Sprintf("logs o-%d updated  v:%d>%d", key, old, i))
		} else {
			want = append(want, fmt.Sprintf("logs o-%d created  v:>%d", key, i))
		}
		states[key] = i
	}
	g.ingestTo("logs", lines...)
	want = want[records-listed:]
	for _, order := range []string{"&forward", ""} {
		if got, gaps := g.changes(fmt.Sprint("limit=0&since=", 1_750_000_000+(records-listed)/4, order)); !slices.Equal(got, want) || gaps != nil {
			t.Errorf("%s: got %d changes and the gaps %q; want %d", order, len(got), gaps, len(want))
		}
		slices.Reverse(want)
	}
}

func TestUnreadSnapshotIsNotTakenForAFirstOne(t *testing.T) {
	g := start(t)
	g.configure(`streams.logs.history.snapshot = "state"`)
	at := func(day int, device string, v int) string {
		return fmt.Sprintf(`{"ts":"2025-01-%02dT00:00:00Z","device":%q,"state":{"v":%d}}`, day, device, v)
	}
	g.ingestTo("logs", at(2, "a", 1), at(2, "b", 1))
	get[struct{}](g.overSocket(), "POST /api/v1/flush?older_than=0s&cold=file://"+t.TempDir(), "")
	g.ingestTo("logs", at(3, "a", 2), at(4, "a", 3), at(1, "b", 0), at(5, "b", 2)) // b's first comes late

	for params, want := range map[string]string{
		"since=2025-01-03T00:00:00Z":                       "logs b updated  v:1>2, logs a updated  v:2>3, logs a updated  v:1>2",
		"since=2025-01-03T00:00:00Z&cold_limit=skip":       "logs b unknown  v:>2, logs a updated  v:2>3, logs a unknown  v:>2, with gaps",
		"since=2025-01-04T00:00:00Z&cold_limit=skip&key=a": "logs a updated  v:2>3",
	} {
		got, gaps := g.changes(params)
		if gaps != nil {
			got = append(got, "with gaps")
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s: got %q; want %s", params, got, want)
		}
	}
}

func TestFormsOfChange(t *testing.T) {
	for _, c := range []struct{ spec, key, records, want string }{
		{`{key = "after.id", entity = "{source.table}"}`, "7", `{"source":{"table":"t"},"before":null,"after":{"id":7,"a":1}}
			{"source":{"table":"t"},"before":{"id":17},"after":{"id":17,"a":7}}
			{"source":{"table":"t"},"before":{"id":7,"a":1},"after":null}`, "t 7 created  id:>7 a:>1, t 7 deleted  id:7> a:1>"},
		{`{field = "setting", before = "old", after = "new", by = "who.name"}`, "", `{"device":"d","setting":"rpm","old":1,"new":2,"who":{"name":"ops"}}
			{"device":"d","setting":"limit","new":3}
			{"device":"d","msg":"no change"}`, "logs d updated ops rpm:1>2, logs d updated  limit:>3"},
		{`{snapshot = "firmware"}`, "d", `{"device":"d","firmware":"1.1"}
			{"device":"d","firmware":"1.1"}
			{"device":"d","firmware":"1.10"}
			{"device":"d","firmware":null}`, `logs d created  firmware:>"1.1", logs d updated  firmware:"1.1">"1.10", logs d deleted  firmware:"1.10">`},
		{`{snapshot = "fields", key = "id", by = "user", where = "msg = 'state'"}`, "", `{"msg":"state","id":"x","user":"a","v":1}
			{"msg":"other","id":"x","v":5}
			{"msg":"state","id":"x","user":"b","v":2}`, "logs x created a v:>1, logs x updated b v:1>2"},
		{`{snapshot = "v"}`, "a*", `{"device":"ab","v":1}
			{"device":"a*","v":2}`, "logs a* created  v:>2"},
	} {
		g := start(t)
		g.configure("streams.logs.history = " + c.spec)
		g.ingest(c.records)
		if got, _ := g.changes("forward&key=" + c.key); strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %s; want %s", c.spec, cmp.Or(strings.Join(got, ", "), "nothing"), c.want)
		}
	}
}

func TestChangesLargerThanTheirRecordsComeInParts(t *testing.T) {
	g := start(t)
	g.configure(`streams.logs.history.snapshot = "state"`)
	var wide, deleted, fields []string
	for n := range 100 {
		fields = append(fields, fmt.Sprintf(`"f%d":%[1]d`, n))
	}
	for n := range 500 {
		wide = append(wide, fmt.Sprintf(`{"device":"d%d","state":{%s}}`, n, strings.Join(fields, ",")))
		deleted = append(deleted, fmt.Sprintf(`{"device":"d%d","msg":"gone","state":null}`, n))
	}
	g.ingestTo("logs", append(wide, deleted...)...)
	page := get[historyPage](g, "GET /api/v1/history?q=gone&limit=0&forward", "")
	for n, c := range page.Changes {
		if c.Key != fmt.Sprint("d", n) || c.Action != history.Deleted || len(c.Fields) != len(fields) {
			t.Fatalf("change %d is %s", n, spell(c))
		}
	}
	if len(page.Changes) != len(deleted) {
		t.Errorf("got %d changes", len(page.Changes))
	}
}

type historyPage struct {
	Changes []history.Change
	api.End
}
