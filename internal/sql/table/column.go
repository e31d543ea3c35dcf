package table

import (
	"slices"
	"sync/atomic"
	"time"

	"edgelog/internal/sql/expr"
	"edgelog/internal/sql/value"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/scan"
)

// Arrival names a column that no user can: it orders the records that have the same time.
const Arrival = ""

// Star is what SELECT * gives.
var Star = []string{"ts", "device", "type", "level", "module", "msg", "seq", "received", "fields"}

// A column reads one part or field from blocks.
type column struct {
	name string
	role block.Role
	kind value.Kind            // of all its values, or Null
	in   func(block.Name) bool // picks the stored columns; nil for vectors and the whole of the fields
	seen atomic.Bool           // some block had it

	ownKey   block.Name  // of a part: the column of a record's key that has its name and did not give it
	hidesKey atomic.Bool // some block had that column
}

var parts = map[string]struct {
	role block.Role
	kind value.Kind
}{
	"ts": {block.Time, value.Time}, Arrival: {block.Rank, value.Int}, "received": {block.Received, value.Time},
	"device": {block.Device, value.Text}, "type": {block.Type, value.Text}, "level": {block.Level, value.Level},
	"module": {block.Module, value.Text}, "msg": {block.Msg, value.Text}, "seq": {block.Seq, value.Null},
	"fields": {block.Field, value.JSON},
}

func newColumn(name string) *column {
	part, isPart := parts[name]
	c := &column{name: name, role: part.role, kind: part.kind}
	switch {
	case !isPart:
		c.role, c.in = block.Field, scan.Columns(name)
	case !c.role.IsVector() && c.role != block.Field:
		c.in = func(stored block.Name) bool { return stored.Role() == c.role }
	}
	// A time that was not believed always stays among the fields, which is no news.
	if isPart && name != "ts" && name != Arrival && c.role != block.Field {
		c.ownKey = block.NameOf(block.Field, block.Path("."+name))
	}
	return c
}

func (c *column) isField() bool  { return c.role == block.Field && c.in != nil }
func (c *column) isDetail() bool { return c.role >= block.Received }

// load decodes all that read will need, so that a damaged block is known before any of it is used.
func (c *column) load(f *block.Frame) {
	if c.ownKey != "" && f.Block().Find(c.ownKey) >= 0 {
		c.hidesKey.Store(true)
	}
	if c.role.IsVector() {
		if f.Vector(c.role); c.role == block.Rank {
			f.Vector(block.Head)
		}
		return
	}
	b, needsRecord := f.Block(), c.in == nil
	for i := 0; i < b.Columns() && !needsRecord; i++ {
		needsRecord = c.in(b.Name(i)) && hasContainers(f.Column(i))
	}
	for i := 0; i < b.Columns() && needsRecord; i++ {
		if !b.Name(i).Role().IsVector() {
			f.Column(i)
		}
	}
}

// size estimates the bytes of a row's value. All but a plain number may be most of its record.
func (c *column) size(f *block.Frame) int {
	const shortBytes = 16
	b := f.Block()
	isLong := c.in == nil && !c.role.IsVector()
	for i := 0; i < b.Columns() && c.in != nil && c.isDetail() && !isLong; i++ {
		isLong = c.in(b.Name(i)) && (b.Name(i).Path().InArray() || !isNumeric(f.Outline(i)))
	}
	if isLong {
		return b.Text / b.Rows()
	}
	return shortBytes
}

func isNumeric(stored *block.Column) bool {
	return !slices.ContainsFunc(stored.Patterns, func(p block.Pattern) bool { return !p.Text.Numeric() })
}

func hasVariables(stored *block.Column) bool {
	return slices.ContainsFunc(stored.Patterns, func(p block.Pattern) bool { return len(p.Slots) > 0 })
}

func hasContainers(stored *block.Column) bool {
	return slices.ContainsFunc(stored.Patterns, func(p block.Pattern) bool { return !p.Text.Kind().Scalar() })
}

