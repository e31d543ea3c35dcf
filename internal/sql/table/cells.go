package table

import (
	"iter"
	"math"
	"slices"

	"edgelog/internal/sql/expr"
	"edgelog/internal/sql/value"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pattern"
)

// A cellReader fills a vector from the stored columns that one name stands for. Its first value is NULL.
type cellReader struct {
	expr.Vector
	column *column
	batch  *expr.Batch
	rows   []uint32
}

func (r *cellReader) add(v value.Value) uint32 {
	r.Values = append(r.Values, v)
	return uint32(len(r.Values) - 1)
}

// scalars decodes each stored value once, and each pattern with no variables once. It passes over
// the rows that have a value, and takes the first cell of a row that has several.
func (r *cellReader) scalars(stored *block.Column) {
	ofPattern, rows, of := r.batch.Indexes(len(stored.Patterns)), r.rows, r.Of
	clear(ofPattern)
	cell, _ := slices.BinarySearch(stored.Rows, rows[0])
	last, at := ^uint32(0), uint32(0)
	for i, row := range rows {
		if of[i] != 0 {
			continue
		}
		if stored.Dense {
			cell = int(row)
		} else {
			for cell < len(stored.Rows) && stored.Rows[cell] < row {
				cell++
			}
			if cell == len(stored.Rows) || stored.Rows[cell] != row {
				continue
			}
		}
		if number := stored.Values[cell]; number != last {
			last = number
			switch p := &stored.Patterns[stored.PatternOf[number]]; {
			case len(p.Slots) > 0:
				at = r.add(r.decode(stored, number))
			default:
				known := &ofPattern[stored.PatternOf[number]]
				if *known == 0 {
					*known = r.add(r.decode(stored, number))
				}
				at = *known
			}
		}
		of[i] = at
	}
}

// constants is scalars for a column that every row has and that is all in its patterns, as levels are.
func (r *cellReader) constants(stored *block.Column) {
	first, of := uint32(len(r.Values)), r.Of[:len(r.rows)]
	for i := range stored.Patterns {
		p := stored.Patterns[i].Text
		r.batch.Buffer = p.Append(r.batch.Buffer[:0], nil, 0, nil)
		r.add(r.convert(p.Kind(), r.batch.Buffer))
	}
	patternOf, values := stored.PatternOf, stored.Values
	for i, row := range r.rows {
		of[i] = first + patternOf[values[row]]
	}
}

// span counts a dense column's values from the first row to the last.
func (r *cellReader) span(stored *block.Column) int {
	return int(stored.Values[r.rows[len(r.rows)-1]]-stored.Values[r.rows[0]]) + 1
}

// runs is scalars for a column that every row has, in long runs, as devices are.
func (r *cellReader) runs(stored *block.Column) {
	first, last := stored.Values[r.rows[0]], stored.Values[r.rows[len(r.rows)-1]]
	shift := uint32(len(r.Values)) - first
	for number := first; number <= last; number++ {
		r.add(r.decode(stored, number))
	}
	r.share(stored, shift)
}

// share gives each row the value at its stored value's number plus shift.
func (r *cellReader) share(stored *block.Column, shift uint32) {
	numbers, of := stored.Values, r.Of[:len(r.rows)]
	for i, row := range r.rows {
		of[i] = numbers[row] + shift
	}
}

// readings is numbers for variables in a narrow range, as a sensor's are. It gives each number of the range
// one value, and reports false if those would not be far fewer than the rows.
func (r *cellReader) readings(stored *block.Column) bool {
	if len(stored.Patterns) > 1 {
		return false
	}
	p, numbers := &stored.Patterns[0], stored.Values
	variables := stored.Stream(p, 0)
	least, most := int64(math.MaxInt64), int64(math.MinInt64)
	for _, variable := range variables[numbers[r.rows[0]] : numbers[r.rows[len(r.rows)-1]]+1] {
		least, most = min(least, variable), max(most, variable)
	}
	if uint64(most-least) >= uint64(len(r.rows)/4) {
		return false
	}
	shift, of := int64(len(r.Values))-least, r.Of[:len(r.rows)]
	for step := range most - least + 1 {
		r.add(numberOf(p.Slots[0], least+step))
	}
	for i, row := range r.rows {
		of[i] = uint32(variables[numbers[row]] + shift)
	}
	return true
}

