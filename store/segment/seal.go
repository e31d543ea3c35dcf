package segment

import (
	"context"
	"slices"
	"sort"
	"time"

	"edgelog/store/block"
)

const (
	// MaxSpan is the time that a segment covers, unless that would make it tiny.
	MaxSpan = 7 * 24 * time.Hour

	tinyRows = 8192
	// Not even tiny segments reach across a gap this long, or into the future: such times are strays.
	strayGap  = 13 * MaxSpan
	strayLead = 24 * time.Hour
)

// Unsealed is one stream's part of a head.
type Unsealed struct {
	Stream string
	Head   uint32
	Blocks []*block.Block // in order of arrival
	Late   bool           // many records came out of order, so more may: keep a filter of identities
}

// Seal writes the records of a head as segments: one, unless their times lie far apart.
func (b *Builder) Seal(ctx context.Context, head Unsealed, now time.Time) ([]File, error) {
	return b.run(ctx, Info{Stream: head.Stream, Head: head.Head}, func() error {
		s := &b.sorter
		if err := s.load(head.Blocks, &b.frame); err != nil {
			return err
		}
		for _, source := range head.Blocks {
			b.addSource(source)
		}
		for rest := s.byTime; len(rest) > 0; {
			rows := rest[:s.period(rest, now.Add(strayLead).UnixNano())]
			if rest = rest[len(rows):]; head.Late {
				b.identities = len(rows)
			}
			if err := b.sealRows(rows); err != nil {
				return err
			}
		}
		return nil
	})
}

func (b *Builder) sealRows(rows []uint32) error {
	s := &b.sorter
	slices.Reverse(rows)
	s.sortByDevice(rows)
	for i, row := range rows {
		if i == 0 || s.devices[row] != s.devices[rows[i-1]] {
			if err := b.startDevice(); err != nil {
				return err
			}
		}
		if err := b.add(s.pick(row)); err != nil {
			return err
		}
	}
	return b.endSegment()
}

// period counts how many of the rows, which are oldest first, make the next segment.
func (s *sorter) period(rows []uint32, future int64) int {
	timeOf := func(i int) int64 { return s.times[rows[i]] }
	weekEnd := func(start int) int {
		return start + sort.Search(len(rows)-start, func(i int) bool {
			t := timeOf(start + i)
			return t-timeOf(start) > int64(MaxSpan) || t > future && timeOf(start) <= future
		})
	}
	end := weekEnd(0)
	for end < min(tinyRows, len(rows)) {
		next := weekEnd(end)
		if next-end >= tinyRows || timeOf(end)-timeOf(end-1) > int64(strayGap) || timeOf(end) > future && timeOf(0) <= future {
			break
		}
		end = next
	}
	return end
}
