// Package columnar is how code above the storage layer reads records in bulk. It shows a block as named
// columns of values, and hides how those are encoded, so that the codec can change on its own.
//
// Its types are concrete and thin, and hand out whole slices, so a loop over rows pays for no interface.
package columnar

import (
	"edgelog/internal/storage/block"
	"edgelog/store/record"
)

// A Block is some thousands of records, whose columns are decoded on first use. After a failure it gives
// empty columns and vectors of zeros, so check Err before trusting anything that came from it.
// All that it returns is read-only, and valid only during the call that it was passed to.
type Block block.Frame

// Of shows a decoder's block. It is for the storage layer.
func Of(f *block.Frame) *Block { return (*Block)(f) }

func (b *Block) frame() *block.Frame  { return (*block.Frame)(b) }
func (b *Block) header() *block.Block { return b.frame().Block() }

// Err returns the first failure to decode.
func (b *Block) Err() error { return b.frame().Err() }

// Rows counts the records.
func (b *Block) Rows() int { return b.header().Rows() }

// TextBytes estimates the size of all the records as they were sent.
func (b *Block) TextBytes() int { return b.header().Text }

// WrittenBytes is TextBytes for sizing buffers, and so errs on the large side.
func (b *Block) WrittenBytes() int { return b.header().WrittenBytes() }

// StoredBytes is the size of the block as stored.
func (b *Block) StoredBytes() int64 { return b.header().Length() }

// Gateway names where the block came from, if it is one of several gateways'.
func (b *Block) Gateway() string { return b.frame().Gateway() }

// Origin numbers the object that the block came from, among those of several gateways.
func (b *Block) Origin() uint64 { return b.header().Origin() }

// Columns counts the columns, vectors included. They are numbered in order of name.
func (b *Block) Columns() int { return b.header().Columns() }

// Name gives a column's name.
func (b *Block) Name(column int) Name { return b.header().Name(column) }

// Find returns the number of the named column, or -1.
func (b *Block) Find(name Name) int { return b.header().Find(name) }

// WithRole returns the range of the columns that have a role.
func (b *Block) WithRole(role Role) (first, end int) { return b.header().WithRole(role) }

// Column decodes a column that is no vector.
func (b *Block) Column(column int) Column { return Column{Outline{b.frame().Column(column)}} }

// Outline decodes only which rows have what kind of value in a column, which is much cheaper.
func (b *Block) Outline(column int) Outline { return Outline{b.frame().Outline(column)} }

// Vector returns each row's number for Time, Head, Rank or Received.
func (b *Block) Vector(role Role) []int64 { return b.frame().Vector(role) }

// Part returns each row's text for a role such as Device, whichever key gave it.
func (b *Block) Part(role Role) *Part { return b.frame().Part(role) }

// DecodeAll decodes every column now, so that Err tells of damage before any of them is used.
func (b *Block) DecodeAll() {
	b.frame().ReadAhead()
	for i := range b.Columns() {
		if role := b.Name(i).Role(); role.IsVector() {
			b.Vector(role)
		} else {
			b.Column(i)
		}
	}
}

// Limit spares the work of decoding all but the first rows, at least one. Columns in hand become invalid.
func (b *Block) Limit(rows int) { b.frame().Limit(rows) }

// Place returns a row's place in the order of all records.
func (b *Block) Place(row uint32) record.Place { return b.frame().Place(row) }

// Record gives a row with all its parts, except the stream and the gateway. It builds them in scratch,
// and returns that for the next call.
func (b *Block) Record(row uint32, scratch []byte) (record.Record, []byte) {
	return b.frame().Record(row, scratch)
}

// AppendRaw appends a record as it was sent.
func (b *Block) AppendRaw(dst []byte, row uint32) []byte { return b.frame().AppendRaw(dst, row) }

// AppendPart appends the text of one row's part. It is cheaper than Part for a few rows.
func (b *Block) AppendPart(dst []byte, row uint32, role Role) []byte {
	dst, _ = b.frame().AppendPart(dst, row, role)
	return dst
}

// AppendFields appends the JSON object of a record's keys that gave no part, or nothing if it has none.
func (b *Block) AppendFields(dst []byte, row uint32) []byte { return b.frame().AppendFields(dst, row) }

// AppendValue appends the JSON of a row's value in a column, with all that it holds. No other place
// in the record may share its path, or a path below it.
func (b *Block) AppendValue(dst []byte, column int, row uint32) []byte {
	return b.frame().AppendValue(dst, column, row)
}

// MayHaveLabels is false if no record has labels: fields that came beside its text, such as an MQTT topic.
func (b *Block) MayHaveLabels() bool { return b.header().Templates() >= 0 }

// AppendLabelColumns appends the columns of a row's labels. A label's value is the row's last cell there.
// It reports false for a row whose source gave no labels.
func (b *Block) AppendLabelColumns(columns []int, row uint32) (_ []int, ok bool) {
	return b.frame().AppendLabelColumns(columns, row)
}