// numbers is scalars for a column of plain numbers that every row has, when the rows are close together.
func (r *cellReader) numbers(stored *block.Column) {
	first, end, start := stored.Values[r.rows[0]], stored.Values[r.rows[len(r.rows)-1]]+1, len(r.Values)
	r.Values = slices.Grow(r.Values, int(end-first))[:start+int(end-first)]
	switch values, p := r.Values[start:], &stored.Patterns[0]; {
	case len(stored.Patterns) > 1:
		for number := first; number < end; number++ {
			values[number-first] = numberOf(stored.Patterns[stored.PatternOf[number]].Slots[0], stored.Var(number, 0))
		}
	case p.Slots[0].Integer():
		for i, variable := range stored.Stream(p, 0)[first:end] {
			values[i] = value.Of(value.Int, variable)
		}
	default:
		slot, variables := p.Slots[0], stored.Stream(p, 0)[first:end]
		if divisor, ok := slot.Divisor(variables); ok {
			for i, variable := range variables {
				values[i] = value.Of(value.Float, int64(math.Float64bits(float64(variable)/divisor)))
			}
			break
		}
		for i, variable := range variables {
			values[i] = value.OfFloat(slot.Float(variable))
		}
	}
	r.share(stored, uint32(start)-first)
}

func numberOf(slot pattern.Slot, variable int64) value.Value {
	if slot.Integer() {
		return value.Of(value.Int, variable)
	}
	return value.OfFloat(slot.Float(variable))
}

func (r *cellReader) decode(stored *block.Column, number uint32) value.Value {
	p := &stored.Patterns[stored.PatternOf[number]]
	if r.column.kind == value.Null && p.Text.Numeric() {
		return numberOf(p.Slots[0], stored.Var(number, 0))
	}
	r.batch.Buffer = stored.AppendText(r.batch.Buffer[:0], number)
	return r.convert(p.Text.Kind(), r.batch.Buffer)
}

func (r *cellReader) convert(kind pattern.Kind, text []byte) value.Value {
	switch {
	case r.column.kind == value.Level:
		return value.Of(value.Level, int64(block.LevelOf(text)))
	case kind == pattern.String || r.column.kind == value.Text:
		return r.batch.Keep(value.Text, text)
	case kind == pattern.Number:
		return value.ParseNumber(r.batch.Keep(value.Text, text).Text())
	case text[0] == '[': // too long to have been taken apart
		return r.batch.Keep(value.JSON, text)
	case string(text) == "null":
		return value.Value{}
	}
	return value.OfBool(string(text) == "true")
}

// unread yields the rows that have cells and no value yet: each one's place in the batch, and its cells' stored values.
func (r *cellReader) unread(stored *block.Column) iter.Seq2[int, []uint32] {
	return func(yield func(int, []uint32) bool) {
		for i, row := range r.rows {
			if first, end := stored.Cells(row); first < end && r.Of[i] == 0 && !yield(i, stored.Values[first:end]) {
				return
			}
		}
	}
}

// elements gives an array of each row's cells, for a path that goes through an array.
func (r *cellReader) elements(stored *block.Column) {
	var array []byte
	for i, numbers := range r.unread(stored) {
		array = array[:0]
		for _, number := range numbers {
			array = r.decode(stored, number).AppendJSON(value.AppendSeparator(array), nil)
		}
		r.Of[i] = r.add(r.batch.Keep(value.JSON, append(array, ']')))
	}
}

// containers reads the rows that have an object or an array. It looks in the whole record, since their
// contents are in other columns.
func (r *cellReader) containers(f *block.Frame, stored *block.Column) {
	path := stored.Name.Path().Field()
	isContainer := func(number uint32) bool { return !stored.Patterns[stored.PatternOf[number]].Text.Kind().Scalar() }
	for i, numbers := range r.unread(stored) {
		if !slices.ContainsFunc(numbers, isContainer) {
			continue
		}
		var v value.Value
		if r.batch.Buffer = f.AppendRaw(r.batch.Buffer[:0], r.rows[i]); len(r.batch.Buffer) > 0 {
			v = value.OfBytes(value.JSON, r.batch.Buffer).At(path)
		}
		if v.Kind.HasText() {
			v = r.batch.Keep(v.Kind, v.Bytes())
		}
		r.Of[i] = r.add(v)
	}
}
