package table

import (
	"math"
	"slices"

	"edgelog/internal/sql/value"
	"edgelog/internal/storage/columnar"
)

// A valueReader makes the values of some scalar cells of one stored column.
type valueReader struct {
	*cellReader
	stored  columnar.Column
	numbers []uint32 // of the stored values that are wanted, ascending, one for each row
	of      []uint32 // to be filled with the place of each in the vector's values
}

// read picks the quickest way.
func (r valueReader) read() {
	switch span := int(r.last()-r.first()) + 1; {
	case hasContainers(r.stored):
		r.oneByOne()
	case r.stored.Patterns() < len(r.numbers) && r.stored.All(columnar.Pattern.IsConstant):
		r.constants()
	case span < len(r.numbers)/4:
		r.runs()
	case r.column.kind != value.Null || span > 2*len(r.numbers) || !isNumeric(r.stored.Outline):
		r.oneByOne()
	case r.stored.Patterns() > 1:
		r.mixedNumbers()
	case !r.readings():
		r.plainNumbers()
	}
}

func (r valueReader) first() uint32 { return r.numbers[0] }
func (r valueReader) last() uint32  { return r.numbers[len(r.numbers)-1] }

// oneByOne decodes each stored value once, and each constant pattern once.
func (r valueReader) oneByOne() {
	ofPattern, patternOf := r.batch.Indexes(r.stored.Patterns()), r.stored.PatternNumbers()
	clear(ofPattern)
	for i, number := range r.numbers {
		known := &ofPattern[patternOf[number]]
		if *known == 0 || number != r.numbers[i-1] && !r.stored.PatternOf(number).IsConstant() {
			*known = r.add(r.decode(r.stored, number))
		}
		r.of[i] = *known
	}
}

// constants is for a column whose patterns are all constant, as those of levels are.
func (r valueReader) constants() {
	first, of := uint32(len(r.Values)), r.of[:len(r.numbers)]
	for i := range r.stored.Patterns() {
		p := r.stored.Pattern(i)
		r.batch.Buffer = p.AppendConstant(r.batch.Buffer[:0])
		r.add(r.convert(p, r.batch.Buffer))
	}
	patternOf := r.stored.PatternNumbers()
	for i, number := range r.numbers {
		of[i] = first + patternOf[number]
	}
}

// runs is for a column in long runs, as devices are.
func (r valueReader) runs() {
	values := r.makeRoom()
	for i := range values {
		values[i] = r.decode(r.stored, r.first()+uint32(i))
	}
}

// makeRoom adds a value for each stored one from the first to the last, and returns them to be filled.
func (r valueReader) makeRoom() []value.Value {
	start, count := len(r.Values), int(r.last()-r.first())+1
	r.Values = slices.Grow(r.Values, count)[:start+count]
	shift, of := uint32(start)-r.first(), r.of[:len(r.numbers)]
	for i, number := range r.numbers {
		of[i] = number + shift
	}
	return r.Values[start:]
}

// readings is for numbers of one pattern that lie in a narrow range, as a sensor's do. It makes one value
// for each number of the range, and reports false if those would not be far fewer than the rows.
func (r valueReader) readings() bool {
	scale, packed := r.stored.Pattern(0).Scale(), r.stored.AllPacked()
	least, most := int64(math.MaxInt64), int64(math.MinInt64)
	for _, n := range packed[r.first() : r.last()+1] {
		least, most = min(least, n), max(most, n)
	}
	if uint64(most-least) >= uint64(len(r.numbers)/4) {
		return false
	}
	shift, of := int64(len(r.Values))-least, r.of[:len(r.numbers)]
	for step := range most - least + 1 {
		r.add(numberOf(scale, least+step))
	}
	for i, number := range r.numbers {
		of[i] = uint32(packed[number] + shift)
	}
	return true
}

// plainNumbers is for numbers of one pattern, when the rows are close together.
func (r valueReader) plainNumbers() {
	values, scale, packed := r.makeRoom(), r.stored.Pattern(0).Scale(), r.stored.AllPacked()[r.first():r.last()+1]
	divisor, canDivide := scale.Divisor(packed)
	switch {
	case scale.IsInteger():
		for i, n := range packed {
			values[i] = value.Of(value.Int, n)
		}
	case canDivide:
		wholeIsInteger := scale.SpellsWholeAsInteger()
		for i, n := range packed {
			number := float64(n) / divisor
			kind, bits := value.Float, int64(math.Float64bits(number))
			if whole := int64(number); wholeIsInteger && float64(whole) == number {
				kind, bits = value.Int, whole
			}
			values[i] = value.Of(kind, bits)
		}
	default:
		for i, n := range packed {
			values[i] = numberOf(scale, n)
		}
	}
}

// mixedNumbers is plainNumbers for a column with several patterns, as when devices print with different precisions.
func (r valueReader) mixedNumbers() {
	var few [8]columnar.Scale
	scales := few[:0]
	for i := range r.stored.Patterns() {
		scales = append(scales, r.stored.Pattern(i).Scale())
	}
	values := r.makeRoom()
	packed, places := r.stored.PackedPlaces()
	places = places[r.first():][:len(values)]
	for i, pattern := range r.stored.PatternNumbers()[r.first():][:len(values)] {
		values[i] = numberOf(scales[pattern], packed[places[i]])
	}
}
