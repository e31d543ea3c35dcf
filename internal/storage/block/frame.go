package block

import (
	"edgelog/internal/arena"
	"edgelog/internal/storage/pattern"
)

// A Frame decodes the columns of one block at a time, each on first use. After a failure it gives
// empty columns and vectors of zeros, so check Err before trusting anything that came from it.
// The zero value is ready for Reset, and it is not safe for concurrent use.
type Frame struct {
	block        *Block
	rows         subset // of the block's, that are decoded
	err          error
	read         int64
	sectionBytes int64    // of the sections that were used, each time that one was
	readAhead    bool     // packed holds every section
	unpacked     [][]byte // the sections that have been read, since columns may share them
	lastRows     sharedRows
	columns      []*Column
	vectors      [Received + 1][]int64
	times        []int64 // from the start of the block
	parts        [roles]*Part
	walk         uint64 // counts the rows written out

	bytes    arena.Arena[byte]
	numbers  arena.Arena[uint32]
	ints     arena.Arena[int64]
	patterns arena.Arena[Pattern]
	decoded  arena.Arena[Column]
	members  arena.Arena[member]
	spans    arena.Arena[[]byte]
	slots    []pattern.Slot

	scratch, sums    []int64
	ordered          []member
	packed, text     []byte
	counting, zeroed []uint32
}

// Reset starts on another block, and reuses the memory of all that was decoded.
func (f *Frame) Reset(b *Block) {
	f.reopen(b)
	f.columns = resize(f.columns, len(b.columns))
	clear(f.columns)
	clear(f.parts[:])
	f.unpacked = resize(f.unpacked, len(b.sections))
	clear(f.unpacked)
}

// reopen is enough of Reset for Vector and readColumn, and takes no longer for a block of many columns.
func (f *Frame) reopen(b *Block) {
	f.block, f.err, f.read, f.readAhead, f.slots = b, nil, b.headerBytes, false, f.slots[:0]
	f.rows, f.times, f.unpacked, f.lastRows = wholeOf(b.rows), nil, f.unpacked[:0], sharedRows{}
	clear(f.vectors[:])
	f.bytes.Reset()
	f.numbers.Reset()
	f.ints.Reset()
	f.patterns.Reset()
	f.decoded.Reset()
	f.members.Reset()
	f.spans.Reset()
}

// Retained estimates the memory that the frame keeps from one block to the next.
func (f *Frame) Retained() int {
	return f.bytes.Bytes() + f.numbers.Bytes() + f.ints.Bytes() + f.patterns.Bytes() + f.decoded.Bytes() + f.members.Bytes() + f.spans.Bytes() +
		8*(cap(f.scratch)+cap(f.sums)+cap(f.columns)) + cap(f.packed) + cap(f.text)
}

// Limit makes the frame decode only the first of its rows, at least one, until the next Reset.
func (f *Frame) Limit(rows int) {
	if rows < f.rows.count {
		f.rows.count, f.lastRows = rows, sharedRows{}
		if f.rows.places != nil {
			f.rows.places = f.rows.places[:rows]
		}
		clear(f.columns) // those in hand reach past what will be decoded to go with them
	}
}

// Select makes the frame decode only some of the block's rows, which are ascending, and numbers them from 0.
// There must be at least one. All that is in hand becomes invalid.
func (f *Frame) Select(rows []uint32) {
	if int(rows[len(rows)-1]) == len(rows)-1 {
		f.choose(firstOf(len(rows), f.block.rows))
		return
	}
	f.choose(placesIn(append(f.numbers.Take(len(rows))[:0], rows...), f.block.rows))
}

// SelectAll undoes Select and Limit.
func (f *Frame) SelectAll() { f.choose(wholeOf(f.block.rows)) }

func (f *Frame) choose(rows subset) {
	if rows.count == rows.total && f.rows.count == rows.total {
		return
	}
	f.rows, f.lastRows = rows, sharedRows{}
	clear(f.columns)
	clear(f.vectors[:])
	clear(f.parts[:])
}

// blockRows gives the block's number for each of the frame's rows.
func (f *Frame) blockRows() []uint32 {
	if f.rows.places == nil {
		return f.ascending(f.rows.count)
	}
	return f.rows.places
}

// BlockRow gives the block's number for one of the frame's rows.
func (f *Frame) BlockRow(row uint32) uint32 { return f.blockRows()[row] }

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
		c := f.readOutline(column)
		if c.isListed {
			c.expandOutline(f)
		}
		f.columns[column] = c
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

// readColumn returns a whole column for Gather, in which the values of a listed column are its entries.
func (f *Frame) readColumn(column int) *Column {
	c := f.readOutline(column)
	if c.isListed {
		c.pointAtEntries(f)
	}
	return f.load(c)
}

func (f *Frame) readOutline(column int) *Column {
	c := &f.decoded.Take(1)[0]
	*c = Column{Name: f.block.Name(column)}
	c.readOutline(f, column)
	return f.checked(c)
}

func (f *Frame) load(c *Column) *Column {
	switch {
	case c.loaded:
	case c.list != nil:
		c.expandVariables(f)
	default:
		c.readVariables(f)
	}
	c.loaded = true
	return f.checked(c)
}

func (f *Frame) checked(c *Column) *Column {
	f.fail(c.streams.outline.Err())
	if f.err != nil {
		return &Column{Name: c.Name, loaded: true}
	}
	return c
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
