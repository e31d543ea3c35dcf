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

// firstSeen reads part of a stream of numbers below limit. If they number patterns, it counts each one's values.
func (r *streamReader) firstSeen(numbers []uint32, p streamRange, limit int, patterns []Pattern) (ok bool) {
	flags := r.outline.Take(1)
	if flags == nil {
		return false
	}
	c := r.coding(flags[0])
	if c.flags&^ownSymbols == 0 && limit < directSymbols+smallestDirect && c.offset == 0 {
		symbols := r.takeSymbols(p.total, c) // the usual case, in which the symbols are the numbers
		ok = len(symbols) == p.total && renumber(r.frame, numbers, symbols, -smallestDirect, p.skip, limit, patterns)
	} else {
		needed := p.total
		if patterns == nil {
			needed = p.skip + len(numbers)
		}
		stored := r.frame.ints.Take(needed)
		r.decode(stored, streamRange{total: p.total}, c)
		ok = renumber(r.frame, numbers, stored, 0, p.skip, limit, patterns)
	}
	if !ok {
		r.outline.Fail()
	}
	return ok
}

func renumber[T byte | int64](f *Frame, numbers []uint32, stored []T, zero T, skip, limit int, patterns []Pattern) bool {
	before, own, after := stored[:skip], stored[skip:][:len(numbers)], stored[skip+len(numbers):]
	if patterns != nil {
		seen := countUses(f, before, zero, 0, limit, func(i, uses int) { patterns[i].skip = uses })
		seen = countUses(f, own, zero, seen, limit, func(i, uses int) { patterns[i].Count = uses })
		countUses(f, after, zero, seen, limit, func(i, uses int) { patterns[i].total = patterns[i].skip + patterns[i].Count + uses })
	}
	next := uint64(countZeros(before, zero))
	if next > uint64(limit) {
		return false
	}
	for i, value := range own {
		number := uint64(value - zero - 1)
		if number >= next { // rare: the number is new, or the block is damaged
			number = next
			if value != zero || next >= uint64(limit) {
				return false
			}
			next++
		}
		numbers[i] = uint32(number)
	}
	return true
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

// countUses tells how often each number comes in some of a stream, given how many numbers came before.
// It returns how many have come by its end.
func countUses[T byte | int64](f *Frame, stored []T, zero T, seen, limit int, tell func(number, uses int)) int {
	// Counting in four arrays is faster: a number often repeats, and each increment of one counter would wait for the last.
	counts := f.numbers.Take(4 * (limit + 2))
	clear(counts)
	for i, value := range stored {
		counts[4*min(uint64(value-zero), uint64(limit+1))+uint64(i&3)]++
	}
	total := func(at int) int { return int(counts[4*at] + counts[4*at+1] + counts[4*at+2] + counts[4*at+3]) }
	for number := range limit {
		uses := total(number + 1)
		if number >= seen && number < seen+total(0) {
			uses++
		}
		tell(number, uses)
	}
	return seen + total(0)
}
