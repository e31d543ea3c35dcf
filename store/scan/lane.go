package scan

import (
	"slices"

	"edgelog/store/block"
	"edgelog/store/pattern"
	"edgelog/store/segment"
)

// A lane is one goroutine's share of a query.
type lane struct {
	conditions []condition
	where      Filter
	visit      Visitor
}

// A worker is the memory for one block, lent to a lane.
type worker struct {
	frame    block.Frame
	rows     []uint32
	states   []rowState
	verdicts []pattern.Verdict
	text     []byte
}

type rowState uint8

const (
	ruledOut rowState = iota
	undecided
	found
)

var allRows = func() (rows [block.MaxRows]uint32) {
	for row := range rows {
		rows[row] = uint32(row)
	}
	return rows
}()

// filter returns the rows of the worker's block that match, within the span.
func (l *lane) filter(w *worker, task *task, number int, span *span) (rows []uint32, err error) {
	w.rows = append(w.rows[:0], allRows[:w.frame.Block().Rows()]...)
	rows = w.rows
	for i := range l.conditions {
		c := &l.conditions[i]
		// Time is cheaper to test than the detail family, and may spare reading that.
		if c.detail && span != nil && len(rows) > 0 {
			rows, span = span.narrow(&w.frame, &task.entries[number], rows), nil
		}
		if c.matches != nil && len(rows) > 0 {
			rows = w.narrow(c, rows, task.places[i], number)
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
		rows, err = l.where(&w.frame, rows)
	}
	return rows, err
}

func (w *worker) narrow(c *condition, rows []uint32, places *segment.Places, number int) []uint32 {
	b, marked := w.frame.Block(), false
	for column := range b.Columns() {
		name := b.Name(column)
		if name.Role().IsVector() || !c.In(name) || places != nil && !places.Has(number, name) {
			continue
		}
		decoded := w.judge(c, column)
		if decoded == nil {
			continue
		}
		if !marked {
			w.states, marked = slices.Grow(w.states[:0], b.Rows())[:b.Rows()], true
			clear(w.states)
			for _, row := range rows {
				w.states[row] = undecided
			}
		}
		w.mark(c, decoded, rows)
	}
	if !marked {
		if c.negated {
			return rows
		}
		return nil
	}
	kept := 0
	for _, row := range rows {
		if rows[kept] = row; (w.states[row] == found) != c.negated {
			kept++
		}
	}
	return rows[:kept]
}

// judge fills w.verdicts, and decodes as much of the column as they call for. It gives nil if nothing can match.
func (w *worker) judge(c *condition, column int) (decoded *block.Column) {
	outline, undecided := w.frame.Outline(column), false
	w.verdicts = w.verdicts[:0]
	for i := range outline.Patterns {
		verdict, _ := c.Judge(outline.Patterns[i].Text)
		if w.verdicts = append(w.verdicts, verdict); verdict != pattern.None {
			decoded, undecided = outline, undecided || verdict != pattern.All
		}
	}
	if undecided {
		decoded = w.frame.Column(column)
	}
	if w.frame.Err() != nil {
		return nil
	}
	// One search of all the blobs is faster than one for each.
	if undecided && c.inBlobs != nil && len(decoded.Blobs()) > 0 && !c.inBlobs(decoded.Blobs()) {
		for i := range decoded.Patterns {
			if decoded.Patterns[i].Text.IsBlob() {
				w.verdicts[i] = pattern.None
			}
		}
	}
	return decoded
}

func (w *worker) mark(c *condition, column *block.Column, rows []uint32) {
	states, verdicts := w.states, w.verdicts
	last, matched := ^uint32(0), false
	if !column.Dense {
		rows = column.Rows
	}
	for cell, row := range rows {
		if column.Dense {
			cell = int(row)
		}
		if value := column.Values[cell]; value != last {
			if states[row] != undecided {
				continue
			}
			verdict := verdicts[column.PatternOf[value]]
			last, matched = value, verdict == pattern.All || verdict != pattern.None && c.matches(column, value)
		}
		if matched {
			states[row] = found
		}
	}
}