// read gives the column for some rows, which are ascending. A row's value is in the first stored column that
// has a cell for it, and depends on nothing but the row's own cells: its neighbours change when it is sealed.
func (c *column) read(f *block.Frame, rows []uint32, b *expr.Batch) expr.Vector {
	switch {
	case c.role.IsVector():
		return c.readVector(f, rows, b)
	case c.in == nil:
		return eachRow(rows, b, func(row uint32) value.Value {
			if b.Buffer = f.AppendFields(b.Buffer[:0], row); len(b.Buffer) == 0 {
				return value.Value{}
			}
			return b.Keep(value.JSON, b.Buffer)
		})
	}
	var few [4]*block.Column
	all := few[:0]
	for i := range f.Block().Columns() {
		if name := f.Block().Name(i); c.in(name) {
			c.seen.Store(true)
			if name == block.Gateway { // which hides a record's own key of that name, as a part does
				all = all[:0]
			}
			all = append(all, f.Column(i))
		}
	}
	r := cellReader{column: c, batch: b, rows: rows}
	if len(all) == 0 || f.Err() != nil {
		return b.Same(value.Value{}, len(rows))
	} else if only := all[0]; len(all) == 1 && c.isPlain(only) && r.span(only) == 1 {
		return b.Same(r.decode(only, only.Values[rows[0]]), len(rows))
	}
	room := 1 + min(2*len(rows), int(rows[len(rows)-1]-rows[0])+1)
	r.Vector = expr.Vector{Values: append(b.Values(room)[:0], value.Value{}), Of: b.Indexes(len(rows))}
	clear(r.Of)
	for i, stored := range all {
		if hasContainers(stored) {
			r.containers(f, stored)
		}
		switch {
		case c.isField() && stored.Name.Path().InArray():
			r.elements(stored)
		case i > 0 || !c.isPlain(stored): // the readers below give every row a value
			r.scalars(stored)
		case len(stored.Patterns) < len(rows) && !hasVariables(stored):
			r.constants(stored)
		case r.span(stored) < len(rows)/4:
			r.runs(stored)
		case c.kind != value.Null || room > 2*len(rows) || !isNumeric(stored):
			r.scalars(stored)
		case !r.readings(stored):
			r.numbers(stored)
		}
	}
	return r.Vector
}

// isPlain reports whether each row has one cell, which is all its value.
func (c *column) isPlain(stored *block.Column) bool {
	return stored.Dense && !hasContainers(stored) && (!c.isField() || !stored.Name.Path().InArray())
}

func (c *column) readVector(f *block.Frame, rows []uint32, b *expr.Batch) expr.Vector {
	numbers, values, unit := f.Vector(c.role), b.Values(len(rows)), int64(1)
	switch c.role {
	case block.Rank:
		// A head has fewer than 2^22 records, which leaves room for enough of the origin to settle ties.
		const rankBits, originBits = 22, 14
		heads, origin := f.Vector(block.Head), int64(f.Block().Origin()%(1<<originBits))
		return eachRow(rows, b, func(row uint32) value.Value {
			return value.Of(value.Int, (heads[row]<<rankBits|numbers[row])<<originBits|origin)
		})
	case block.Received:
		unit = int64(time.Second)
	}
	for i, row := range rows {
		values[i] = value.Of(value.Time, numbers[row]*unit)
	}
	return expr.Flat(values)
}

func eachRow(rows []uint32, b *expr.Batch, read func(row uint32) value.Value) expr.Vector {
	values := b.Values(len(rows))
	for i, row := range rows {
		values[i] = read(row)
	}
	return expr.Flat(values)
}

// batchTextBytes is about as much of a block's text as goes in one batch.
const batchTextBytes = 512 << 10

// batches reads some slots for some of a block's rows, a batch at a time. It does nothing if the block is damaged.
func (t *Table) batches(f *block.Frame, rows []uint32, slots []int, do func(b *expr.Batch, rows []uint32) error) error {
	for _, slot := range slots {
		t.columns[slot].load(f)
	}
	b := expr.NewBatch(t.shape.Slots)
	defer b.Release()
	rowBytes := 1 + f.Block().Text/f.Block().Rows()
	for chunk := range slices.Chunk(rows, min(t.shape.Rows, 1+batchTextBytes/rowBytes)) {
		b.Reset()
		b.Len = len(chunk)
		for _, slot := range slots {
			b.Columns[slot] = t.columns[slot].read(f, chunk, b)
		}
		if f.Err() != nil || b.Err != nil {
			break
		}
		if err := do(b, chunk); err != nil {
			return err
		}
	}
	return b.Err
}
