package columnar

import (
	"edgelog/internal/storage/block"
)

// An Outline is the structure of a column, in three levels:
//
//   - A cell is one occurrence of the column's path in a record. A row may have none, or several.
//   - A value is what a cell holds. Neighbouring cells that are equal may share one.
//   - A pattern is what values have in common: their type, and their text apart from numbers and ids.
//
// Each is numbered from 0. There are usually few patterns, so decide what you can for each of those.
type Outline struct{ stored *block.Column }

// Name gives the column's name.
func (o Outline) Name() Name { return o.stored.Name }

// IsDense reports that every row has just one cell, so that a cell's number is its row's.
func (o Outline) IsDense() bool { return o.stored.Dense }

// Rows gives each cell's row. They are ascending.
func (o Outline) Rows() []uint32 { return o.stored.Rows }

// Values gives each cell's value. They are ascending.
func (o Outline) Values() []uint32 { return o.stored.Values }

// Cells returns the range of a row's cells.
func (o Outline) Cells(row uint32) (first, end int) { return o.stored.Cells(row) }

// PatternNumbers gives each value's pattern.
func (o Outline) PatternNumbers() []uint32 { return o.stored.PatternOf }

// Patterns counts the patterns.
func (o Outline) Patterns() int { return len(o.stored.Patterns) }

// Pattern returns a pattern by its number.
func (o Outline) Pattern(number int) Pattern { return Pattern{&o.stored.Patterns[number]} }

// PatternOf returns a value's pattern.
func (o Outline) PatternOf(value uint32) Pattern {
	return Pattern{&o.stored.Patterns[o.stored.PatternOf[value]]}
}

// Any reports whether some pattern passes a test.
func (o Outline) Any(test func(Pattern) bool) bool {
	for i := range o.Patterns() {
		if test(o.Pattern(i)) {
			return true
		}
	}
	return false
}

// All reports whether every pattern passes a test.
func (o Outline) All(test func(Pattern) bool) bool {
	return !o.Any(func(p Pattern) bool { return !test(p) })
}

// A Column is an Outline with its values.
type Column struct{ Outline }

// AppendText appends the text of a scalar value. A string has no quotes or escapes.
func (c Column) AppendText(dst []byte, value uint32) []byte { return c.stored.AppendText(dst, value) }

// Packed returns a value whose pattern IsPacked. That pattern's Scale says what number it stands for.
func (c Column) Packed(value uint32) int64 { return c.stored.Var(value, 0) }

// AllPacked is Packed for every value of a column that has just one pattern.
func (c Column) AllPacked() []int64 { return c.stored.Stream(&c.stored.Patterns[0], 0) }

// PackedPlaces is Packed for a loop over many values: each one's is at its place in packed.
func (c Column) PackedPlaces() (packed []int64, places []uint32) { return c.stored.FirstVars() }
