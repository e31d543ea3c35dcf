package scan

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/columnar"
	"edgelog/store/record"
)

// Blocks are sorted by device, so an answer in order of time needs many at once. To bound memory, it is made
// a page at a time: find the places of the next records, rebuild those block by block, and emit them.
const (
	smallPageBytes = 1 << 20
	// pickBytes is what a page keeps for each record, besides its text.
	pickBytes = 96
)

// A pick locates a record that belongs on the page.
type pick struct {
	place       record.Place
	task, block uint32
	row         uint32
	size        uint32 // estimated
}

// Select calls emit for each record that matches, in order. The Record is reused; its strings may be kept.
func (e *Engine) Select(ctx context.Context, sources []Source, q Query, emit func(*record.Record) error) (Result, error) {
	s := selection{run: e.newRun(ctx, sources, q), emit: emit, left: q.Limit, wantedBytes: smallPageBytes, recordBytes: 2 * pickBytes}
	defer s.finish()
	if q.Limit <= 0 {
		s.left = math.MaxInt - 1
	}
	var err error
	for s.more = true; s.more && s.left > 0 && err == nil; {
		err = s.nextPage()
	}
	result := s.result()
	if s.more && err == nil {
		result.Next = &s.last
	}
	return result, err
}

// A selection is a run that returns records in order.
type selection struct {
	*run
	emit   func(*record.Record) error
	record record.Record
	left   int  // records until the limit
	more   bool // some record comes after last
	last   record.Place

	wantedBytes int64 // for the next page, if there is memory
	recordBytes int   // on average, of the last page
}

func (s *selection) nextPage() error {
	var page atomic.Pointer[page]
	if err := s.reservePage(); err != nil {
		return err
	}
	length, err := s.fill(&page)
	if err != nil {
		return err
	}
	s.reserved.beginWait(func() { page.Store(nil) })
	defer s.reserved.endWait()
	if s.OnGap != nil && len(s.gaps.all) > 0 {
		s.OnGap(s.gaps.list())
	}
	for i := range length {
		if !page.Load().read(i, s.run, &s.record) {
			s.more, s.wantedBytes = true, max(smallPageBytes, int64(i*s.recordBytes/2))
			return nil
		}
		s.last = s.record.Place
		s.span.cut(s.last, s.Forward)
		if s.record.Stream == "" {
			continue // its block was lost
		}
		s.left--
		if err := s.emit(&s.record); err != nil {
			return err
		}
	}
	s.wantedBytes = min(4*s.pageBytes, s.maxPageBytes)
	return nil
}

// reservePage takes the largest page, up to the wanted size, that there is memory for. It waits only for the smallest.
func (s *selection) reservePage() error {
	for s.pageBytes = s.wantedBytes; !s.reserved.tryResize(s.pageBytes); s.pageBytes = max(s.pageBytes/2, smallPageBytes) {
		if s.pageBytes == smallPageBytes {
			return s.reserved.ensure(s.ctx, smallPageBytes, 0)
		}
	}
	return nil
}

// fill makes the next page, and returns its length.
func (s *selection) fill(into *atomic.Pointer[page]) (int, error) {
	want := min(s.left, max(1, int(s.pageBytes)/s.recordBytes))
	picks, err := s.pick(want + 1) // one more shows whether the answer goes on
	if err != nil {
		return 0, err
	}
	length, size := 0, 0
	for ; length < min(want, len(picks)); length++ {
		own := pickBytes + int(picks[length].size)
		if length > 0 && size+own > int(s.pageBytes) {
			break
		}
		size += own
	}
	if s.more = length < len(picks); length > 0 {
		s.recordBytes = size / length
	}
	written, err := s.write(picks[:length])
	into.Store(written)
	return length, err
}

// pick finds the next records of the answer, at most want of them, in order.
func (s *selection) pick(want int) ([]pick, error) {
	var mutex sync.Mutex
	var picks []pick
	span, trimmedAt := s.span, 0
	order := func(a, b pick) int { return b.place.Compare(a.place) }
	if s.Forward {
		order = func(a, b pick) int { return a.place.Compare(b.place) }
	}
	var cutoff *record.Place // the last of the best want picks so far; records past it are not needed
	trim := func() {
		selectFirst(picks, want, order)
		last := picks[want-1].place
		picks, cutoff, trimmedAt = picks[:want], &last, want
	}
	found := func(_ *scanner, buf *buffers, t *task, number int, rows []uint32) error {
		f := &buf.frame
		f.Select(rows)
		times, heads, ranks := f.Vector(block.Time), f.Vector(block.Head), f.Vector(block.Rank)
		size, origin := s.recordSize(f), f.Block().Origin()
		if f.Err() != nil {
			return nil
		}
		mutex.Lock()
		defer mutex.Unlock()
		for i, row := range rows {
			p := pick{record.Place{Time: times[i], Head: uint32(heads[i]), Rank: uint32(ranks[i]), Origin: origin}, uint32(t.number), uint32(number), row, size}
			if cutoff != nil && order(p, pick{place: *cutoff}) > 0 {
				continue
			}
			if picks = append(picks, p); len(picks) > want+want/2+64 {
				trim()
			}
		}
		return nil
	}
	err := s.scan(&span, found, func() int {
		if len(picks) >= want && len(picks)-trimmedAt > want/8 {
			trim()
		}
		if cutoff != nil {
			span.cut(*cutoff, !s.Forward)
		}
		return want - len(picks)
	})
	slices.SortFunc(picks, order)
	return picks[:min(want, len(picks))], err
}

func (s *selection) recordSize(f *block.Frame) uint32 {
	const metaBytes = 48
	if s.Write != nil {
		return uint32(s.Write.Size(columnar.Of(f)))
	}
	if s.Form == Meta {
		return metaBytes
	}
	return uint32(f.Block().WrittenBytes() / f.Block().Rows())
}

// selectFirst is quickselect: it moves the first n picks to the front, with the nth at n-1.
func selectFirst(picks []pick, n int, order func(a, b pick) int) {
	for low, high := 0, len(picks)-1; low < high; {
		pivot, i, j := picks[low+rand.IntN(high-low+1)], low, high
		for i <= j {
			for order(picks[i], pivot) < 0 {
				i++
			}
			for order(picks[j], pivot) > 0 {
				j--
			}
			if i <= j {
				picks[i], picks[j], i, j = picks[j], picks[i], i+1, j-1
			}
		}
		if j < n-1 {
			low = i
		}
		if i > n-1 {
			high = j
		}
	}
}
