// Package table shows a stream to SQL: it reads columns from blocks, and turns conditions into a store's query.
package table

import (
	"context"
	"slices"

	"edgelog/internal/sql/expr"
	"edgelog/internal/sql/value"
	"edgelog/internal/storage/columnar"
	"edgelog/internal/storage/scan"
	"edgelog/store/record"
)

// A Table is one query's use of a stream.
type Table struct {
	Query  scan.Query
	Result scan.Result // once it has been read

	shape      *expr.Shape
	columns    map[int]*column // by slot
	nodes      map[string]*expr.Node
	conditions []*expr.Node // that Query does not settle
}

// New makes a table that narrows a query further. It takes its slots from shape.
func New(q scan.Query, shape *expr.Shape) *Table {
	return &Table{Query: q, shape: shape, columns: map[int]*column{}, nodes: map[string]*expr.Node{}}
}

// Column gives a part or a field. Every name is one, since a missing field is NULL.
func (t *Table) Column(name string) *expr.Node {
	if t.nodes[name] == nil {
		c, slot := newColumn(name), t.shape.NewSlot()
		t.columns[slot], t.nodes[name] = c, expr.Column(slot, c.kind)
		t.nodes[name].IsMessage = c.role == columnar.Msg
	}
	return t.nodes[name]
}

// IsTime reports whether a node is the column that Ordered goes by.
func (t *Table) IsTime(n *expr.Node) bool { return n == t.nodes["ts"] }

// TestsRows reports that the Query does not settle all of the conditions.
func (t *Table) TestsRows() bool { return len(t.conditions) > 0 }

// Filtered gives the query with the conditions that it must test row by row, and says whether those
// or the given slots read the detail family.
func (t *Table) Filtered(slots []int) (q scan.Query, detail bool) {
	q = t.Query
	for _, condition := range t.conditions {
		filter := t.filter(condition)
		q = q.And(func() scan.Filter { return filter })
	}
	return q, slices.ContainsFunc(expr.Slots(slots, t.conditions...), func(slot int) bool { return t.columns[slot].isDetail() })
}

func (t *Table) filter(condition *expr.Node) scan.Filter {
	slots := expr.Slots(nil, condition)
	return func(block *columnar.Block, rows []uint32) ([]uint32, error) {
		kept := rows[:0]
		err := t.batches(block, rows, slots, func(b *expr.Batch, chunk []uint32) error {
			for _, i := range b.Passing(condition) {
				kept = append(kept, chunk[i])
			}
			return nil
		})
		return kept, err
	}
}

func (t *Table) query(slots []int) scan.Query {
	q, detail := t.Filtered(slots)
	if !detail {
		q.Form = scan.Meta
	}
	q.Columns = t.storedNames(expr.Slots(slots, t.conditions...))
	return q
}

// storedNames gives the names of the slots' columns, or nil if one of them is the whole of the fields.
func (t *Table) storedNames(slots []int) []string {
	names := []string{}
	for _, slot := range slots {
		if c := t.columns[slot]; c.in != nil {
			names = append(names, c.name)
		} else if !c.role.IsVector() {
			return nil
		}
	}
	return names
}

// Records are where a table's come from.
type Records interface {
	Query(ctx context.Context, q scan.Query, emit func(*record.Record) error) (scan.Result, error)
	Scan(ctx context.Context, q scan.Query, newVisitor func() scan.Visitor) (scan.Result, error)
}

// Each reads some slots in no order, and calls sink from several goroutines.
func (t *Table) Each(ctx context.Context, db Records, slots []int, sink expr.Sink) (err error) {
	visit := func(block *columnar.Block, _ string, rows []uint32) error {
		return t.batches(block, rows, slots, func(b *expr.Batch, _ []uint32) error { return sink(b) })
	}
	t.Result, err = db.Scan(ctx, t.query(slots), func() scan.Visitor { return visit })
	return err
}

// Ordered reads some slots in order of time, up to the Query's limit. Its sink may be slow.
func (t *Table) Ordered(ctx context.Context, db Records, slots []int, sink expr.Sink) error {
	q := t.query(slots)
	q.Write = rowWriter{t, slots}
	row := make([]value.Value, len(slots))
	return expr.Collect(*t.shape, slots, sink, func(rows *expr.Collector) (err error) {
		t.Result, err = db.Query(ctx, q, func(r *record.Record) error {
			value.DecodeRow(row, value.OfString(value.Text, r.Raw).Bytes())
			return rows.Add(row)
		})
		return err
	})
}

// A rowWriter encodes some slots of each record.
type rowWriter struct {
	*Table
	slots []int
}

func (w rowWriter) Size(block *columnar.Block) (bytes int) {
	for _, slot := range w.slots {
		bytes += w.columns[slot].size(block)
	}
	return bytes
}

func (w rowWriter) Write(block *columnar.Block, rows []uint32, add func([]byte)) error {
	return w.batches(block, rows, w.slots, func(b *expr.Batch, _ []uint32) error {
		for row := range b.Len {
			b.Buffer = b.Buffer[:0]
			for _, slot := range w.slots {
				b.Buffer = b.Columns[slot].At(row).Encode(b.Buffer)
			}
			add(b.Buffer)
		}
		return nil
	})
}
