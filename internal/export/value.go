package export

import (
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"edgelog/internal/export/parquet"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pattern"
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
func kindOf(p *block.Pattern) kind {
	switch p.Text.Type() {
	case pattern.TextType:
		return text
	case pattern.NumberType:
		return number
	case pattern.BooleanType:
		return boolean
	case pattern.ArrayType:
		return nested
	case pattern.ObjectType:
		if p.Text.Kind() == pattern.Object && len(p.Text.Members()) == 0 {
			return nested
		}
	}
	return none
}

// fieldOf names the field of a stored column, unless that is the record itself or lies in an array.
func fieldOf(name block.Name) (field string, ok bool) {
	field, ok = strings.CutPrefix(string(name.Path()), ".")
	return field, ok && !name.Path().InArray()
}

// cellsOf yields the cells of some rows, each with its row's place among those.
func cellsOf(c *block.Column, rows []uint32) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		if c.Dense {
			for i, row := range rows {
				if !yield(i, int(row)) {
					return
				}
			}
			return
		}
		cell, _ := slices.BinarySearch(c.Rows, rows[0])
		for i := 0; cell < len(c.Rows) && c.Rows[cell] <= rows[len(rows)-1]; cell++ {
			if i+1 < len(rows) && rows[i+1] == c.Rows[cell] {
				i++
			} else if rows[i] < c.Rows[cell] {
				skipped, _ := slices.BinarySearch(rows[i:], c.Rows[cell])
				i += skipped
			}
			if rows[i] == c.Rows[cell] && !yield(i, cell) {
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
func (r *valueReader) text(c *block.Column, value uint32) []byte {
	if r.buffer = c.AppendText(r.buffer[:0], value); utf8.Valid(r.buffer) {
		return r.buffer
	}
	return []byte(string([]rune(string(r.buffer))))
}

// integer reads a number that is spelled as one and fits 64 bits.
func (r *valueReader) integer(c *block.Column, value uint32) (int64, bool) {
	p := &c.Patterns[c.PatternOf[value]]
	if p.Text.Numeric() {
		return c.Var(value, 0), p.Slots[0].Integer()
	}
	n, err := strconv.ParseInt(string(r.text(c, value)), 10, 64)
	return n, err == nil && p.Text.Kind() == pattern.Number
}

// float gives the nearest to a number, and whether that holds all its digits.
func (r *valueReader) float(c *block.Column, value uint32) (nearest float64, exact bool) {
	if p := &c.Patterns[c.PatternOf[value]]; p.Text.Numeric() {
		digits := c.Var(value, 0)
		if size := max(digits, -digits); size <= maxExactInteger || size < 1e17 && !p.Slots[0].Integer() {
			return p.Slots[0].Float(digits), true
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
func (r *valueReader) narrowKind(c *block.Column, value uint32) kind {
	k := kindOf(&c.Patterns[c.PatternOf[value]])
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
