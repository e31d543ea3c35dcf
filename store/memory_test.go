package store_test

import (
	"context"
	"fmt"
	"runtime/pprof"
	"strings"
	"testing"
	"time"

	"edgelog/internal/memory"
	"edgelog/internal/testkit"
	"edgelog/internal/testkit/s3test"
	"edgelog/internal/testkit/storetest"
	"edgelog/store"
)

func appendLines(t *testing.T, db *store.Store, count int) {
	t.Helper()
	var lines strings.Builder
	for n := range count {
		fmt.Fprintf(&lines, "{\"device\":\"pump-%d\",\"msg\":\"took %d ms\"}\n", n%7, n)
	}
	_, err := db.Append(t.Context(), strings.NewReader(lines.String()), store.AppendOptions{})
	testkit.Check(t, err)
}

// Goroutines inherit the labels of the one that starts them, so those of the store can be told from all others.
func TestNoGoroutineOutlivesClose(t *testing.T) {
	url, keys := s3test.Start(t)
	pprof.Do(t.Context(), pprof.Labels("started by", t.Name()), func(ctx context.Context) {
		db := open(t, t.TempDir(), store.Options{Cold: url, Keys: keys})
		appendLines(t, db, 1000)
		flushed, err := db.Flush(ctx, store.FlushOptions{OlderThan: new(time.Duration(0))})
		testkit.Check(t, err)
		result, err := db.Query(ctx, store.Query{}, func(*store.Record) error { return nil })
		if err != nil || flushed.Records != 1000 || result.Stats.Downloaded == 0 {
			t.Fatalf("the tier was not used: %+v, %+v, %v", flushed, result, err)
		}
		testkit.Check(t, db.Close())
	})

	// A connection's goroutines end just after it is closed. Left open, they would stay for 30 seconds.
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		var stacks strings.Builder
		testkit.Check(t, pprof.Lookup("goroutine").WriteTo(&stacks, 1))
		if !strings.Contains(stacks.String(), `"started by"`) {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("those with a label are still running:\n%s", &stacks)
		}
	}
}

func TestASealedHeadCountsWhileAQueryKeepsIt(t *testing.T) {
	db := open(t, t.TempDir(), store.Options{ShortLived: true})
	appendLines(t, db, 1000)
	_, err := db.Query(t.Context(), store.Query{Limit: 1}, func(*store.Record) error {
		testkit.Check(t, storetest.Seal(t, db))
		if db.Memory().Used(memory.Snapshot) == 0 || db.Memory().Used(memory.Head) != 0 {
			t.Error("the head's memory did not pass to the query")
		}
		return nil
	})
	if left := db.Memory().Used(memory.Snapshot); err != nil || left != 0 {
		t.Errorf("%d bytes still count, and the error is %v", left, err)
	}
}

func TestWritersGoOnInSmallHeadsWhileOthersHaveAllTheMemory(t *testing.T) {
	const records = 200_000 // most of a head
	for _, isShort := range []bool{false, true} {
		db := open(t, t.TempDir(), store.Options{ShortLived: true})
		if claim := db.Memory().Claim(memory.Table); isShort {
			claim.Set(store.DefaultMemory)
		}
		appendLines(t, db, records/2)
		appendLines(t, db, records/2)
		unsealed := int64(0)
		testkit.Check(t, db.Segments(t.Context(), "", func(seg *store.Segment) {
			if !seg.IsSealed {
				unsealed += seg.Breakdown.Total.Records
			}
		}))
		if isShort != (unsealed < records) {
			t.Errorf("with memory short %v, %d records are unsealed", isShort, unsealed)
		}
	}
}
