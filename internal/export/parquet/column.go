package parquet

import (
	"encoding/binary"
	"math"
)

const (
	// A column whose dictionary passes either bound goes on without one, for the rest of the file.
	maxEntries, maxDictionaryBytes = 8192, 256 << 10
	// entryOverhead is what a map takes for an entry.
	entryOverhead = 48
)

// A Column holds the values of one row group. Rows count from the last EndRows, and must ascend.
// Its memory grows with its values and not with the rows, so a sparse one costs little.
type Column struct {
	writer *Writer
	name   string
	kind   Type
	plain  bool // it uses no dictionary, or no longer
	count  int  // of values

	// A chunk is a page of indexes into the dictionary and then a page of values. Either may be absent.
	dictionary []byte
	entries    map[string]uint16
	indexed    levels
	indexes    []uint16

	direct levels
	values []byte
	last   int // where the last of values starts
	ints   []int64

	scratch []byte
}

// levels say which rows of a page have values, as runs in Parquet's RLE.
type levels struct {
	runs       []byte
	start, end int // rows of the group; end is past the last that has a value
	open       int // rows before end that are in no run yet
}

func (l *levels) add(row int) (grown int) {
	if row != l.end {
		before := len(l.runs)
		l.skipTo(row)
		grown = len(l.runs) - before
	}
	l.open, l.end = l.open+1, row+1
	return grown
}

func (l *levels) skipTo(row int) {
	if l.open > 0 {
		l.runs = append(binary.AppendUvarint(l.runs, uint64(l.open)<<1), 1)
	}
	if row > l.end {
		l.runs = append(binary.AppendUvarint(l.runs, uint64(row-l.end)<<1), 0)
	}
	l.open, l.end = 0, row
}

func (c *Column) took(l *levels, row, bytes int) {
	c.count++
	c.writer.held += bytes + l.add(c.writer.rows+row)
}

// SetText gives a row of a Text column its value, which must be UTF-8.
func (c *Column) SetText(row int, text []byte) {
	c.scratch = append(binary.LittleEndian.AppendUint32(c.scratch[:0], uint32(len(text))), text...)
	if c.set(row, c.scratch); cap(c.scratch) > 4<<10 {
		c.scratch = nil
	}
}

// SetFloat gives a row of a Float column its value.
func (c *Column) SetFloat(row int, value float64) {
	c.scratch = binary.LittleEndian.AppendUint64(c.scratch[:0], math.Float64bits(value))
	c.set(row, c.scratch)
}

// SetBool gives a row of a Bool column its value.
func (c *Column) SetBool(row int, value bool) {
	if c.scratch = append(c.scratch[:0], 0); value {
		c.scratch[0] = 1
	}
	c.set(row, c.scratch)
}

// SetInt gives a row of an Int or Timestamp column its value.
func (c *Column) SetInt(row int, value int64) {
	c.ints = append(c.ints, value)
	c.took(&c.direct, row, 8)
}

// Repeat gives a row the value that was last set, which must have been since EndRows.
func (c *Column) Repeat(row int) {
	switch {
	case len(c.ints) > 0:
		c.SetInt(row, c.ints[len(c.ints)-1])
	case c.plain:
		c.set(row, c.values[c.last:])
	default:
		c.indexes = append(c.indexes, c.indexes[len(c.indexes)-1])
		c.took(&c.indexed, row, 2)
	}
}

func (c *Column) set(row int, encoded []byte) {
	if !c.plain {
		if index, ok := c.lookUp(encoded); ok {
			c.indexes = append(c.indexes, index)
			c.took(&c.indexed, row, 2)
			return
		}
		c.plain, c.direct.start, c.direct.end = true, c.indexed.end, c.indexed.end
	}
	c.last, c.values = len(c.values), append(c.values, encoded...)
	c.took(&c.direct, row, len(encoded))
}

// lookUp finds a value in the dictionary, or adds it if there is room.
func (c *Column) lookUp(encoded []byte) (index uint16, ok bool) {
	if index, ok = c.entries[string(encoded)]; ok || len(c.entries) == maxEntries || len(c.dictionary)+len(encoded) > maxDictionaryBytes {
		return index, ok
	}
	if c.entries == nil {
		c.entries = map[string]uint16{}
	}
	index = uint16(len(c.entries))
	c.entries[string(encoded)], c.dictionary = index, append(c.dictionary, encoded...)
	c.writer.held += 2*len(encoded) + entryOverhead
	return index, true
}

// room is the memory that the column would keep for the next row group.
func (c *Column) room() int {
	return cap(c.dictionary) + 2*cap(c.indexes) + cap(c.values) + 8*cap(c.ints) + cap(c.indexed.runs) + cap(c.direct.runs)
}

func (c *Column) reset(free bool) {
	next := Column{writer: c.writer, name: c.name, kind: c.kind, plain: c.plain}
	if !free {
		next.values, next.ints, next.direct.runs = c.values[:0], c.ints[:0], c.direct.runs[:0]
	}
	if !free && !c.plain {
		next.dictionary, next.indexes, next.indexed.runs = c.dictionary[:0], c.indexes[:0], c.indexed.runs[:0]
	}
	*c = next
}
