package block

import (
	"edgelog/internal/arena"
	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/pattern"
)

// A Frame decodes the columns of one block at a time, each on first use. After a failure it gives
// empty columns and vectors of zeros, so check Err before trusting anything that came from it.
// The zero value is ready for Reset, and it is not safe for concurrent use.
type Frame struct {
	block       *Block
	first, rows int // of the block's, that are decoded
	err         error
	read        int64
	readAhead   bool // packed holds every section
	columns     []*Column
	vectors     [Received + 1][]int64
	times       []int64 // from the start of the block
	parts       [roles]*Part
	walk        uint64 // counts the rows written out

	bytes    arena.Arena[byte]
	numbers  arena.Arena[uint32]
	ints     arena.Arena[int64]
	patterns arena.Arena[Pattern]
	decoded  arena.Arena[Column]
	members  arena.Arena[member]
	spans    arena.Arena[[]byte]
	slots    []pattern.Slot

	scratch          []int64
	packed, text     []byte
	counting, zeroed []uint32
}

// Reset starts on another block, and reuses the memory of all that was decoded.
func (f *Frame) Reset(b *Block) {
	f.reopen(b)
	f.columns = resize(f.columns, len(b.columns))
	clear(f.columns)
	clear(f.parts[:])
}

// reopen is enough of Reset for Vector and readColumn, and takes no longer for a block of many columns.
func (f *Frame) reopen(b *Block) {
	f.block, f.err, f.read, f.readAhead, f.slots = b, nil, b.headerBytes, false, f.slots[:0]
	f.first, f.rows, f.times = 0, b.rows, nil
	clear(f.vectors[:])
	f.bytes.Reset()
	f.numbers.Reset()
	f.ints.Reset()
	f.patterns.Reset()
	f.decoded.Reset()
	f.members.Reset()
	f.spans.Reset()
}

// Limit makes the frame decode only the first rows, at least one, until the next Reset.
func (f *Frame) Limit(rows int) {
	if rows < f.rows {
		f.rows = rows
		clear(f.columns) // those in hand reach past what will be decoded to go with them
	}
}

// Window makes a frame that was just reset decode only the rows from first to last, which it numbers from 0.
func (f *Frame) Window(first, last uint32) { f.first, f.rows = int(first), int(last-first)+1 }

// inWindow numbers some of the block's rows as the window does.
func (f *Frame) inWindow(rows []uint32) []uint32 {
	if f.first == 0 {
		return rows
	}
	own := f.numbers.Take(len(rows))
	for i, row := range rows {
		own[i] = row - uint32(f.first)
	}
	return own
}

// Block returns the block being worked on.
func (f *Frame) Block() *Block { return f.block }

// Err returns the first failure since Reset.
func (f *Frame) Err() error { return f.err }

// BytesRead counts the stored bytes of the header, and of the sections read since Reset.
func (f *Frame) BytesRead() int64 { return f.read }

func (f *Frame) fail(err error) {
	if f.err == nil {
		f.err = err
	}
}

// Outline returns a column without its variables, which is often enough to rule out its rows.
func (f *Frame) Outline(column int) *Column {
	if f.columns[column] == nil {
		f.columns[column] = f.readOutline(column)
	}
	return f.columns[column]
}

// Column returns a whole column.
func (f *Frame) Column(column int) *Column {
	if c := f.columns[column]; c == nil || !c.loaded {
		f.columns[column] = f.load(f.Outline(column))
	}
	return f.columns[column]
}

func (f *Frame) readColumn(column int) *Column { return f.load(f.readOutline(column)) }

func (f *Frame) readOutline(column int) *Column {
	c := &f.decoded.Take(1)[0]
	*c = Column{Name: f.block.Name(column)}
	c.readOutline(f, column)
	return f.checked(c)
}

func (f *Frame) load(c *Column) *Column {
	if !c.loaded {
		c.loaded = true
		c.readVariables(f)
	}
	return f.checked(c)
}

func (f *Frame) checked(c *Column) *Column {
	f.fail(c.streams.outline.Err())
	if f.err != nil {
		return &Column{Name: c.Name, loaded: true}
	}
	return c
}

// chunk reads the next of a column's chunks, from the header or from its section.
func (f *Frame) chunk(chunks *pack.Reader) (data []byte) {
	if tag := chunks.Count(2 * pack.MaxBytes); tag&1 == 0 {
		data = chunks.Take(tag >> 1)
	} else {
		data = f.unpack(tag >> 1)
	}
	f.fail(chunks.Err())
	return data
}

// ReadAhead reads all the block's sections at once, which is faster if most will be decoded.
func (f *Frame) ReadAhead() {
	const most = 256 << 10
	if b, count := f.block, len(f.block.sections)-1; count > 0 && b.sections[count]-b.sections[0] <= most {
		var err error
		f.packed, err = b.readSections(f.packed, 0, count)
		f.readAhead = err == nil // or else some may still be read one by one
	}
}

func (f *Frame) unpack(section int) []byte {
	starts := f.block.sections
	if section >= len(starts)-1 {
		f.fail(pack.Damaged("a column names a section that is not there"))
	}
	if f.err != nil {
		return nil
	}
	var packed []byte
	if f.readAhead {
		packed = f.packed[starts[section]-starts[0] : starts[section+1]-starts[0]]
	} else if f.packed, f.err = f.block.readSections(f.packed, section, section+1); f.err == nil {
		packed = f.packed
	} else {
		return nil
	}
	f.read += int64(len(packed))
	var data []byte
	data, f.err = pack.UnpackInto(packed, f.bytes.Take)
	return data
}

// keep returns a copy of data that lasts until Reset.
func (f *Frame) keep(data []byte) []byte {
	kept := f.bytes.Take(len(data))
	copy(kept, data)
	return kept
}

func (f *Frame) ascending(n int) []uint32 {
	f.counting = ascending(f.counting, n)
	return f.counting
}

func (f *Frame) zeros(n int) []uint32 {
	f.zeroed = resize(f.zeroed, n)
	return f.zeroed
}
