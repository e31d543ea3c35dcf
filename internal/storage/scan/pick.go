package scan

import (
	"math/rand/v2"
	"slices"
	"sync"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/columnar"
	"edgelog/store/record"
)

// pickBytes is what a page keeps for each record, besides its text.
const pickBytes = 80

// A pick locates a record that belongs on the page.
type pick struct {
	place       record.Place
	task, block uint32
	row         uint32
	size        uint32 // estimated
}

// A shortlist keeps the picks that come first in the answer, of all that it is shown.
type shortlist struct {
	want    int
	forward bool

	mutex     sync.Mutex // held by add; the other methods are called between batches of blocks
	picks     []pick
	cutoff    *record.Place // the last of the best picks so far; records past it are not needed
	trimmedAt int
}

// pick finds the first records of the answer within a span, at most want of them, in order.
func (s *selection) pick(span span, want int) ([]pick, error) {
	list := shortlist{want: want, forward: s.Forward}
	found := func(_ *scanner, buf *buffers, t *task, number int, rows []uint32) error {
		f := &buf.frame
		f.Select(rows)
		times, heads, ranks := f.Vector(block.Time), f.Vector(block.Head), f.Vector(block.Rank)
		size, origin := s.recordSize(f), f.Block().Origin()
		if f.Err() != nil {
			return nil
		}
		list.mutex.Lock()
		defer list.mutex.Unlock()
		for i, row := range rows {
			place := record.Place{Time: times[i], Head: uint32(heads[i]), Rank: uint32(ranks[i]), Origin: origin}
			list.add(pick{place, uint32(t.number), uint32(number), row, size})
		}
		return nil
	}
	err := s.scan(&span, found, func() int { return list.narrow(&span) })
	return list.sorted(), err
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

// precedes reports whether a comes before b in the answer.
func (l *shortlist) precedes(a, b *record.Place) bool {
	if a.Time != b.Time {
		return a.Time < b.Time == l.forward
	}
	return l.compare(*a, *b) < 0
}

func (l *shortlist) compare(a, b record.Place) int {
	if l.forward {
		return a.Compare(b)
	}
	return b.Compare(a)
}

func (l *shortlist) add(p pick) {
	if l.cutoff != nil && l.precedes(l.cutoff, &p.place) {
		return
	}
	if l.picks = append(l.picks, p); len(l.picks) > l.want+l.want/2+64 {
		l.trim()
	}
}

// narrow shrinks a span to what may still be needed, and returns how many picks are lacking.
func (l *shortlist) narrow(span *span) int {
	if len(l.picks) >= l.want && len(l.picks)-l.trimmedAt > l.want/8 {
		l.trim()
	}
	if l.cutoff != nil {
		span.cut(*l.cutoff, !l.forward)
	}
	return l.want - len(l.picks)
}

func (l *shortlist) sorted() []pick {
	if len(l.picks) > l.want {
		l.trim()
	}
	slices.SortFunc(l.picks, func(a, b pick) int {
		if l.precedes(&a.place, &b.place) {
			return -1
		}
		return 1 // no two records have the same place
	})
	return l.picks
}

// trim keeps only the wanted picks, by quickselect.
func (l *shortlist) trim() {
	picks, last := l.picks, l.want-1
	for low, high := 0, len(picks)-1; low < high; {
		pivot, i, j := picks[low+rand.IntN(high-low+1)].place, low, high
		for i <= j {
			for l.precedes(&picks[i].place, &pivot) {
				i++
			}
			for l.precedes(&pivot, &picks[j].place) {
				j--
			}
			if i <= j {
				picks[i], picks[j], i, j = picks[j], picks[i], i+1, j-1
			}
		}
		if j < last {
			low = i
		}
		if i > last {
			high = j
		}
	}
	l.picks, l.cutoff, l.trimmedAt = picks[:l.want], new(picks[last].place), l.want
}
