package scan

import (
	"math"
	"math/bits"
	"time"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/segment"
	"edgelog/store/record"
)

// A span holds the records strictly between two places, that arrived at or after some second.
type span struct {
	after, before record.Place
	received      int64
}

func (q *Query) span() span {
	s := span{record.Place{Time: math.MinInt64}, record.Place{Time: math.MaxInt64}, math.MinInt64}
	if !q.Since.IsZero() {
		s.after = record.Place{Time: nanoseconds(q.Since) - 1, Head: math.MaxUint32, Rank: math.MaxUint32}
	}
	if !q.Until.IsZero() {
		s.before = record.Place{Time: nanoseconds(q.Until)}
	}
	if !q.ReceivedSince.IsZero() {
		s.received = q.ReceivedSince.Unix()
	}
	if q.After != nil {
		s.cut(*q.After, q.Forward)
	}
	return s
}

// nanoseconds is UnixNano, with times beyond its range clamped to the ends.
func nanoseconds(t time.Time) int64 { return max(int64(t.Sub(time.Unix(0, 0))), math.MinInt64+1) }

// cut shrinks the span to what is newer, or to what is older, than a place.
func (s *span) cut(place record.Place, keepNewer bool) {
	if keepNewer && place.Compare(s.after) > 0 {
		s.after = place
	} else if !keepNewer && place.Compare(s.before) < 0 {
		s.before = place
	}
}

func (s *span) overlaps(oldest, newest int64) bool {
	if newest > s.after.Time && oldest < s.before.Time && s.after.Time < s.before.Time {
		return true // the times alone decide
	}
	if s.after.Compare(s.before) >= 0 {
		return false
	}
	latest := record.Place{Time: newest, Head: math.MaxUint32, Rank: math.MaxUint32}
	return latest.Compare(s.after) > 0 && (record.Place{Time: oldest}).Compare(s.before) < 0
}

func (s *span) narrow(f *block.Frame, entry *segment.Entry, rows []uint32) []uint32 {
	if s.after.Time > s.before.Time { // it ends before it starts, which narrowByPlace would take for a very wide span
		return rows[:0]
	}
	if entry.Oldest <= s.after.Time || entry.Newest >= s.before.Time {
		rows = s.narrowByPlace(f, rows)
	}
	if s.received != math.MinInt64 && len(rows) > 0 {
		seconds, kept := f.Vector(block.Received), 0
		for _, row := range rows {
			if rows[kept] = row; seconds[row] >= s.received {
				kept++
			}
		}
		rows = rows[:kept]
	}
	return rows
}

func (s *span) narrowByPlace(f *block.Frame, rows []uint32) []uint32 {
	times, kept := f.Vector(block.Time), 0
	after, width := s.after.Time, uint64(s.before.Time-s.after.Time)
	for _, row := range rows {
		rows[kept] = row
		// Only a time at either end needs the rest of the place.
		if offset := uint64(times[row] - after); offset == 0 || offset == width {
			if s.has(f.Place(row)) {
				kept++
			}
		} else {
			_, within := bits.Sub64(offset, width, 0) // 1 if offset < width, without a branch
			kept += int(within)
		}
	}
	return rows[:kept]
}

func (s *span) has(place record.Place) bool {
	return place.Compare(s.after) > 0 && place.Compare(s.before) < 0
}
