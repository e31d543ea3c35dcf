package dedupe_test

import (
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"testing"

	"edgelog/internal/memory"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/dedupe"
	"edgelog/internal/storage/head"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/testkit"
	"edgelog/internal/testkit/batches"
)

type noSegments struct{}

func (noSegments) Acquire() *manifest.Version { return new(manifest.Version) }
func (noSegments) Release(*manifest.Version)  {}

// A writer does with heads and a filter what the commit pipeline does, but keeps no log and seals nothing.
type writer struct {
	heads  *head.List
	filter *dedupe.Filter
	active *head.Head
}

func newWriter() *writer {
	w := &writer{heads: head.NewList(memory.New(64<<20), slog.New(slog.DiscardHandler))}
	w.filter = dedupe.New(w.heads, noSegments{}, nil)
	w.startHead(1)
	return w
}

func (w *writer) startHead(serial uint32) {
	w.active = w.heads.Start(serial)
	w.filter.StartHead(serial)
}

// write returns the lines that the filter let through.
func (w *writer) write(t *testing.T, stream string, lines ...string) (stored []string) {
	b := batches.Of(t, stream, lines...)
	testkit.Check(t, w.filter.Drop(b))
	var frame block.Frame
	for i, kept := range b.Groups[0].Blocks {
		w.active.Add(stream, kept, b.Groups[0].Parsed[i].Times, head.Arrival{})
		frame.Reset(kept)
		for row := range kept.Rows() {
			stored = append(stored, string(frame.AppendRaw(nil, uint32(row))))
		}
	}
	return stored
}

// Times drift forward with much overlap, so batches come both in and out of order, and many records
// share a device and a time but differ in content or stream.
func TestTheFirstOfEqualRecordsIsKeptAcrossBatchesAndHeads(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	w, seen, dropped := newWriter(), map[string]bool{}, 0
	for round := range 300 {
		if round%100 == 99 {
			w.startHead(w.active.Serial() + 1)
		}
		stream := []string{"logs", "meters"}[random.IntN(2)]
		var lines, want []string
		for range 1 + random.IntN(20) {
			line := batches.Line(fmt.Sprint("pump-", random.IntN(2)), round+random.IntN(8), fmt.Sprint("state ", random.IntN(2)))
			lines = append(lines, line)
			if !seen[stream+line] {
				seen[stream+line], want = true, append(want, line)
			}
		}
		if got := w.write(t, stream, lines...); !slices.Equal(got, want) {
			t.Fatalf("round %d stored\n%q\nwant\n%q", round, got, want)
		}
		dropped += len(lines) - len(want)
	}
	if dropped < 100 {
		t.Errorf("only %d records were duplicates", dropped)
	}
}

// As when the write to the log fails, and the sender tries again.
func TestARecordThatWasFilteredButNotStoredIsNoOriginal(t *testing.T) {
	w, line := newWriter(), batches.Line("pump", 1, "started")
	testkit.Check(t, w.filter.Drop(batches.Of(t, "logs", line)))
	if stored := w.write(t, "logs", line); len(stored) != 1 {
		t.Errorf("the second try stored %q", stored)
	}
}
