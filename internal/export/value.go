package export

import (
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"edgelog/internal/export/parquet"
	"edgelog/internal/storage/columnar"
)

// A kind is the type of a field's column.
type kind string

const (
	text    kind = "text"
	number  kind = "number"
	integer kind = "integer"
	boolean kind = "boolean"
	nested  kind = "json" // an array or an empty object, as text

	// These have no columns.
	none         kind = "" // null, or an object, whose members are fields of their own
	smallInteger kind = "small integer"
)

var (
	kinds = [...]kind{text, number, integer, boolean, nested}
	types = [len(kinds)]parquet.Type{parquet.Text, parquet.Float, parquet.Int, parquet.Bool, parquet.Text}
)

func (k kind) index() int  { return slices.Index(kinds[:], k) }
func (k kind) valid() bool { return k.index() >= 0 }

// kindOf calls every number a number.
func kindOf(p columnar.Pattern) kind {
	switch p.Type() {
	case columnar.Text:
		return text
	case columnar.Number:
		return number
	case columnar.Boolean:
		return boolean
	case columnar.Array:
		return nested
	case columnar.Object:
		if p.IsEmptyObject() {
			return nested
		}
	}
	return none
}

// fieldOf names the field of a stored column, unless that is the record itself or lies in an array.
func fieldOf(name columnar.Name) (field string, ok bool) {
	field, ok = strings.CutPrefix(string(name.Path()), ".")
	return field, ok && !name.Path().InArray()
}

// cellsOf yields the cells of some rows, each with its row's place among those.
func cellsOf(c columnar.Column, rows []uint32) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		if c.IsDense() {
			for i, row := range rows {
				if !yield(i, int(row)) {
					return
				}
			}
			return
		}
		cell, _ := slices.BinarySearch(c.Rows(), rows[0])
		for i := 0; cell < len(c.Rows()) && c.Rows()[cell] <= rows[len(rows)-1]; cell++ {
			if i+1 < len(rows) && rows[i+1] == c.Rows()[cell] {
				i++
			} else if rows[i] < c.Rows()[cell] {
				skipped, _ := slices.BinarySearch(rows[i:], c.Rows()[cell])
				i += skipped
			}
			if rows[i] == c.Rows()[cell] && !yield(i, cell) {
				return
			}
		}
	}
}

const (
	maxExactInteger = 1 << 53
	floatDigits     = 17 // no program prints more of a float
)

// A valueReader decodes stored values. What it returns lasts until its next call.
type valueReader struct{ buffer []byte }

// text replaces bytes that are not UTF-8, which readers refuse.
func (r *valueReader) text(c columnar.Column, value uint32) []byte {
	if r.buffer = c.AppendText(r.buffer[:0], value); utf8.Valid(r.buffer) {
		return r.buffer
	}
	return []byte(string([]rune(string(r.buffer))))
}

// integer reads a number that is spelled as one and fits 64 bits.
func (r *valueReader) integer(c columnar.Column, value uint32) (int64, bool) {
	p := c.PatternOf(value)
	if p.IsPacked() {
		return p.Scale().Integer(c.Packed(value))
	}
	n, err := strconv.ParseInt(string(r.text(c, value)), 10, 64)
	return n, err == nil && p.Type() == columnar.Number
}

// float gives the nearest to a number, and whether that holds all its digits.
func (r *valueReader) float(c columnar.Column, value uint32) (nearest float64, exact bool) {
	if p := c.PatternOf(value); p.IsPacked() {
		digits := c.Packed(value)
		if size := max(digits, -digits); size <= maxExactInteger || size < 1e17 && !p.Scale().IsInteger() {
			return p.Scale().Float(digits), true
		}
	}
	spelled := string(r.text(c, value))
	nearest, err := strconv.ParseFloat(spelled, 64)
	if !strings.ContainsAny(spelled, ".eE") {
		return nearest, math.Abs(nearest) < maxExactInteger
	}
	mantissa, _, _ := strings.Cut(strings.ToLower(spelled), "e")
	digits := strings.Trim(strings.Replace(mantissa, ".", "", 1), "-0")
	return nearest, err == nil && len(digits) <= floatDigits && (digits == "" || math.Abs(nearest) >= 0x1p-1022)
}

// narrowKind tells whole numbers from others.
func (r *valueReader) narrowKind(c columnar.Column, value uint32) kind {
	k := kindOf(c.PatternOf(value))
	if k != number {
		return k
	}
	switch n, ok := r.integer(c, value); {
	case !ok:
		return number
	case n < -maxExactInteger || n > maxExactInteger:
		return integer
	}
	return smallInteger
}
