package table

import (
	"iter"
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

// scalars reads a column's cells for the rows that have no value yet. It takes the first cell of a row that has several.
func (r *cellReader) scalars(stored columnar.Column) {
	if stored.IsDense() && len(r.Values) == 1 { // no row has a value
		valueReader{r, stored, r.numbersOfAll(stored), r.Of}.read()
		return
	}
	lacking, numbers := r.batch.Indexes(len(r.rows))[:0], r.batch.Indexes(len(r.rows))[:0]
	cellRows, values := stored.Rows(), stored.Values()
	cell, _ := slices.BinarySearch(cellRows, r.rows[0])
	for i, row := range r.rows {
		for cell < len(cellRows) && cellRows[cell] < row {
			cell++
		}
		if cell < len(cellRows) && cellRows[cell] == row && r.Of[i] == 0 {
			lacking, numbers = append(lacking, uint32(i)), append(numbers, values[cell])
		}
	}
	if len(lacking) == 0 {
		return
	}
	of := r.batch.Indexes(len(lacking))
	valueReader{r, stored, numbers, of}.read()
	for n, i := range lacking {
		r.Of[i] = of[n]
	}
}

// numbersOfAll gives each row's stored value in a dense column.
func (r *cellReader) numbersOfAll(stored columnar.Column) []uint32 {
	first, last, all := r.rows[0], r.rows[len(r.rows)-1], stored.Values()
	if int(last-first) == len(r.rows)-1 {
		return all[first : last+1]
	}
	numbers := r.batch.Indexes(len(r.rows))
	for i, row := range r.rows {
		numbers[i] = all[row]
	}
	return numbers
}

func numberOf(scale columnar.Scale, packed int64) value.Value {
	if n, ok := scale.Integer(packed); ok {
		return value.Of(value.Int, n)
	}
	return value.OfFloat(scale.Float(packed))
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
