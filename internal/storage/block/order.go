package block

import (
	"math"

	"edgelog/internal/storage/pattern"
)

// Some programs write an object's keys in a new order each time. As shapes, those would never
// repeat. So a Shuffled shape lists its members in a fixed order, and its variables number the order
// that they came in: for each, its place among those still to come, in a mixed radix.

// MaxShuffled bounds the members of a Shuffled shape.
const MaxShuffled = 64

// A Member is one of an object's, for AddShuffled.
type Member struct {
	Text []byte // as AppendMember spells it
	Hash uint32 // of Text
}

// AddShuffled is AddShape for an object of 2 to MaxShuffled members, whose order is likely to vary.
func (t *Table) AddShuffled(column *Builder, members []Member) {
	var keys [MaxShuffled]int64
	for i, m := range members {
		keys[i] = int64(m.Hash)*MaxShuffled + int64(i)
	}
	var fixed [MaxShuffled]uint8
	start, code, scale := len(column.Vars), int64(0), int64(1)
	for i, key := range keys[:len(members)] {
		earlier, later := countBelow(keys[:i], key), countBelow(keys[i+1:len(members)], key)
		fixed[earlier+later] = uint8(i)
		radix := int64(len(members) - i)
		if scale > maxOrderScale {
			column.Vars, code, scale = append(column.Vars, code), 0, 1
		}
		code, scale = code+later*scale, scale*radix
	}
	column.Vars = append(column.Vars, code)
	shape := append(t.shape[:0], byte(pattern.Shuffled), byte(len(column.Vars)-start))
	for _, i := range fixed[:len(members)] {
		shape = append(shape, members[i].Text...)
	}
	t.shape, t.estimate = shape, t.estimate+len(shape)
	number, word := column.value(shape, start)
	t.add(column, number, word)
}

// maxOrderScale leaves a variable room for one more place.
const maxOrderScale = math.MaxInt64 / MaxShuffled

func countBelow(keys []int64, key int64) (count int64) {
	for _, other := range keys {
		count -= (other - key) >> 63
	}
	return count
}

// unshuffle reorders the numbers of a Shuffled value's members, which count up from 0, as they came.
// It reports false if the value has too few variables.
func unshuffle(rest []uint8, c *Column, value uint32) bool {
	slots := len(c.Patterns[c.PatternOf[value]].Slots)
	var code uint64
	for slot, scale := 0, int64(math.MaxInt64); len(rest) > 0; rest = rest[1:] {
		if scale > maxOrderScale {
			if slot == slots {
				return false
			}
			code, scale, slot = uint64(c.Var(value, slot)), 1, slot+1
		}
		radix := uint64(len(rest))
		place := code % radix
		next := rest[place]
		copy(rest[1:], rest[:place])
		rest[0], code, scale = next, code/radix, scale*int64(radix)
	}
	return true
}
