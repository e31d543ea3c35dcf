package block

import (
	"slices"
	"strings"

	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/pattern"
)

// A Table collects records, in columns, until they are encoded.
type Table struct {
	times   []int64
	columns []*Builder

	shape, stretches pattern.Pattern // for AddShuffledTemplate

	estimate int // of the block's size
	blocks   int // that were encoded
}

// EndRow finishes the record whose values were just added.
func (t *Table) EndRow(time int64) { t.times = append(t.times, time) }

// Rows counts the finished records.
func (t *Table) Rows() int { return len(t.times) }

// Full reports that the table must be encoded before it takes another record.
func (t *Table) Full() bool { return len(t.times) == MaxRows || t.estimate >= fullEstimate }

// AddScalar adds a value of the current record to a column. It is faster if text has spare capacity.
func (t *Table) AddScalar(column *Builder, kind pattern.Kind, text []byte) {
	number, word := column.scalar(kind, text)
	t.estimate += estimatePerByte * len(text)
	t.add(column, number, word)
}

// AddArray adds an array. Its elements follow, in the column of its path's Element.
func (t *Table) AddArray(column *Builder, elements int) {
	t.add(column, column.intern(pattern.ArrayPattern), int64(elements))
}

// AddShape adds an object or a text line. Its members follow, in the columns that the shape names.
func (t *Table) AddShape(column *Builder, shape pattern.Pattern) {
	t.estimate += len(shape)
	t.add(column, column.intern(shape), 0)
}

// A KnownShape is an object's shape, for objects that mostly have the same one. The zero value has none.
type KnownShape struct {
	Pattern pattern.Pattern

	column *Builder // in which it has its number, or nil
	block  int      // of the table
	number uint32
}

// Changed must be called after each change of Pattern.
func (s *KnownShape) Changed() { s.column = nil }

// AddKnownShape is AddShape that looks the shape up only once in each block.
func (t *Table) AddKnownShape(column *Builder, shape *KnownShape) {
	if shape.column != column || shape.block != t.blocks {
		shape.column, shape.block, shape.number = column, t.blocks, column.intern(shape.Pattern)
	}
	t.estimate += len(shape.Pattern)
	t.add(column, shape.number, 0)
}

// AppendMember adds a member to the shape of an object, which starts as its Kind alone.
func AppendMember(shape pattern.Pattern, role Role, key []byte) pattern.Pattern {
	return pack.AppendBytes(append(shape, byte(role)), key)
}

func (t *Table) add(column *Builder, number uint32, word int64) {
	if len(column.rows) == 0 {
		t.columns = append(t.columns, column)
	}
	t.estimate += estimatePerValue
	column.append(uint32(len(t.times)), number, word)
}

// Encode appends the table's records to dst as a block, and empties the table.
func (t *Table) Encode(dst []byte, e *Encoder, received int64) []byte {
	slices.SortFunc(t.columns, func(a, b *Builder) int { return strings.Compare(string(a.name), string(b.name)) })
	d := &e.draft
	e.begin(d, t.times)
	e.constantVector(d, Received, received)
	for _, column := range t.columns {
		e.column(d, column, column.cells, 0)
		column.reset(column.name)
	}
	dst = e.finish(dst, d)
	t.times, t.columns, t.estimate, t.blocks = t.times[:0], t.columns[:0], 0, t.blocks+1
	return dst
}
