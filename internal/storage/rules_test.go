package storage_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"edgelog/internal/parse"
	"edgelog/internal/sql"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/rules"
	"edgelog/internal/storage/scan"
	"edgelog/internal/testkit/parts"
	"edgelog/store"
)

func restrict(q *store.Query, condition string, now time.Time) error {
	_, err := sql.Restrict(q, condition, now)
	return err
}

// sent lists what a stream holds, oldest first.
func (f *fixture) sent(stream string) (lines []string) {
	f.t.Helper()
	_, err := f.Query(f.t.Context(), store.Query{Stream: stream, Forward: true, Form: scan.MetaRaw}, func(r *store.Record) error {
		lines = append(lines, r.Device+" "+r.Raw)
		return nil
	})
	f.must(err)
	return lines
}

func TestRoutesGiveEachRecordToOneStream(t *testing.T) {
	f := newFixture(t, parts.Options{Restrict: restrict,
		Routes: []store.Route{{When: "type = 'meter'", Stream: "metering"}, {When: "kwh > 5 OR level >= 'error'", Stream: "alarms"}},
		Streams: map[string]rules.Stream{
			"logs":     {DropWhen: "level <= 'debug'"},
			"metering": {Reading: store.Reading{Keys: parse.Keys{Device: "serial"}}, DropWhen: "device = 'spare'"},
		}})
	lines := []string{
		`{"device":"hub","type":"meter","serial":"m1","kwh":9}`,
		`{"device":"hub","level":"debug"}`,
		`{"device":"hub","type":"meter","serial":"spare"}`,
		`{"device":"` + strings.Repeat("x", 300) + `"}`,
		`{"device":"hub","kwh":9}`,
		`{"device":"hub","level":"info"}`,
		`{"device":"hub","level":"fatal"}`,
	}
	result, err := f.Append(t.Context(), body(lines), store.AppendOptions{})
	f.must(err)
	if result.Accepted != 4 || result.Dropped != 2 || len(result.Refused) != 1 || result.Refused[0].Line != 4 {
		t.Errorf("got %+v", result)
	}
	f.send(lines[:1], store.AppendOptions{Stream: "named"}, 1)
	for _, step := range []func(){func() {}, f.crash, f.seal} {
		step()
		for stream, want := range map[string][]string{"metering": {"m1 " + lines[0]}, "alarms": {"hub " + lines[4], "hub " + lines[6]},
			"logs": {"hub " + lines[5]}, "named": {"hub " + lines[0]}} {
			if got := f.sent(stream); !slices.Equal(got, want) {
				t.Errorf("%s has %q, want %q", stream, got, want)
			}
		}
	}
}

func TestBadRulesLeaveTheOldOnes(t *testing.T) {
	f := newFixture(t, parts.Options{Restrict: restrict, Routes: []store.Route{{When: "true", Stream: "all"}}})
	for _, bad := range []parts.Options{
		{Routes: []store.Route{{When: "type = ", Stream: "x"}}},
		{Routes: []store.Route{{When: "true", Stream: "../x"}}},
		{Streams: map[string]rules.Stream{"logs": {DropWhen: "count(*) > 1"}}},
		{Streams: map[string]rules.Stream{"logs": {DedupeOn: []string{"user.id"}, Fields: parse.Fields{Redact: []parse.Redaction{{Field: "user"}}}}}},
	} {
		if f.Folder.SetRules(bad.Rules()) == nil {
			t.Errorf("accepted %+v", bad)
		}
	}
	f.write(numbered(0, 2))
	f.must(f.Folder.SetRules(parts.Options{}.Rules()))
	f.write(numbered(2, 3))
	if all, logs := f.sent("all"), f.sent("logs"); len(all) != 2 || len(logs) != 3 {
		t.Errorf("got %q and %q", all, logs)
	}
}

func TestDedupeOnMatchesAModel(t *testing.T) {
	const window = 100
	type uplink struct{ device, counter, time int }
	f := newFixture(t, parts.Options{Streams: map[string]rules.Stream{
		"logs": {DedupeOn: []string{"up.counter"}, DedupeWindow: window * time.Second}}})
	random := rand.New(rand.NewPCG(1, 2))
	var kept []uplink
	for round := range 80 {
		var lines []string
		before := len(kept)
		for range 1 + random.IntN(40) {
			u := uplink{random.IntN(3), random.IntN(12) - 1, round*10 + random.IntN(300)}
			counter := fmt.Sprint(u.counter)
			if u.counter < 0 {
				counter = "null"
			}
			lines = append(lines, fmt.Sprintf(`{"ts":%d,"device":"d%d","up":{"counter":%s},"rssi":%d}`, start.Unix()+int64(u.time), u.device, counter, random.IntN(99)))
			if u.counter < 0 || !slices.ContainsFunc(kept, func(k uplink) bool {
				return k.device == u.device && k.counter == u.counter && max(k.time-u.time, u.time-k.time) <= window
			}) {
				kept = append(kept, u)
			}
		}
		f.send(lines, store.AppendOptions{}, len(kept)-before)
		switch random.IntN(8) {
		case 0:
			f.seal()
		case 1:
			f.crash()
		}
	}
}

func TestStreamsHaveALimit(t *testing.T) {
	f := newFixture(t, parts.Options{})
	for n := range rules.MaxStreams - 1 {
		f.send(numbered(n, 1), store.AppendOptions{Stream: fmt.Sprint("s", n)}, 1)
	}
	if _, err := f.Append(t.Context(), body(numbered(0, 1)), store.AppendOptions{Stream: "more"}); !errors.Is(err, store.ErrInvalid) {
		t.Errorf("got %v", err)
	}
	f.write(numbered(0, 1))
}

func TestZstdLevelChangesOnlyTheSize(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	words := strings.Fields("pump valve stalled opened pressure low high sensor lost found retry motor bearing hot cold tank")
	var lines []string
	for range 3000 {
		random.Shuffle(len(words), func(i, j int) { words[i], words[j] = words[j], words[i] })
		lines = append(lines, `{"msg":"`+strings.Join(words[:8], " ")+`"}`)
	}
	var sizes []int64
	var contents [][]string
	for _, levels := range []block.Levels{{Meta: 9, Detail: 1}, {Meta: 1, Detail: 9}} {
		f := newFixture(t, parts.Options{Streams: map[string]rules.Stream{"logs": {Levels: levels}}})
		f.writeSegments(lines, 1)
		sizes, contents = append(sizes, f.Segments()[0].Bytes), append(contents, f.sent("logs"))
	}
	if sizes[1] >= sizes[0] || !slices.Equal(contents[0], contents[1]) {
		t.Errorf("sizes %v", sizes)
	}
}

func TestStreamNames(t *testing.T) {
	for name, sound := range map[string]bool{"a": true, "_A.b-9": true, strings.Repeat("a", 64): true, strings.Repeat("a", 65): false,
		"": false, ".a": false, "-a": false, "a/b": false, "a b": false, "a\n": false, "aéb": false} {
		if err := store.CheckStreamName(name); (err == nil) != sound {
			t.Errorf("%q: %v", name, err)
		}
	}
}
