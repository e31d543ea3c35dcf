package table

import (
	"slices"
	"sync/atomic"
	"time"

	"edgelog/internal/sql/expr"
	"edgelog/internal/sql/value"
	"edgelog/internal/storage/columnar"
	"edgelog/internal/storage/scan"
)

// Arrival is the name of a column that users cannot write. It orders the records that have the same time.
const Arrival = ""

// Star is what SELECT * gives.
var Star = []string{"ts", "device", "type", "level", "module", "msg", "seq", "received", "fields"}

// A column reads one part or field from blocks.
type column struct {
	name string
	role columnar.Role
	kind value.Kind               // of all its values, or Null
	in   func(columnar.Name) bool // picks the stored columns; nil for vectors and the whole of the fields
	seen atomic.Bool              // some block had it

	ownKey   columnar.Name // of a part: the column of a record's key that has its name and did not give it
	hidesKey atomic.Bool   // some block had that column
}

var parts = map[string]struct {
	role columnar.Role
	kind value.Kind
}{
	"ts": {columnar.Time, value.Time}, Arrival: {columnar.Rank, value.Int}, "received": {columnar.Received, value.Time},
	"device": {columnar.Device, value.Text}, "type": {columnar.Type, value.Text}, "level": {columnar.Level, value.Level},
	"module": {columnar.Module, value.Text}, "msg": {columnar.Msg, value.Text}, "seq": {columnar.Seq, value.Null},
	"fields": {columnar.Field, value.JSON},
}

func newColumn(name string) *column {
	part, isPart := parts[name]
	c := &column{name: name, role: part.role, kind: part.kind}
	switch {
	case !isPart:
		c.role, c.in = columnar.Field, scan.Columns(name)
	case !c.role.IsVector() && c.role != columnar.Field:
		c.in = func(stored columnar.Name) bool { return stored.Role() == c.role }
	}
	// A time that was not believed always stays among the fields, which is no news.
	if isPart && name != "ts" && name != Arrival && c.role != columnar.Field {
		c.ownKey = columnar.FieldAt(columnar.Path("." + name))
	}
	return c
}

func (c *column) isField() bool  { return c.role == columnar.Field && c.in != nil }
func (c *column) isDetail() bool { return c.role >= columnar.Received }

// lacksValues reports that some row may not have the column's part. If all do, a key of the same name,
// such as a shipper's label, explains no NULL.
func (c *column) lacksValues(block *columnar.Block) bool {
	switch c.role {
	case columnar.Device, columnar.Type, columnar.Level, columnar.Module:
		return slices.Contains(block.Part(c.role).Of, 0)
	}
	return true
}

// load decodes all that read will need, so that a damaged block is known before any of it is used.
func (c *column) load(block *columnar.Block) {
	if c.ownKey != "" && block.Find(c.ownKey) >= 0 && c.lacksValues(block) {
		c.hidesKey.Store(true)
	}
	if c.role.IsVector() {
		if block.Vector(c.role); c.role == columnar.Rank {
			block.Vector(columnar.Head)
		}
		return
	}
	needsRecord := c.in == nil
	for i := 0; i < block.Columns() && !needsRecord; i++ {
		needsRecord = c.in(block.Name(i)) && hasContainers(block.Column(i))
	}
	for i := 0; i < block.Columns() && needsRecord; i++ {
		if !block.Name(i).Role().IsVector() {
			block.Column(i)
		}
	}
}

// size estimates the bytes of a row's value. All but a plain number may be most of its record.
func (c *column) size(block *columnar.Block) int {
	const shortBytes = 16
	isLong := c.in == nil && !c.role.IsVector()
	for i := 0; i < block.Columns() && c.in != nil && c.isDetail() && !isLong; i++ {
		isLong = c.in(block.Name(i)) && (block.Name(i).Path().InArray() || !isNumeric(block.Outline(i)))
	}
	if isLong {
		return block.WrittenBytes() / block.Rows()
	}
	return shortBytes
}

