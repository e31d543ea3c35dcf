// Package expr evaluates SQL expressions on columns, a batch of rows at a time.
package expr

import (
	"errors"
	"slices"
	"sync"

	"edgelog/internal/arena"
	"edgelog/internal/sql/value"
)

const (
	// MaxRows bounds a batch, so that its columns stay in the processor's cache.
	MaxRows = 2048
	// maxTextBytes bounds the text of a batch, which replace and || can multiply.
	maxTextBytes = 8 << 20
	// keptTextBytes is the most that an idle batch holds on to.
	keptTextBytes = 512 << 10
)

// ErrTooMuchText ends a query whose expressions would fill the memory.
var ErrTooMuchText = errors.New("the query makes too much text at once: shorten it with substr, or select fewer columns")

// A Vector is one column of a batch. Rows share values, so that a function runs once for each
// value rather than each row. Some values may belong to no row.
type Vector struct {
	Values []value.Value
	Of     []uint32 // for each row, its place in Values
}

// At gives a row's value.
func (v Vector) At(row int) value.Value { return v.Values[v.Of[row]] }

// Cut leaves a range of rows.
func (v Vector) Cut(first, end int) Vector { return Vector{v.Values, v.Of[first:end]} }

// A Batch is some rows, and the memory for all that is computed from them until Reset.
type Batch struct {
	Len     int
	Columns []Vector // by slot
	Buffer  []byte   // for building a text, which Keep then copies
	Err     error

	values  arena.Arena[value.Value]
	indexes arena.Arena[uint32]
	text    arena.Arena[byte]
}

var batches = sync.Pool{New: func() any { return new(Batch) }}

// NewBatch gives an empty batch, to be released.
func NewBatch(slots int) *Batch {
	b := batches.Get().(*Batch)
	b.Columns, b.Err = slices.Grow(b.Columns[:0], slots)[:slots], nil
	b.Reset()
	return b
}

// Release ends the use of the batch and of all its values.
func (b *Batch) Release() {
	clear(b.Columns)
	if b.text.Cap()+cap(b.Buffer) <= keptTextBytes {
		batches.Put(b)
	}
}

// Reset empties the batch.
func (b *Batch) Reset() {
	b.Len = 0
	b.values.Reset()
	b.indexes.Reset()
	b.text.Reset()
}

// Values lends n values, with any contents.
func (b *Batch) Values(n int) []value.Value { return b.values.Take(n) }

// Indexes lends n indexes, with any contents.
func (b *Batch) Indexes(n int) []uint32 { return b.indexes.Take(n) }

// Keep makes a value from a copy of text.
func (b *Batch) Keep(kind value.Kind, text []byte) value.Value {
	if !b.hasRoom(len(text)) {
		return value.Value{}
	}
	kept := b.text.Take(len(text))
	copy(kept, text)
	return value.OfBytes(kind, kept)
}

func (b *Batch) hasRoom(bytes int) bool {
	if b.text.Len()+bytes > maxTextBytes {
		b.Err = ErrTooMuchText
	}
	return b.Err == nil
}

var (
	zeros    [MaxRows]uint32
	counting = func() (indexes [MaxRows]uint32) {
		for i := range indexes {
			indexes[i] = uint32(i)
		}
		return indexes
	}()
)

// Zeros gives the places of some rows that all have the first value. They are read-only.
func Zeros(rows int) []uint32 { return zeros[:rows] }

// Flat makes a vector with a value for each row.
func Flat(values []value.Value) Vector { return Vector{values, counting[:len(values)]} }

// Same makes a vector whose rows all have one value.
func (b *Batch) Same(v value.Value, rows int) Vector {
	return Vector{append(b.Values(1)[:0], v), zeros[:rows]}
}

// Passing lists the rows in which a condition is true.
func (b *Batch) Passing(condition *Node) []uint32 {
	v, rows, count := condition.Eval(b), b.Indexes(b.Len), uint32(0)
	passes := b.Indexes(len(v.Values))
	for i, verdict := range v.Values {
		if passes[i] = 0; verdict.IsTrue() {
			passes[i] = 1
		}
	}
	for row, i := range v.Of {
		rows[count] = uint32(row)
		count += passes[i]
	}
	return rows[:count]
}

// Pick leaves the given rows. Only the columns in slots stay usable.
func (b *Batch) Pick(rows []uint32, slots []int) {
	for _, slot := range slots {
		from, of := b.Columns[slot].Of, b.Indexes(len(rows))
		for i, row := range rows {
			of[i] = from[row]
		}
		b.Columns[slot].Of = of
	}
	b.Len = len(rows)
}
