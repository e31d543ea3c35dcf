package expr

import "edgelog/internal/sql/value"

// A Shape is the size of one query's batches.
type Shape struct{ Slots, Rows int }

// A Sink takes batches, which it may change but not keep.
type Sink func(*Batch) error

// A Collector turns rows into batches.
type Collector struct {
	shape Shape
	slots []int
	sink  Sink
	batch *Batch
}

// Collect calls fill with a collector whose rows have a value for each of the slots.
func Collect(shape Shape, slots []int, sink Sink, fill func(*Collector) error) error {
	c := Collector{shape, slots, sink, NewBatch(shape.Slots)}
	defer c.batch.Release()
	if err := fill(&c); err != nil {
		return err
	}
	return c.flush()
}

// Add copies a row.
func (c *Collector) Add(row []value.Value) error {
	b := c.batch
	for i, slot := range c.slots {
		if b.Len == 0 {
			b.Columns[slot].Values = b.Values(c.shape.Rows)
		}
		v := row[i]
		if v.Kind.HasText() {
			v = b.Keep(v.Kind, v.Bytes())
		}
		b.Columns[slot].Values[b.Len] = v
	}
	if b.Len++; b.Len == c.shape.Rows || b.text.Len() > keptTextBytes/4 {
		return c.flush()
	}
	return b.Err
}

func (c *Collector) flush() error {
	b := c.batch
	defer b.Reset()
	if b.Len == 0 || b.Err != nil {
		return b.Err
	}
	for _, slot := range c.slots {
		b.Columns[slot] = Flat(b.Columns[slot].Values[:b.Len])
	}
	return c.sink(b)
}

// Encode appends one row of some vectors.
func Encode(dst []byte, vectors []Vector, row int) []byte {
	for _, v := range vectors {
		dst = v.At(row).Encode(dst)
	}
	return dst
}

// Columns gives a node for each slot.
func Columns(slots []int) []*Node {
	nodes := make([]*Node, len(slots))
	for i, slot := range slots {
		nodes[i] = Column(slot, value.Null)
	}
	return nodes
}

// NewSlot makes room for one more column.
func (s *Shape) NewSlot() int {
	s.Slots++
	return s.Slots - 1
}
