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
	"edgelog/internal/storage/scan"
	"edgelog/internal/testkit"
	"edgelog/internal/testkit/parts"
	"edgelog/store"
)

// Each of these is a device's way to write the time, a number and a word. None implies a value that it does not spell.
var lineLayouts = []struct{ stamp, line string }{
	{"2006-01-02 15:04:05,000", "[%s] WARN Rolled segment %d of %s (kafka.log.Log)"},
	{"2006-01-02 15:04:05,000", "%s [main] ERROR a.b.Pump - valve %d %s\n\tat a.b.Pump.run(Pump.java:7)"},
	{time.RFC3339, `ts=%s n=%d msg="said \"%s\"\tÉté"`},
	{time.ANSIC, "%s daemon.err uhttpd[%d]: %s login"},
	{"0102 15:04:05.000000", "W%s    %d node.go:7] %s"},
	{"06-01-02 15:04:05.000", "\x1b[0;32mI (%s) wifi: channel %d %s\x1b[0m"},
}

func TestSearchFindsAnyPartOfALine(t *testing.T) {
	testkit.Slow(t)
	rng, f := rand.New(rand.NewPCG(7, 0)), newFixture(t, parts.Options{})
	var lines []string
	add := func(device, header string, line func(at time.Time, number int, word string) string) {
		var own []string
		for range scaled(2500, 300) {
			at := start.Add(time.Duration(len(lines)+len(own)-20_000) * time.Second)
			own = append(own, line(at, rng.IntN(1e6), []string{"timeout", "refused", "is ok"}[rng.IntN(3)]))
		}
		options := store.AppendOptions{Options: parse.Options{Device: device, Zone: time.UTC}}
		_, err := f.Append(t.Context(), strings.NewReader(header+strings.Join(own, "\n")), options)
		f.must(err)
		lines = append(lines, own...)
	}
	for i, layout := range lineLayouts {
		add(fmt.Sprint("d", i), "", func(at time.Time, number int, word string) string {
			return fmt.Sprintf(layout.line, at.Format(layout.stamp), number, word)
		})
	}
	add("table", "time;msg;volts\n", func(at time.Time, number int, word string) string {
		return fmt.Sprintf(`%s;"a ""%s""";%d,5`, at.Format(time.DateTime), word, number)
	})
	lowered := strings.Split(strings.ToLower(strings.Join(lines, "\x00")), "\x00")
	for _, settle := range []func(){func() {}, f.seal} {
		settle()
		f.holds(lines)
		for range scaled(30, 10) {
			line := []rune(lines[rng.IntN(len(lines))])
			from := rng.IntN(len(line) - 3)
			text := strings.ToUpper(string(line[from:min(len(line), from+3+rng.IntN(20))]))
			if rng.IntN(5) == 0 {
				text += " 1"
			}
			var want []string
			for i, line := range lowered {
				if strings.Contains(line, strings.ToLower(text)) {
					want = append(want, lines[i])
				}
			}
			with, _ := f.query(store.Query{Text: []string{text}, Forward: true, Form: scan.Raw})
			others, _ := f.query(store.Query{Not: []string{text}, Form: scan.Meta})
			if err := difference(rawLines(with), want); err != nil || len(others) != len(lines)-len(want) {
				t.Fatalf("%q: %v; %d lack it", text, err, len(others))
			}
		}
	}
	_, all := f.query(store.Query{Form: scan.Meta})
	if _, some := f.query(store.Query{Text: []string{"WARN Rolled segment"}, Form: scan.Meta}); !testing.Short() && some.Stats.Blocks >= all.Stats.Blocks {
		t.Errorf("a search across values opens %d blocks of %d", some.Stats.Blocks, all.Stats.Blocks)
	}
}

func TestADeviceThatBootsInto1970(t *testing.T) {
	for _, layout := range []string{`{"ts":%d,"seq":%[1]d,"msg":"up"}`, `ts=%d seq=%[1]d msg=up`, "1970-01-01 00:00:0%d INFO up", "<14>1 1970-01-01T00:00:0%dZ - - - - - up"} {
		f := newFixture(t, parts.Options{})
		var lines []string
		for range 3 {
			boot := []string{fmt.Sprintf(layout, 5), fmt.Sprintf(layout, 6)}
			f.write(boot)
			lines = append(lines, boot...)
		}
		f.seal()
		f.verify(lines)
		recent, _ := f.query(store.Query{Since: f.now().Add(-15 * time.Minute), Forward: true})
		if len(recent) != len(lines) || !strings.Contains(recent[0].Fields, "5") || !strings.Contains(recent[1].Fields, "6") {
			t.Errorf("%s: %+v", layout, recent)
		}
	}
}

func TestABodyThatGrowsIsStoredOnce(t *testing.T) {
	f, rng := newFixture(t, parts.Options{}), rand.New(rand.NewPCG(8, 0))
	lines := numbered(0, scaled(20_000, 8000))
	options, stored := store.AppendOptions{IdempotencyKey: "k", MayGrow: true}, 0
	for end := 3; stored < len(lines); stored, end = end, min(len(lines), end+1+rng.IntN(2*end)) {
		text := strings.Join(lines[:end], "\n") + []string{"", "\n"}[rng.IntN(2)]
		result, err := f.Append(t.Context(), strings.NewReader(text), options)
		if f.must(err); result.Accepted != end-stored || result.Replayed != stored {
			t.Fatalf("from %d lines to %d: %+v", stored, end, result)
		}
	}
	f.restart()
	f.send(lines, options, 0)
	f.verify(lines)
}

func TestAHalfWrittenLineDoublesNoOther(t *testing.T) {
	f, options := newFixture(t, parts.Options{}), store.AppendOptions{IdempotencyKey: "k", MayGrow: true}
	for _, text := range []string{"one\ntwo\nthr", "one\ntwo\nthree\nfour\n"} {
		_, err := f.Append(t.Context(), strings.NewReader(text), options)
		f.must(err)
	}
	f.verify([]string{"one", "two", "thr", "three", "four"})
}

func TestLongBodiesKeepTheirContext(t *testing.T) {
	f := newFixture(t, parts.Options{})
	lines := numbered(0, 20_000)
	rows := slices.Repeat([]string{"01/02/2040 10:00,7"}, 40_000)
	for stream, text := range map[string]string{"array": "[" + strings.Join(lines, ",") + "]", "table": "time,n\n13/01/2040 10:00,7\n" + strings.Join(rows, "\n")} {
		result, err := f.Append(t.Context(), strings.NewReader(text), store.AppendOptions{Stream: stream})
		if f.must(err); result.Unparsed+result.Unstamped > 0 || result.Accepted != map[string]int{"array": len(lines), "table": len(rows) + 1}[stream] {
			t.Errorf("%s: %+v", stream, result)
		}
	}
	if _, err := f.Append(t.Context(), strings.NewReader("time,n\n"+rows[0]), store.AppendOptions{}); !errors.Is(err, store.ErrInvalid) {
		t.Errorf("a date with two readings gives %v", err)
	}
}
