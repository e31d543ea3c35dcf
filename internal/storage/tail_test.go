package storage_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"edgelog/internal/parse"
	"edgelog/internal/storage/scan"
	"edgelog/internal/testkit/parts"
	"edgelog/store"
)

// A tailReader collects what tails emit, and goes on from its last bookmark.
type tailReader struct {
	*fixture
	query       store.Query
	bookmark    *store.Bookmark
	lines, gaps []string
	sent        int
	random      *rand.Rand
}

func newTailReader(t *testing.T, options parts.Options) *tailReader {
	return &tailReader{fixture: newFixture(t, options), query: store.Query{Form: scan.Raw}, random: rand.New(rand.NewPCG(1, 1))}
}

// send stores records whose stamps are in no order.
func (r *tailReader) send(stream string, count int) (lines []string) {
	for range count {
		r.sent++
		lines = append(lines, fmt.Sprintf(`{"ts":%d,"device":"d%d","n":%d}`, start.Unix()-r.random.Int64N(50), r.sent%3, r.sent))
	}
	if _, err := r.Append(r.t.Context(), body(lines), store.AppendOptions{Stream: stream}); err != nil {
		r.t.Error(err)
	}
	return lines
}

var errTailDone = errors.New("the test has read enough")

// readUntil calls done after each batch.
func (r *tailReader) readUntil(done func() bool) {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), time.Minute)
	defer cancel()
	err := r.Tail(ctx, r.query, r.bookmark, func(batch *store.Delivery) (err error) {
		r.lines, r.gaps = append(r.lines, rawLines(batch.Records)...), append(r.gaps, scan.Explain(batch.Incomplete)...)
		if r.bookmark, err = store.ParseBookmark(batch.Bookmark.String()); err == nil && done() {
			return errTailDone
		}
		return err
	})
	if !errors.Is(err, errTailDone) {
		r.t.Fatalf("after %d lines and the gaps %q: %v", len(r.lines), r.gaps, err)
	}
}

func (r *tailReader) readBatch() { r.readUntil(func() bool { return true }) }

func (r *tailReader) hasEachOnce(want []string) {
	r.t.Helper()
	r.must(difference(slices.Sorted(slices.Values(r.lines)), slices.Sorted(slices.Values(want))))
	r.must(difference(r.gaps, nil))
}

func TestTailIsInOrderOfArrival(t *testing.T) {
	r := newTailReader(t, parts.Options{})
	r.query.Devices, r.query.Limit = []string{"d1"}, 2
	_, err := r.Append(t.Context(), strings.NewReader("one\ntwo\nthree\n"), store.AppendOptions{Options: parse.Options{Device: "d1"}})
	r.must(err)
	want := []string{"two", "three"}
	r.readUntil(func() bool {
		if r.sent == 0 {
			want = slices.Concat(want, r.send("a", 30), r.send("b", 1), r.send("a", 30))
			want = slices.DeleteFunc(want, func(line string) bool { return strings.Contains(line, "d0") || strings.Contains(line, "d2") })
		}
		return len(r.lines) >= len(want)
	})
	r.must(difference(r.lines, want))
}

func TestTailJoinsHistoryToLiveDuringWritesAndSeals(t *testing.T) {
	const batches, size = 150, 5
	r := newTailReader(t, parts.Options{})
	r.query.Limit = batches * size
	begun, written := make(chan struct{}), make(chan []string)
	go func() {
		var lines []string
		for i := range batches {
			if lines = append(lines, r.send("logs", size)...); i == 20 {
				close(begun)
			} else if i%40 == 0 && r.Seal(t.Context()) != nil {
				t.Error("cannot seal")
			}
		}
		written <- lines
	}()
	<-begun
	r.readUntil(func() bool { return len(r.lines) >= batches*size })
	r.hasEachOnce(<-written)
}

// A seal can hide late records from a tail that broke off within their second. It must count those.
func TestTailGoesOnFromABookmark(t *testing.T) {
	for _, c := range []struct{ seals, breaksOff bool }{{true, false}, {false, true}, {true, true}} {
		r := newTailReader(t, parts.Options{})
		r.readBatch()
		var want []string
		hasAll := func() bool { return len(r.lines)+r.skipped() >= len(want) }
		for range 30 {
			for range r.random.IntN(4) {
				want = append(want, r.doSomething(c.seals)...)
				r.elapsed.Add(int64(time.Second))
			}
			r.readUntil(func() bool { return c.breaksOff || hasAll() })
		}
		if r.readUntil(hasAll); !c.seals || !c.breaksOff {
			r.hasEachOnce(want)
		}
		if distinct := slices.Compact(slices.Sorted(slices.Values(r.lines))); len(distinct) != len(r.lines) || len(distinct)+r.skipped() != len(want) {
			t.Errorf("%+v: of %d records, %d came in %d lines, and the gaps are %q", c, len(want), len(distinct), len(r.lines), r.gaps)
		}
	}
}

func (r *tailReader) doSomething(seals bool) (sent []string) {
	switch choice := r.random.IntN(6); {
	case choice == 0:
		r.restart()
	case choice == 1 && seals:
		r.must(r.Seal(r.t.Context()))
	case choice == 2: // enough small blocks to be joined
		for range 40 {
			sent = append(sent, r.send("a", 1)...)
		}
	case choice == 3 && seals: // more than one batch, once sealed
		sent = r.send("b", 7000)
	default:
		sent = r.send("b", 3)
	}
	return sent
}

func (r *tailReader) skipped() (total int) {
	for _, gap := range r.gaps {
		number, _, _ := strings.Cut(gap, " ")
		count, _ := strconv.Atoi(number)
		total += count
	}
	return total
}

func TestStalledTailHoldsUpNoWriterAndIsTold(t *testing.T) {
	r := newTailReader(t, parts.Options{Memory: 4 << 20})
	var last []string
	r.readUntil(func() bool {
		for r.sent < 100_000 { // emit does not return meanwhile
			r.send("logs", 10_000)
		}
		if len(r.gaps) > 0 && last == nil {
			last = r.send("logs", 1)
		}
		return len(r.lines) > 0
	})
	r.must(difference(r.lines, last))
	r.must(difference(r.gaps, []string{"the reader fell behind, so 100000 records were skipped unread: a query finds them"}))
}
