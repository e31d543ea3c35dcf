package scan

import (
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/columnar"
)

// A lane is one goroutine's share of a query.
type lane struct {
	conditions []condition
	where      Filter
	visit      Visitor
	hider      Hider
}

// A worker is the memory for one block, lent to a lane.
type worker struct {
	frame block.Frame
	rows  []uint32
	sieve
	text []byte
}

var allRows = func() (rows [block.MaxRows]uint32) {
	for row := range rows {
		rows[row] = uint32(row)
	}
	return rows
}()

// filter returns the rows of the worker's block that match, within the span.
func (l *lane) filter(w *worker, task *task, number int, span *span) (rows []uint32, err error) {
	w.rows = AllRows(w.rows, &w.frame)
	if rows, err = l.hider.Visible(task.Hidden, &w.frame, w.rows); err != nil {
		return nil, err
	}
	for i := range l.conditions {
		c := &l.conditions[i]
		// Time is cheaper to test than the detail family, and may spare reading that.
		if c.detail && span != nil && len(rows) > 0 {
			rows, span = span.narrow(&w.frame, &task.entries[number], rows), nil
		}
		if c.matches != nil && len(rows) > 0 {
			rows = w.narrow(&w.frame, c, rows, task.places[i], number)
		}
		// A Filter or a Visitor may expect whole columns.
		if len(rows) > 0 && l.where == nil && l.visit == nil {
			w.frame.Limit(int(rows[len(rows)-1]) + 1)
		}
	}
	if span != nil && len(rows) > 0 {
		rows = span.narrow(&w.frame, &task.entries[number], rows)
	}
	if l.where != nil && len(rows) > 0 && w.frame.Err() == nil {
		rows, err = l.where(columnar.Of(&w.frame), rows)
	}
	return rows, err
}
