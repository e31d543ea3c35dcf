package table

import (
	"iter"
	"math"
	"slices"

	"edgelog/internal/sql/expr"
	"edgelog/internal/sql/value"
	"edgelog/internal/storage/columnar"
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

// scalars decodes each stored value once, and each constant pattern once. It passes over
// the rows that have a value, and takes the first cell of a row that has several.
func (r *cellReader) scalars(stored columnar.Column) {
	ofPattern, rows, of := r.batch.Indexes(stored.Patterns()), r.rows, r.Of
	clear(ofPattern)
	cellRows, values, patternOf, isDense := stored.Rows(), stored.Values(), stored.PatternNumbers(), stored.IsDense()
	cell, _ := slices.BinarySearch(cellRows, rows[0])
	last, at := ^uint32(0), uint32(0)
	for i, row := range rows {
		if of[i] != 0 {
			continue
		}
		if isDense {
			cell = int(row)
		} else {
			for cell < len(cellRows) && cellRows[cell] < row {
				cell++
			}
			if cell == len(cellRows) || cellRows[cell] != row {
				continue
			}
		}
		if number := values[cell]; number != last {
			last = number
			switch {
			case !stored.PatternOf(number).IsConstant():
				at = r.add(r.decode(stored, number))
			default:
				known := &ofPattern[patternOf[number]]
				if *known == 0 {
					*known = r.add(r.decode(stored, number))
				}
				at = *known
			}
		}
		of[i] = at
	}
}

// constants is scalars for a column that every row has and whose patterns are all constant, as those of levels are.
func (r *cellReader) constants(stored columnar.Column) {
	first, of := uint32(len(r.Values)), r.Of[:len(r.rows)]
	for i := range stored.Patterns() {
		p := stored.Pattern(i)
		r.batch.Buffer = p.AppendConstant(r.batch.Buffer[:0])
		r.add(r.convert(p, r.batch.Buffer))
	}
	patternOf, values := stored.PatternNumbers(), stored.Values()
	for i, row := range r.rows {
		of[i] = first + patternOf[values[row]]
	}
}

// span counts a dense column's values from the first row to the last.
func (r *cellReader) span(stored columnar.Column) int {
	return int(stored.Values()[r.rows[len(r.rows)-1]]-stored.Values()[r.rows[0]]) + 1
}

// runs is scalars for a column that every row has, in long runs, as devices are.
func (r *cellReader) runs(stored columnar.Column) {
	first, last := stored.Values()[r.rows[0]], stored.Values()[r.rows[len(r.rows)-1]]
	shift := uint32(len(r.Values)) - first
	for number := first; number <= last; number++ {
		r.add(r.decode(stored, number))
	}
	r.share(stored, shift)
}

// share gives each row the value at its stored value's number plus shift.
func (r *cellReader) share(stored columnar.Column, shift uint32) {
	numbers, of := stored.Values(), r.Of[:len(r.rows)]
	for i, row := range r.rows {
		of[i] = numbers[row] + shift
	}
}

// readings is a faster way than numbers when they lie in a narrow range, as a sensor's do. It makes one value
// for each number of the range, and reports false if those would not be far fewer than the rows.
func (r *cellReader) readings(stored columnar.Column) bool {
	if stored.Patterns() > 1 {
		return false
	}
	p, numbers := stored.Pattern(0), stored.Values()
	packed := stored.AllPacked()
	least, most := int64(math.MaxInt64), int64(math.MinInt64)
	for _, n := range packed[numbers[r.rows[0]] : numbers[r.rows[len(r.rows)-1]]+1] {
		least, most = min(least, n), max(most, n)
	}
	if uint64(most-least) >= uint64(len(r.rows)/4) {
		return false
	}
	shift, of := int64(len(r.Values))-least, r.Of[:len(r.rows)]
	for step := range most - least + 1 {
		r.add(numberOf(p.Scale(), least+step))
	}
	for i, row := range r.rows {
		of[i] = uint32(packed[numbers[row]] + shift)
	}
	return true
}

// numbers is scalars for a column of plain numbers that every row has, when the rows are close together.
func (r *cellReader) numbers(stored columnar.Column) {
	first, end, start := stored.Values()[r.rows[0]], stored.Values()[r.rows[len(r.rows)-1]]+1, len(r.Values)
	r.Values = slices.Grow(r.Values, int(end-first))[:start+int(end-first)]
	switch values, p := r.Values[start:], stored.Pattern(0); {
	case stored.Patterns() > 1:
		for number := first; number < end; number++ {
			values[number-first] = numberOf(stored.PatternOf(number).Scale(), stored.Packed(number))
		}
	case p.Scale().IsInteger():
		for i, n := range stored.AllPacked()[first:end] {
			values[i] = value.Of(value.Int, n)
		}
	default:
		scale, packed := p.Scale(), stored.AllPacked()[first:end]
		if divisor, ok := scale.Divisor(packed); ok {
			for i, n := range packed {
				values[i] = value.Of(value.Float, int64(math.Float64bits(float64(n)/divisor)))
			}
			break
		}
		for i, n := range packed {
			values[i] = value.OfFloat(scale.Float(n))
		}
	}
	r.share(stored, uint32(start)-first)
}

func numberOf(scale columnar.Scale, n int64) value.Value {
	if scale.IsInteger() {
		return value.Of(value.Int, n)
	}
	return value.OfFloat(scale.Float(n))
}

func (r *cellReader) decode(stored columnar.Column, number uint32) value.Value {
	p := stored.PatternOf(number)
	if r.column.kind == value.Null && p.IsPacked() {
		return numberOf(p.Scale(), stored.Packed(number))
	}
	r.batch.Buffer = stored.AppendText(r.batch.Buffer[:0], number)
	return r.convert(p, r.batch.Buffer)
}

func (r *cellReader) convert(p columnar.Pattern, text []byte) value.Value {
	switch {
	case r.column.kind == value.Level:
		return value.Of(value.Level, int64(columnar.LevelOf(text)))
	case p.IsText() || r.column.kind == value.Text:
		return r.batch.Keep(value.Text, text)
	case p.Type() == columnar.Number:
		return value.ParseNumber(r.batch.Keep(value.Text, text).Text())
	case text[0] == '[': // too long to have been taken apart
		return r.batch.Keep(value.JSON, text)
	case string(text) == "null":
		return value.Value{}
	}
	return value.OfBool(string(text) == "true")
}

// unread yields the rows that have cells and no value yet: each one's place in the batch, and its cells' stored values.
func (r *cellReader) unread(stored columnar.Column) iter.Seq2[int, []uint32] {
	return func(yield func(int, []uint32) bool) {
		for i, row := range r.rows {
			if first, end := stored.Cells(row); first < end && r.Of[i] == 0 && !yield(i, stored.Values()[first:end]) {
				return
			}
		}
	}
}

// elements gives an array of each row's cells, for a path that goes through an array.
func (r *cellReader) elements(stored columnar.Column) {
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
func (r *cellReader) containers(block *columnar.Block, stored columnar.Column) {
	path := stored.Name().Path().Field()
	isContainer := func(number uint32) bool { return !stored.PatternOf(number).IsScalar() }
	for i, numbers := range r.unread(stored) {
		if !slices.ContainsFunc(numbers, isContainer) {
			continue
		}
		var v value.Value
		if r.batch.Buffer = block.AppendRaw(r.batch.Buffer[:0], r.rows[i]); len(r.batch.Buffer) > 0 {
			v = value.OfBytes(value.JSON, r.batch.Buffer).At(path)
		}
		if v.Kind.HasText() {
			v = r.batch.Keep(v.Kind, v.Bytes())
		}
		r.Of[i] = r.add(v)
	}
}
