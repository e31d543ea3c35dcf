package sql

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"edgelog/internal/sql/expr"
)

// A step makes rows, mostly from those of another.
type step interface {
	run(ctx context.Context, d demand, sink expr.Sink) error
	// explain describes the steps up to this one, once they have run.
	explain() []line
}

// A demand says what the next step needs.
type demand struct {
	slots    []int
	anyOrder bool         // and its sink is quick, and safe for concurrent use
	rows     int          // it takes no more than these; 0 is all
	screens  []*expr.Node // it has no use for rows that fail any of these
}

type line struct{ step, detail string }

// oneRow is the FROM of a SELECT that has none.
type oneRow struct{ *plan }

func (o oneRow) explain() []line { return nil }

func (o oneRow) run(_ context.Context, _ demand, sink expr.Sink) error {
	return expr.Collect(o.shape, nil, sink, func(rows *expr.Collector) error { return rows.Add(nil) })
}

// restrict applies each of the conditions that AND joins, as near to the table as it can.
func (p *plan) restrict(input step, condition *expr.Node) step {
	if condition.Name == "and" {
		return p.restrict(p.restrict(input, condition.Args[0]), condition.Args[1])
	}
	switch input := input.(type) {
	case *scanStep:
		input.table.Restrict(condition)
		return input
	case *unnestStep:
		if !slices.Contains(expr.Slots(nil, condition), input.element.Slot()) {
			input.input = p.restrict(input.input, condition)
			return input
		}
	case *joinStep:
		if !input.readsRight(condition) {
			input.left = p.restrict(input.left, condition)
			return input
		}
	}
	return &filterStep{input, condition}
}

type filterStep struct {
	input     step
	condition *expr.Node
}

func (f *filterStep) explain() []line {
	return append(f.input.explain(), line{"filter", "a condition"})
}

func (f *filterStep) run(ctx context.Context, d demand, sink expr.Sink) error {
	needed := demand{slots: expr.Slots(d.slots, f.condition), anyOrder: d.anyOrder, screens: d.screens}
	return f.input.run(ctx, needed, func(b *expr.Batch) error {
		if b.Pick(b.Passing(f.condition), d.slots); b.Err != nil || b.Len == 0 {
			return b.Err
		}
		return sink(b)
	})
}

type limitStep struct {
	input      step
	skip, rows int // rows is negative for all
}

func (l *limitStep) explain() []line {
	detail := fmt.Sprintf("after the first %d", l.skip)
	if l.rows >= 0 {
		detail = fmt.Sprintf("rows %d to %d", l.skip+1, l.skip+l.rows)
	}
	return append(l.input.explain(), line{"limit", detail})
}

func (l *limitStep) run(ctx context.Context, d demand, sink expr.Sink) error {
	if l.rows == 0 {
		return nil
	}
	enough, skip, left, needed := errors.New("enough rows"), l.skip, l.rows, demand{slots: d.slots}
	if left > 0 {
		needed.rows = skip + left
	}
	err := l.input.run(ctx, needed, func(b *expr.Batch) error {
		first, end := min(skip, b.Len), b.Len
		if skip -= first; l.rows > 0 {
			end = min(end, first+left)
			left -= end - first
		}
		for _, slot := range d.slots {
			b.Columns[slot] = b.Columns[slot].Cut(first, end)
		}
		if b.Len = end - first; b.Len > 0 {
			if err := sink(b); err != nil || left != 0 {
				return err
			}
			return enough
		}
		return nil
	})
	if errors.Is(err, enough) {
		return nil
	}
	return err
}

func without(slots []int, own ...int) []int {
	return slices.DeleteFunc(slices.Clone(slots), func(slot int) bool { return slices.Contains(own, slot) })
}

// untilDone is for the steps that make rows without asking the store, which would notice a cancellation.
func untilDone(ctx context.Context, sink expr.Sink) expr.Sink {
	return func(b *expr.Batch) error {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return sink(b)
	}
}
