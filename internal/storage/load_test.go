package storage_test

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"edgelog/internal/storage/scan"
	"edgelog/internal/testkit"
	"edgelog/internal/testkit/parts"
	"edgelog/store"
)

// churn writes, seals, merges and flushes until stop. Its records share their time with those of tied.
func (f *fixture) churn() (stop func() (written int)) {
	var workers sync.WaitGroup
	stopped, counts := make(chan struct{}), make([]int, 2)
	repeat := func(work func(round int) error) {
		workers.Go(func() {
			for round := 0; ; round++ {
				select {
				case <-stopped:
					return
				default:
				}
				if err := work(round); err != nil {
					f.t.Error(err)
					return
				}
			}
		})
	}
	for writer := range counts {
		repeat(func(round int) error {
			result, err := f.Append(f.t.Context(), body(tied(fmt.Sprint("noise ", writer, round), 3)), store.AppendOptions{})
			counts[writer] += result.Accepted
			return err
		})
	}
	repeat(func(round int) error {
		err := errors.Join(f.Seal(f.t.Context()), f.Merge(f.t.Context(), f.mergeable(store.DefaultStream), time.Time{}))
		if ids := f.mergeable(store.DefaultStream); err == nil && round%3 == 2 && len(ids) > 0 {
			return f.upload(ids[0])
		}
		return err
	})
	return sync.OnceValue(func() int {
		close(stopped)
		workers.Wait()
		return counts[0] + counts[1]
	})
}

// tied makes lines that all have one time, on three devices.
func tied(message string, count int) (lines []string) {
	for n := range count {
		lines = append(lines, fmt.Sprintf(`{"ts":%d,"device":"pump-%d","msg":%q,"n":%d}`, start.Unix(), n%3, message, n))
	}
	return lines
}

func TestPagingThroughOneTimestamp(t *testing.T) {
	t.Parallel()
	f, lines := newFixture(t, parts.Options{Memory: 256 << 10}), tied("wanted", scaled(2500, 500))
	stop := f.churn()
	defer stop()
	for batch := range slices.Chunk(lines, 50) {
		f.write(batch)
	}
	for _, forward := range []bool{true, false} {
		var got []string
		for q, more := (store.Query{Text: []string{"wanted"}, Limit: 100, Forward: forward, Form: scan.Raw}), true; more; {
			page, result := f.query(q)
			got, q.After, more = append(got, rawLines(page)...), result.Next, result.Next != nil
			f.seal() // so that the store changes between any two pages
		}
		f.must(difference(got, lines))
		slices.Reverse(lines)
	}
	f.check(len(lines) + stop())
}

func TestNewestRecordOfAYearReadsOneBlock(t *testing.T) {
	f, weeks := newFixture(t, parts.Options{}), scaled(52, 6)
	var lines []string
	for week := -weeks; week < 0; week++ {
		lines = append(lines, numbered(week*7*24*3600, 30)...)
	}
	f.writeSegments(lines, weeks)
	records, result := f.query(store.Query{Limit: 1, Form: scan.Raw})
	f.must(difference(rawLines(records), lines[len(lines)-1:]))
	if result.Stats.Segments != 1 || result.Stats.Blocks > 2 { // once to find the record, and once to write it out
		t.Errorf("the query read %+v", result.Stats)
	}
	f.verify(lines)
}

func TestStalledReaderHoldsUpNobody(t *testing.T) {
	t.Parallel()
	f, lines := newFixture(t, parts.Options{}), numbered(0, scaled(20_000, 8000))
	f.writeSegments(lines, 4)
	stalled, resume := make(chan struct{}), make(chan struct{})
	scanAll := func(stallAt int) {
		var got []string
		_, err := f.Query(t.Context(), store.Query{Until: start.Add(24 * time.Hour), Forward: true, Form: scan.Raw}, func(r *store.Record) error {
			if got = append(got, r.Raw); len(got) == stallAt {
				close(stalled)
				<-resume
			}
			return nil
		})
		if err = errors.Join(err, difference(got, lines)); err != nil {
			t.Error(err)
		}
	}
	var slow, others sync.WaitGroup
	slow.Go(func() { scanAll(len(lines) * 3 / 4) }) // past its first page, so that it has the large one
	<-stalled
	for range scaled(7, 2) {
		others.Go(func() { scanAll(0) })
	}
	more := numbered(1e6, 10)
	f.write(more)
	others.Wait()
	f.mergeAll(time.Time{})
	close(resume)
	slow.Wait()
	f.verify(slices.Concat(lines, more))
	if left := f.image().under(segments); len(left) != 1 {
		t.Errorf("the merged files are still there: %v", left)
	}
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestWideDataStaysSmall(t *testing.T) {
	testkit.Slow(t)
	devices := scaled(50_000, 1000)
	for _, shape := range []struct {
		name, format string // of a time, a device's number and the record's
		records      int
	}{
		{"many devices", `{"ts":%d,"device":"meter-%d","seq":%d}`, scaled(10, 2) * devices},
		{"a new field in every record", `{"ts":%d,"device":"meter-%d","field%d":1}`, devices},
	} {
		t.Run(shape.name, func(t *testing.T) {
			f, before := newFixture(t, parts.Options{}), liveHeap()
			for first := 0; first < shape.records; first += devices / 2 {
				var text strings.Builder
				for n := first; n < first+devices/2; n++ {
					fmt.Fprintf(&text, shape.format+"\n", start.UnixMilli()+int64(n), n%devices, n)
				}
				_, err := f.Append(t.Context(), strings.NewReader(text.String()), store.AppendOptions{})
				f.must(err)
				if grown := liveHeap() - before; grown > store.DefaultMemory*2/3 {
					t.Fatalf("the heap grew by %d bytes", grown)
				}
			}
			f.seal()
			f.mergeAll(time.Time{})
			records, _ := f.query(store.Query{Devices: []string{"meter-777"}})
			if status := f.status(); status.Devices != int64(devices) || status.HotSegments > 2 || len(records) != shape.records/devices {
				t.Errorf("one device has %d records in %+v", len(records), status)
			}
			f.check(shape.records)
		})
	}
}

func TestStalledUplinkHoldsUpNoHotQuery(t *testing.T) {
	t.Parallel()
	f, lines := newFixture(t, parts.Options{}), numbered(0, 8000)
	f.writeSegments(lines[:10], 1)
	f.flushAll()
	f.writeSegments(lines[10:], 1)
	stalled, resume := make(chan struct{}), make(chan struct{})
	f.tier.onOpen = sync.OnceFunc(func() { // on the second page, which is the large one
		close(stalled)
		<-resume
	})
	var slow sync.WaitGroup
	slow.Go(func() {
		if _, err := f.Query(t.Context(), store.Query{}, func(*store.Record) error { return nil }); err != nil {
			t.Error(err)
		}
	})
	<-stalled
	hot, _ := f.query(store.Query{Since: start.Add(10 * time.Second), Forward: true, Form: scan.Raw})
	close(resume)
	slow.Wait()
	f.must(difference(rawLines(hot), lines[10:]))
	f.verify(lines)
}
