package filters_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"edgelog/internal/query/filters"
	"edgelog/internal/query/predicate"
	"edgelog/internal/storage/scan"
	"edgelog/internal/testkit/storetest"
	"edgelog/store"
	"edgelog/store/record"
)

var epoch = time.Date(2025, 3, 1, 0, 0, 0, 0, time.UTC)

// A sample is a record as the model knows it.
type sample struct {
	time                time.Time
	stream, device, msg string
	level               record.Level
	temp                int
}

// A model is a predicate, and a plain test that means the same.
type model struct {
	predicate.Predicate
	holds func(sample) bool
}

func oneOf[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

const sampleCount = 400

func fillStore(t *testing.T, r *rand.Rand) (*store.Store, []sample) {
	db, err := store.Open(t.TempDir(), store.Options{ShortLived: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	var all []sample
	for batch, stream := range []string{"logs", "audit", "logs", "audit"} {
		var lines strings.Builder
		for range sampleCount / 4 {
			s := sample{epoch.Add(time.Duration(len(all)) * time.Second), stream, oneOf(r, "pump-1", "pump-2", "valve"),
				oneOf(r, "door open", "door opened", "stalled"), oneOf(r, record.Info, record.Warn, record.Error), r.IntN(6)}
			fmt.Fprintf(&lines, `{"ts":%q,"device":%q,"level":%q,"msg":%q,"temp":%d}`+"\n", s.time.Format(time.RFC3339), s.device, s.level, s.msg, s.temp)
			all = append(all, s)
		}
		if _, err = db.Append(t.Context(), strings.NewReader(lines.String()), store.AppendOptions{Stream: stream}); err == nil && batch == 1 {
			err = storetest.Seal(t, db)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return db, all
}

func randomLeaf(r *rand.Rand) model {
	type p = predicate.Predicate
	device, word, whole := oneOf(r, "pump-1", "valve"), oneOf(r, "open", "door", "stall"), r.IntN(2) == 0
	level, temp, at := oneOf(r, record.Warn, record.Error), r.IntN(6), epoch.Add(time.Duration(r.IntN(sampleCount))*time.Second)
	return oneOf(r,
		model{p{Devices: []string{device}}, func(s sample) bool { return s.device == device }},
		model{p{Devices: []string{"pump-*"}}, func(s sample) bool { return s.device != "valve" }},
		model{p{Level: level.String()}, func(s sample) bool { return s.level >= level }},
		model{p{Since: at}, func(s sample) bool { return !s.time.Before(at) }},
		model{p{Until: at}, func(s sample) bool { return s.time.Before(at) }},
		model{p{Text: &predicate.Text{Contains: predicate.String(word), WholeWords: whole}}, func(s sample) bool {
			return slices.Contains(strings.Fields(s.msg), word) || !whole && strings.Contains(s.msg, word)
		}},
		model{p{Text: &predicate.Text{Contains: "temp", InKeys: whole}}, func(sample) bool { return whole }},
		model{p{Text: &predicate.Text{}}, func(sample) bool { return true }},
		model{p{Field: &predicate.Field{Path: "temp", Equals: predicate.String(fmt.Sprint(temp))}}, func(s sample) bool { return s.temp == temp }},
		model{predicate.Where(fmt.Sprint("temp > ", temp)), func(s sample) bool { return s.temp > temp }},
		model{predicate.Where("device = '" + device + "'"), func(s sample) bool { return s.device == device }},
		model{predicate.Where("msg LIKE '%" + word + "%'"), func(s sample) bool { return strings.Contains(s.msg, word) }},
		model{logQL(`{device=~"pump.*", level!="info"}`), func(s sample) bool { return s.device != "valve" && s.level != record.Info }},
		model{logQL(`{device="` + device + `"} |= "` + word + `"`), func(s sample) bool { return s.device == device && strings.Contains(s.msg, word) }},
		model{logQL(fmt.Sprint(`{} != "door" | json | temp > `, temp)), func(s sample) bool { return s.msg == "stalled" && s.temp > temp }},
	)
}

func logQL(selection string) predicate.Predicate {
	return predicate.Predicate{Expression: &predicate.Expression{Language: predicate.LogQL, Source: predicate.String(selection)}}
}

func randomTree(r *rand.Rand, depth int) model {
	if depth == 0 {
		return randomLeaf(r)
	}
	a, b := randomTree(r, r.IntN(depth)), randomTree(r, depth-1)
	both := []predicate.Predicate{a.Predicate, b.Predicate}
	all := model{predicate.Predicate{All: both}, func(s sample) bool { return a.holds(s) && b.holds(s) }}
	return oneOf(r, all, all,
		model{predicate.Predicate{Any: both}, func(s sample) bool { return a.holds(s) || b.holds(s) }},
		model{predicate.Predicate{Not: &b.Predicate}, func(s sample) bool { return !b.holds(s) }},
	)
}

func TestWrittenFiltersMatchAModel(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	db, all := fillStore(t, r)
	for range 600 {
		m, outer, inner := randomTree(r, r.IntN(5)), oneOf(r, "", "", "logs"), oneOf(r, "", "", "", "logs", "audit")
		inStream := predicate.Predicate{Stream: predicate.String(inner)}
		if inner != "" && r.IntN(2) == 0 {
			inStream = logQL(`{stream="` + inner + `"}`)
		}
		text, err := filters.Write(filters.Filter{AsOf: epoch, Match: predicate.Predicate{
			Stream: predicate.String(outer), All: []predicate.Predicate{m.Predicate, inStream}}})
		if err != nil {
			t.Fatal(err)
		}
		q, err := filters.Read(text)
		if err != nil {
			t.Fatal(text, err)
		}
		var got, want []time.Time
		q.Forward, q.Form = true, oneOf(r, scan.Meta, scan.Full)
		_, err = db.Query(t.Context(), q, func(r *store.Record) error {
			got = append(got, r.Time())
			return nil
		})
		for _, s := range all {
			if m.holds(s) && (outer == "" || s.stream == outer) && (inner == "" || s.stream == inner) {
				want = append(want, s.time)
			}
		}
		if err != nil || !slices.EqualFunc(got, want, time.Time.Equal) {
			t.Fatalf("%s: got %d records, want %d; %v", text, len(got), len(want), err)
		}
	}
}

// These must stay out of Where, which can skip no block.
func TestBothFormatsKeepTheFastPaths(t *testing.T) {
	const format1 = "as_of=2026-03-01T08%3A00%3A00Z&cold_limit=1MiB&device=pump-%2A&device=valve&field=net.ip%3D10.0.0.1&level=WARNING&module=m&not=ok" +
		"&q=door&received_since=90m&since=2026-01-01&stream=audit&timezone=%2B08%3A00&type=t&until=today&where=ts+%3C+now%28%29+-+INTERVAL+%271+day%27&word=true"
	want := scan.Query{
		Stream: "audit", Devices: []string{"pump-*", "valve"}, Types: []string{"t"}, Modules: []string{"m"}, Level: record.Warn,
		Text: []string{"door"}, Not: []string{"ok"}, WholeWords: true, Fields: []scan.Field{{Path: "net.ip", Value: "10.0.0.1"}},
		Since: time.Date(2025, 12, 31, 16, 0, 0, 0, time.UTC), Until: time.Date(2026, 2, 28, 8, 0, 0, 0, time.UTC),
		ReceivedSince: time.Date(2026, 3, 1, 6, 30, 0, 0, time.UTC),
	}
	f, err := filters.Parse(format1)
	if err != nil {
		t.Fatal(err)
	}
	format2, err := filters.Write(f)
	if err != nil {
		t.Fatal(err)
	}
	const documented = `{"format":2,"as_of":"2026-03-01T08:00:00Z","timezone":"+08:00","match":{"stream":"audit","devices":["pump-*","valve"],` +
		`"types":["t"],"modules":["m"],"level":"warn","since":"2025-12-31T16:00:00Z","until":"2026-02-28T16:00:00Z","received_since":"2026-03-01T06:30:00Z",` +
		`"all":[{"text":{"contains":"door","whole_words":true}},{"not":{"text":{"contains":"ok","whole_words":true}}},` +
		`{"field":{"path":"net.ip","equals":"10.0.0.1"}},{"expression":{"language":"sql-format1","source":"ts \u003c now() - INTERVAL '1 day'"}}]}}`
	if format2 != documented {
		t.Errorf("wrote %s", format2)
	}
	for _, text := range []string{format1, documented} {
		if got, err := filters.Read(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s\n got %+v, %v\nwant %+v", text, got, err, want)
		}
	}
}

func TestBytesThatAreNotUTF8Survive(t *testing.T) {
	want := predicate.Predicate{Devices: []string{"a\xff", "é"}, Text: &predicate.Text{Contains: "\xc3"}}
	text, err := filters.Write(filters.Filter{Match: want})
	if err != nil {
		t.Fatal(err)
	}
	if got, err := filters.Parse(text); err != nil || !reflect.DeepEqual(got.Match, want) {
		t.Errorf("%s: got %+v, %v", text, got, err)
	}
}

func matching(p string) string { return `{"format":2,"match":` + p + `}` }

// Any of these would pick more records than its writer meant, if it were read leniently.
var refused = map[string]string{
	"":                                       "empty",
	"as_of=soon":                             "as_of",
	"pump-7":                                 "no such parameter",
	"as_of=2026-03-01T08:00:00Z&devcie=a":    "no such parameter",
	`{}`:                                     `"format":2`,
	`{"format":2}`:                           `"match"`,
	`{"format":3,"novelty":1}`:               "newer edgelog",
	matching(`{}`) + `{}`:                    "one JSON object",
	matching(`{"device":"a"}`):               "unknown field",
	matching(`{"devices":[]}`):               "empty",
	matching(`{"devices":null}`):             "empty",
	matching(`{"any":[]}`):                   "empty",
	matching(`{"level":"loud"}`):             "not a level",
	matching(`{"not":{"stream":"a"}}`):       "cannot name a stream",
	matching(`{"expression":{"source":""}}`): "not a language",
	matching(strings.Repeat(`{"not":`, 40) + `{}` + strings.Repeat(`}`, 40)):          "nested",
	matching(`{"not":{"expression":{"language":"logql","source":"{stream=\"a\"}"}}}`): "cannot name a stream",
	matching(`{"expression":{"language":"logql","source":"{stream!=\"a\"}"}}`):        "can only test the stream",
	matching(`{"expression":{"language":"logql","source":"rate({}[1m])"}}`):           "not a metric",
}

func TestDoubtfulFiltersAreRefused(t *testing.T) {
	for text, want := range refused {
		if _, err := filters.Read(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for text := range refused {
		f.Add(text)
	}
	f.Add(matching(`{"any":[{"devices":[{"base64":"/w=="}]},{"hint":{"path":"a","least":1}}]}`))
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := filters.Read(text); err != nil {
			return
		}
		filter, _ := filters.Parse(text)
		if written, err := filters.Write(filter); err == nil {
			if _, err := filters.Read(written); err != nil {
				t.Errorf("%s was written as %s: %v", text, written, err)
			}
		}
	})
}
