package head_test

import (
	"log/slog"
	"slices"
	"testing"

	"edgelog/internal/memory"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/head"
	"edgelog/internal/testkit/batches"
)

func newList() *head.List { return head.NewList(memory.New(64<<20), slog.New(slog.DiscardHandler)) }

// add adds one block, with a record at each of the seconds.
func add(t *testing.T, h *head.Head, stream string, seconds ...int) {
	var lines []string
	for _, second := range seconds {
		lines = append(lines, batches.Line("pump", second, "running"))
	}
	group := batches.Of(t, stream, lines...).Groups[0]
	h.Add(stream, group.Blocks[0], group.Parsed[0].Times, head.Arrival{})
}

func secondsOf(blocks ...*block.Block) (seconds []int) {
	var frame block.Frame
	for _, b := range blocks {
		frame.Reset(b)
		for _, nanos := range frame.Vector(block.Time) {
			seconds = append(seconds, int(nanos/1e9-batches.Start.Unix()))
		}
	}
	return seconds
}

func TestJoiningSmallBlocksLeavesEarlierSnapshotsAlone(t *testing.T) {
	list := newList()
	h := list.Start(1)
	var all []int
	var early head.Snapshot
	for second := range 100 {
		if second == 10 {
			early = list.Snapshot()
		}
		add(t, h, "logs", second)
		all = append(all, second)
	}
	if got := secondsOf(early.Parts[0].Blocks...); !slices.Equal(got, all[:10]) {
		t.Errorf("the early snapshot now has %v", got)
	}
	part := list.Snapshot().Parts[0]
	if got := secondsOf(part.Blocks...); len(part.Blocks) >= 50 || !slices.Equal(got, all) {
		t.Errorf("%d blocks hold %v", len(part.Blocks), got)
	}
	var listed int64
	for _, entry := range part.Index {
		listed += entry.Length
	}
	if part.Records != 100 || part.Bytes != listed {
		t.Errorf("the part counts %d records in %d bytes, and its blocks take %d", part.Records, part.Bytes, listed)
	}
}

func TestASnapshotCanLeaveOutSealedHeads(t *testing.T) {
	list := newList()
	add(t, list.Start(1), "logs", 1, 2, 3)
	second := list.Start(2)
	add(t, second, "logs", 4)
	add(t, second, "meters", 5)
	if s := list.Snapshot().After(1); s.Records() != 2 || !slices.Equal(s.Serials, []uint32{2}) {
		t.Errorf("after the first head: %d records in heads %v", s.Records(), s.Serials)
	}
	if records := list.Snapshot().Records(); records != 5 {
		t.Errorf("the list has %d records", records)
	}
}

func TestChangedIsSignalledForNewStreamsAndRemovals(t *testing.T) {
	list := newList()
	h := list.Start(1)
	want := func(after string, signalled bool) {
		t.Helper()
		if got := len(list.Changed()) > 0; got != signalled {
			t.Fatalf("after %s, signalled is %t", after, got)
		} else if got {
			<-list.Changed()
		}
	}
	add(t, h, "logs", 1)
	want("the first record", true)
	add(t, h, "logs", 2)
	want("another of its stream", false)
	add(t, h, "meters", 3)
	want("a new stream", true)
	list.Start(2)
	list.Remove(h)
	want("a removal", true)
}

func TestNextChangeWakesEveryListenerOnce(t *testing.T) {
	list := newList()
	h := list.Start(1)
	isClosed := func(change <-chan struct{}) bool {
		select {
		case <-change:
			return true
		default:
			return false
		}
	}
	one, other := list.NextChange(), list.NextChange()
	add(t, h, "logs", 1)
	if !isClosed(one) || !isClosed(other) || isClosed(list.NextChange()) {
		t.Errorf("closed: %t and %t, and the next %t", isClosed(one), isClosed(other), isClosed(list.NextChange()))
	}
}
