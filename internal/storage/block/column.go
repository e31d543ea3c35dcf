package block

import (
	"slices"
	"strconv"

	"edgelog/internal/storage/pattern"
)

// A Column is a decoded column. Each cell is in a row and has a value, which neighbours may share;
// each value has a pattern. Its slices are read-only, and valid until its Frame is reset.
type Column struct {
	Name      Name
	Rows      []uint32 // of each cell, ascending
	Values    []uint32 // of each cell, ascending
	PatternOf []uint32 // of each value
	Patterns  []Pattern
	Dense     bool // every row has one cell

	// These count from the start of the block, whichever rows the frame decodes.
	firstCells []uint32 // of each value; nil if that is the value's own number
	blockRows  []uint32 // of each of the block's cells, unless Dense

	streams streamReader
	loaded  bool
	varsAt  []uint32 // of each value
	vars    []int64
	blobs   []byte

	isListed bool
	entryOf  []uint32 // of each value
	list     *Column  // whose values are the entries

	cursor cursor
}

// A Pattern is one entry of a column's dictionary.
type Pattern struct {
	Text  pattern.Pattern
	Slots []pattern.Slot
	Count int // of the values that have it, if it has variables

	wanted   subset // of each of its streams
	firstVar int
	members  []member // of a shape, once it has been written out
	quoted   quotedValue
}

// Cells returns the range of a row's cells.
func (c *Column) Cells(row uint32) (first, end int) {
	if c.Dense {
		return int(row), int(row) + 1
	}
	first, _ = slices.BinarySearch(c.Rows, row)
	for end = first; end < len(c.Rows) && c.Rows[end] == row; {
		end++
	}
	return first, end
}

// The methods below need the variables, so get the column from Frame.Column, not Frame.Outline.

// Var returns one variable of a value.
func (c *Column) Var(value uint32, slot int) int64 {
	return c.vars[int(c.varsAt[value])+slot*c.Patterns[c.PatternOf[value]].Count]
}

// FirstVars returns all the variables, and where each value's first is among them.
func (c *Column) FirstVars() (vars []int64, places []uint32) { return c.vars, c.varsAt }

// Stream returns one variable of all the values that have a pattern, in order.
func (c *Column) Stream(p *Pattern, slot int) []int64 {
	return c.vars[p.firstVar+slot*p.Count:][:p.Count]
}

// Blobs returns the bytes that blob variables point into.
func (c *Column) Blobs() []byte { return c.blobs }

// AppendText appends the text of a scalar value.
func (c *Column) AppendText(dst []byte, value uint32) []byte {
	p := &c.Patterns[c.PatternOf[value]]
	if len(p.Slots) == 0 {
		return p.Text.Append(dst, nil, 0, nil)
	}
	return p.Text.Append(dst, c.vars[c.varsAt[value]:], p.Count, c.blobs)
}

// Number returns a value that is a number, as nearly as a float can.
func (c *Column) Number(value uint32) (float64, bool) {
	p := &c.Patterns[c.PatternOf[value]]
	if p.Text.Numeric() {
		return p.Slots[0].Float(c.vars[c.varsAt[value]]), true
	}
	if p.Text.Kind() != pattern.Number {
		return 0, false
	}
	var scratch [32]byte
	number, _ := strconv.ParseFloat(string(c.AppendText(scratch[:0], value)), 64) // too large is infinite
	return number, true
}
