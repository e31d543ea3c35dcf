package block

import "bytes"

// Numbers that were given out in order of first use make a first-seen stream. A new one is written
// as 0 and others as themselves plus one, so that values that never repeat cost nothing here.

func (e *Encoder) firstSeen(d *draft, numbers []uint32) {
	e.numbers = resize(e.numbers, len(numbers))
	next := uint32(0)
	for i, number := range numbers {
		e.numbers[i] = int64(number) + 1
		if number == next {
			e.numbers[i] = 0
			next++
		}
	}
	e.plain(d, e.numbers, plan{})
}

// firstSeen reads the wanted numbers of a stream of numbers below limit. If they number patterns, it
// notes for each pattern which of its values those are.
func (r *streamReader) firstSeen(numbers []uint32, p subset, limit int, patterns []Pattern) (ok bool) {
	flags := r.outline.Take(1)
	if flags == nil {
		return false
	}
	c := r.coding(flags[0], p.total)
	if c.flags&^ownSymbols == 0 && limit < directSymbols+smallestDirect && c.offset == 0 {
		symbols := r.takeSymbols(p.total, c) // the usual case, in which the symbols are the numbers
		ok = len(symbols) == p.total && firstSeenStream[byte]{symbols, -smallestDirect, limit}.read(r.frame, numbers, p, patterns)
	} else {
		needed := p.total
		if patterns == nil {
			needed = p.end()
		}
		stored := r.frame.ints.Take(needed)
		r.decode(stored, firstOf(needed, p.total), c)
		ok = firstSeenStream[int64]{stored, 0, limit}.read(r.frame, numbers, p, patterns)
	}
	if !ok {
		r.outline.Fail()
	}
	return ok
}

// A firstSeenStream is as it was stored, with zero added to each integer.
type firstSeenStream[T byte | int64] struct {
	stored []T
	zero   T
	limit  int
}

func (s firstSeenStream[T]) read(f *Frame, numbers []uint32, p subset, patterns []Pattern) bool {
	if p.places == nil && !s.readFirst(numbers) || p.places != nil && !s.readPicked(numbers, p.places) {
		return false
	}
	if patterns != nil {
		s.sortByPattern(f, numbers, p, patterns)
	}
	return true
}

func (s firstSeenStream[T]) readFirst(numbers []uint32) bool {
	next := uint64(0)
	for i, value := range s.stored[:len(numbers)] {
		number := uint64(value - s.zero - 1)
		if number >= next { // rare: the number is new, or the block is damaged
			if value != s.zero || next >= uint64(s.limit) {
				return false
			}
			number = next
			next++
		}
		numbers[i] = uint32(number)
	}
	return true
}

func (s firstSeenStream[T]) readPicked(numbers, places []uint32) bool {
	seen, from := 0, uint32(0)
	for i, place := range places {
		number := uint64(s.stored[place] - s.zero - 1)
		if s.stored[place] == s.zero || number >= uint64(seen) {
			seen, from = seen+countZeros(s.stored[from:place+1], s.zero), place+1
		}
		if s.stored[place] == s.zero {
			number = uint64(seen - 1)
		}
		if number >= uint64(min(seen, s.limit)) {
			return false
		}
		numbers[i] = uint32(number)
	}
	return true
}

// sortByPattern finds how many values each pattern has, and which of them are wanted.
func (s firstSeenStream[T]) sortByPattern(f *Frame, numbers []uint32, p subset, patterns []Pattern) {
	counts := useCounts(f.numbers.Take(countSets * (s.limit + 2)))
	clear(counts)
	if p.places == nil {
		s.count(counts, 0, p.count)
		for i := range patterns {
			patterns[i].Count = counts.uses(i)
		}
	} else if len(p.places) > 0 {
		s.placeInPatterns(f, counts, numbers, p.places, patterns)
	}
	s.count(counts, p.end(), len(s.stored))
	for i := range patterns {
		patterns[i].wanted.count, patterns[i].wanted.total = patterns[i].Count, counts.uses(i)
	}
}

// placeInPatterns counts up to the last of the places, and notes at each how many values of its pattern came before.
func (s firstSeenStream[T]) placeInPatterns(f *Frame, counts useCounts, numbers, places []uint32, patterns []Pattern) {
	for _, number := range numbers {
		patterns[number].Count++
	}
	for i := range patterns {
		if p := &patterns[i]; p.Count > 0 {
			p.wanted.places = f.numbers.Take(p.Count)[:0]
		}
	}
	const manyPlaces = 12 // one in this many; stopping at each would then cost more than noting every count
	if end := int(places[len(places)-1]) + 1; manyPlaces*len(places) > end {
		uses := s.countEach(f, counts, end)
		for i, place := range places {
			p := &patterns[numbers[i]]
			if s.stored[place] == s.zero {
				uses[place] = 0
			}
			p.wanted.places = append(p.wanted.places, uses[place])
		}
		return
	}
	from := 0
	for i, place := range places {
		s.count(counts, from, int(place)+1)
		from = int(place) + 1
		p := &patterns[numbers[i]]
		p.wanted.places = append(p.wanted.places, uint32(counts.uses(int(numbers[i]))-1))
	}
}

// countEach counts from the start, and returns how often each integer had come, with itself.
func (s firstSeenStream[T]) countEach(f *Frame, counts useCounts, end int) []uint32 {
	uses, zero, beyond := f.numbers.Take(end), s.zero, uint64(s.limit+1)
	for i, value := range s.stored[:end] {
		count := &counts[countSets*min(uint64(value-zero), beyond)]
		*count++
		uses[i] = *count
	}
	return uses
}

// Counting in several sets is faster: an integer often repeats, and each increment of one counter would wait for the last.
const countSets = 4

// useCounts has countSets counters for each stored integer.
type useCounts []uint32

func (s firstSeenStream[T]) count(counts useCounts, from, to int) {
	zero, beyond := s.zero, uint64(s.limit+1)
	for i, value := range s.stored[from:to] {
		counts[countSets*min(uint64(value-zero), beyond)+uint64(i%countSets)]++
	}
}

func (c useCounts) of(stored int) int {
	own := (*[countSets]uint32)(c[countSets*stored:])
	return int(own[0] + own[1] + own[2] + own[3])
}

// uses tells how often a number has come, its first time included.
func (c useCounts) uses(number int) int {
	if number < c.of(0) {
		return c.of(number+1) + 1
	}
	return c.of(number + 1)
}

func countZeros[T byte | int64](stored []T, zero T) (count int) {
	if symbols, ok := any(stored).([]byte); ok {
		return bytes.Count(symbols, []byte{byte(zero)})
	}
	for _, value := range stored {
		if value == zero {
			count++
		}
	}
	return count
}
