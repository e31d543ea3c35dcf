package scan

import (
	"context"
	"math"
	"sync/atomic"

	"edgelog/internal/memory"
	"edgelog/store/record"
)

// Blocks are sorted by device, so an answer in order of time needs many at once. To bound memory, it is made
// a page at a time: find the places of the next records, rebuild those block by block, and emit them.
const (
	smallPageBytes = 1 << 20
	// visitBytes is as much text as can be written in the time that it takes to open a block's columns.
	visitBytes = 64 << 10
)

// Select calls emit for each record that matches, in order. The Record is reused; its strings may be kept.
func (e *Engine) Select(ctx context.Context, sources []Source, q Query, emit func(*record.Record) error) (Result, error) {
	s := selection{run: e.newRun(ctx, sources, q), emit: emit, left: q.Limit, wantedBytes: smallPageBytes, recordBytes: 2 * pickBytes, isFirstPage: true}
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

	isFirstPage bool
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
	s.wantedBytes = min(4*s.pageBytes, s.largestUsefulPage())
	return nil
}

// reservePage takes the largest page, up to the wanted size, that there is memory for. It waits only for the smallest.
func (s *selection) reservePage() error {
	if s.wantedBytes > smallPageBytes && s.memory.ShouldShrink(memory.Answer) {
		s.wantedBytes = max(s.pageBytes/2, smallPageBytes)
	}
	for s.pageBytes = s.wantedBytes; !s.reserved.tryResize(s.pageBytes); s.pageBytes = max(s.pageBytes*2/3, smallPageBytes) {
		if s.pageBytes == smallPageBytes {
			return s.reserved.ensure(s.ctx, smallPageBytes, 0)
		}
	}
	return nil
}

// fill makes the next page, and returns its length.
func (s *selection) fill(into *atomic.Pointer[page]) (int, error) {
	picks, err := s.pickPage()
	if err != nil {
		return 0, err
	}
	groups := s.groupPicks(picks)
	// A small first page is soon shown. But if it takes only a few rows from each block, a large one costs little more.
	if s.isFirstPage && s.more && len(picks) < s.left && int64(len(groups))*visitBytes > s.pageBytes {
		s.isFirstPage, s.wantedBytes = false, s.largestUsefulPage()
		if err := s.reservePage(); err != nil {
			return 0, err
		}
		return s.fill(into)
	}
	s.isFirstPage = false
	written, err := s.write(picks, groups)
	into.Store(written)
	return len(picks), err
}

// largestUsefulPage has room for the rest of the answer, with some to spare, if any page does.
func (s *selection) largestUsefulPage() int64 {
	needed := 2 * min(int64(s.left), s.maxPageBytes) * int64(s.recordBytes)
	return min(max(needed, smallPageBytes), s.maxPageBytes)
}

// pickPage finds the next records, as many as fit on the page.
func (s *selection) pickPage() ([]pick, error) {
	want := min(s.left, max(1, int(s.pageBytes)/s.recordBytes))
	picks, err := s.pick(s.span, want+1) // one more shows whether the answer goes on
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
	return picks[:length], err
}