func isNumeric(stored columnar.Outline) bool { return stored.All(columnar.Pattern.IsPacked) }

func hasContainers(stored columnar.Column) bool { return !stored.All(columnar.Pattern.IsScalar) }

// read gives the column for some rows, which are ascending. A row's value is in the first stored column that
// has a cell for it, and depends on nothing but the row's own cells: its neighbours change when it is sealed.
func (c *column) read(block *columnar.Block, rows []uint32, b *expr.Batch) expr.Vector {
	switch {
	case c.role.IsVector():
		return c.readVector(block, rows, b)
	case c.in == nil:
		return eachRow(rows, b, func(row uint32) value.Value {
			if b.Buffer = block.AppendFields(b.Buffer[:0], row); len(b.Buffer) == 0 {
				return value.Value{}
			}
			return b.Keep(value.JSON, b.Buffer)
		})
	}
	var few [4]columnar.Column
	all := few[:0]
	for i := range block.Columns() {
		if name := block.Name(i); c.in(name) {
			c.seen.Store(true)
			if name == columnar.Gateway { // which hides a record's own key of that name, as a part does
				all = all[:0]
			}
			all = append(all, block.Column(i))
		}
	}
	r := cellReader{column: c, batch: b, rows: rows}
	if len(all) == 0 || block.Err() != nil {
		return b.Same(value.Value{}, len(rows))
	} else if only := all[0]; len(all) == 1 && c.isPlain(only) && only.Values()[rows[0]] == only.Values()[rows[len(rows)-1]] {
		return b.Same(r.decode(only, only.Values()[rows[0]]), len(rows))
	}
	room := 1 + min(2*len(rows), int(rows[len(rows)-1]-rows[0])+1)
	r.Vector = expr.Vector{Values: append(b.Values(room)[:0], value.Value{}), Of: b.Indexes(len(rows))}
	clear(r.Of)
	for _, stored := range all {
		if hasContainers(stored) {
			r.containers(block, stored)
		}
		if c.isField() && stored.Name().Path().InArray() {
			r.elements(stored)
		} else {
			r.scalars(stored)
		}
	}
	return r.Vector
}

// isPlain reports whether each row has one cell, which is all its value.
func (c *column) isPlain(stored columnar.Column) bool {
	return stored.IsDense() && !hasContainers(stored) && (!c.isField() || !stored.Name().Path().InArray())
}

func (c *column) readVector(block *columnar.Block, rows []uint32, b *expr.Batch) expr.Vector {
	numbers, values, unit := block.Vector(c.role), b.Values(len(rows)), int64(1)
	switch c.role {
	case columnar.Rank:
		// A head has fewer than 2^22 records, which leaves room for enough of the origin to settle ties.
		const rankBits, originBits = 22, 14
		heads, origin := block.Vector(columnar.Head), int64(block.Origin()%(1<<originBits))
		return eachRow(rows, b, func(row uint32) value.Value {
			return value.Of(value.Int, (heads[row]<<rankBits|numbers[row])<<originBits|origin)
		})
	case columnar.Received:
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
func (t *Table) batches(block *columnar.Block, rows []uint32, slots []int, do func(b *expr.Batch, rows []uint32) error) error {
	for _, slot := range slots {
		t.columns[slot].load(block)
	}
	b := expr.NewBatch(t.shape.Slots)
	defer b.Release()
	rowBytes := 1 + block.WrittenBytes()/block.Rows()
	for chunk := range slices.Chunk(rows, min(t.shape.Rows, 1+batchTextBytes/rowBytes)) {
		b.Reset()
		b.Len = len(chunk)
		for _, slot := range slots {
			b.Columns[slot] = t.columns[slot].read(block, chunk, b)
		}
		if block.Err() != nil || b.Err != nil {
			break
		}
		if err := do(b, chunk); err != nil {
			return err
		}
	}
	return b.Err
}
