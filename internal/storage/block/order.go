package block

import (
	"bytes"
	"math"
	"math/bits"
	"slices"

	"edgelog/internal/storage/pattern"
)

// Some programs write an object's keys in a new order each time. As shapes, those would never
// repeat. So a Shuffled shape lists its members in a fixed order, and its variables number the order
// that they came in: for each, its place among those still to come, in a mixed radix.

// MaxShuffled bounds the members of a Shuffled shape.
const MaxShuffled = 64

// A Member is one of an object's, for AddShuffled.
type Member struct {
	Text   []byte   // as AppendMember spells it
	Column *Builder // of its values
	place  uint8    // in the MemberSet that has it
}

// A MemberSet has the members that the objects of one column have had, so that they need no sorting. The zero value is ready.
type MemberSet struct {
	members []*Member // in order of text
	shape   pattern.Pattern
	inShape uint64 // a bit for each of the members

	sharesColumns bool // some members have the same
}

func (s *MemberSet) has(m *Member) bool {
	return int(m.place) < len(s.members) && s.members[m.place] == m
}

// admit adds the members that it lacks. If they would be too many, it forgets the others.
func (s *MemberSet) admit(members []*Member) {
	for _, m := range members {
		if !s.has(m) {
			s.members = append(s.members, m)
		}
	}
	if len(s.members) > MaxShuffled {
		s.members = append(s.members[:0], members...)
	}
	slices.SortFunc(s.members, func(a, b *Member) int { return bytes.Compare(a.Text, b.Text) })
	s.members, s.inShape = slices.Compact(s.members), 0
	for place, m := range s.members {
		m.place = uint8(place)
		s.sharesColumns = s.sharesColumns || slices.ContainsFunc(s.members[:place], func(other *Member) bool { return other.Column == m.Column })
	}
}

// AppendFixedOrder appends the number of each member that AddShuffled was just given, in an order that is the same for all
// objects. Adding their values in that order is faster, since the processor then foresees the branches. It
// appends nothing if they must be added as they came.
func (s *MemberSet) AppendFixedOrder(dst []uint8, members []*Member) []uint8 {
	if s.sharesColumns {
		return dst
	}
	var at [MaxShuffled]uint8
	for i, m := range members {
		at[m.place%MaxShuffled] = uint8(i)
	}
	for rest := s.inShape; rest != 0; rest &= rest - 1 {
		dst = append(dst, at[bits.TrailingZeros64(rest)%MaxShuffled])
	}
	return dst
}

// AddShuffled is AddShape for an object of 2 to MaxShuffled members, whose order is likely to vary.
// It reports false, and adds nothing, if a member comes twice.
func (t *Table) AddShuffled(column *Builder, set *MemberSet, members []*Member) bool {
	for _, m := range members {
		if !set.has(m) {
			set.admit(members)
			break
		}
	}
	var places [MaxShuffled]uint8
	var present uint64
	for i, m := range members {
		places[i], present = m.place, present|1<<(m.place%MaxShuffled)
	}
	if bits.OnesCount64(present) < len(members) {
		return false
	}
	start := len(column.Vars)
	column.Vars = appendOrder(column.Vars, places[:len(members)], present)
	if present != set.inShape {
		set.shape, set.inShape = append(set.shape[:0], byte(pattern.Shuffled), byte(len(column.Vars)-start)), present
		for rest := present; rest != 0; rest &= rest - 1 {
			set.shape = append(set.shape, set.members[bits.TrailingZeros64(rest)].Text...)
		}
	}
	t.addOrdered(column, set.shape, start)
	return true
}

// addOrdered adds a shape whose variables end the column's, from start on.
func (t *Table) addOrdered(column *Builder, shape pattern.Pattern, start int) {
	t.estimate += len(shape)
	number, word := column.value(shape, start)
	t.add(column, number, word)
}

// appendOrder appends the variables for members that came with these places. Each place has its bit in toCome.
func appendOrder(vars []int64, places []uint8, toCome uint64) []int64 {
	code, scale := int64(0), int64(1)
	for i, place := range places {
		if scale > maxOrderScale {
			vars, code, scale = append(vars, code), 0, 1
		}
		bit := uint64(1) << (place % MaxShuffled)
		code, scale = code+int64(bits.OnesCount64(toCome&(bit-1)))*scale, scale*int64(len(places)-i)
		toCome &^= bit
	}
	return append(vars, code)
}

// maxOrderScale leaves a variable room for one more place.
const maxOrderScale = math.MaxInt64 / MaxShuffled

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
