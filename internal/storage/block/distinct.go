package block

import "math/bits"

// A distinctFinder lists the distinct values of a column or a stream, in order of first use.
type distinctFinder struct {
	found    cells    // a value's "row" is how often it comes
	numberOf []uint32 // among those, of each value
	slots    []uint32 // open addressing; a value's number plus one
}

// find takes the words of the values, and their patterns' numbers if they have any. It gives up once it
// has found most, or if hardly any of the first trial repeat.
func (f *distinctFinder) find(words []int64, patterns []uint32, most, trial int) bool {
	if most == 0 {
		return false
	}
	slotBits := bits.Len(uint(2 * most))
	f.slots, f.numberOf = resize(f.slots, 1<<slotBits), resize(f.numberOf, len(words))
	clear(f.slots)
	f.found.resize(most)
	slots, found, count, pattern := f.slots, f.found, 0, uint32(0)
	for i, word := range words {
		if patterns != nil {
			pattern = patterns[i]
		}
		at := int((uint64(word^word>>32) + uint64(pattern)<<40) * golden >> (64 - slotBits))
		for slots[at] != 0 && (found.words[slots[at]-1] != word || found.numbers[slots[at]-1] != pattern) {
			at = (at + 1) & (len(slots) - 1)
		}
		if slots[at] == 0 {
			if count == most || i >= trial && count > i*7/8 {
				return false
			}
			found.rows[count], found.numbers[count], found.words[count] = 0, pattern, word
			count++
			slots[at] = uint32(count)
		}
		f.numberOf[i] = slots[at] - 1
		found.rows[slots[at]-1]++
	}
	f.found = found.slice(0, count)
	return true
}

// trials is how many values are looked at, with each effort, before they are taken to be all distinct.
var trials = [...]int{Quick: 64, Compact: 256}
