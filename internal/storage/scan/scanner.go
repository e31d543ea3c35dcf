package scan

import (
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/columnar"
)

// A scanner has one goroutine's copy of a query's conditions and visitor, which are not safe to share.
type scanner struct {
	conditions []condition
	where      Filter
	visit      Visitor
	hider      Hider
}

// buffers are the memory for reading one block. All queries draw them from one pool.
type buffers struct {
	frame block.Frame
	rows  []uint32
	matcher
	text []byte
}

var allRows = func() (rows [block.MaxRows]uint32) {
	for row := range rows {
		rows[row] = uint32(row)
	}
	return rows
}()

// filter returns the rows of the block in buf that match the query and lie within the span.
func (sc *scanner) filter(buf *buffers, task *task, number int, span *span) (rows []uint32, err error) {
	buf.rows = AllRows(buf.rows, &buf.frame)
	if rows, err = sc.hider.Visible(task.Hidden, &buf.frame, buf.rows); err != nil {
		return nil, err
	}
	for i := range sc.conditions {
		c := &sc.conditions[i]
		// Time is cheaper to test than the detail family, and may spare reading that.
		if c.detail && span != nil && len(rows) > 0 {
			rows, span = span.narrow(&buf.frame, &task.entries[number], rows), nil
		}
		if c.matches != nil && len(rows) > 0 {
			rows = buf.narrow(&buf.frame, c, rows, task.places[i], number)
		}
		// Rows after the last match need not be decoded, unless a Filter or a Visitor may ask for whole columns.
		if len(rows) > 0 && sc.where == nil && sc.visit == nil {
			buf.frame.Limit(int(rows[len(rows)-1]) + 1)
		}
	}
	if span != nil && len(rows) > 0 {
		rows = span.narrow(&buf.frame, &task.entries[number], rows)
	}
	if sc.where != nil && len(rows) > 0 && buf.frame.Err() == nil {
		rows, err = sc.where(columnar.Of(&buf.frame), rows)
	}
	return rows, err
}
