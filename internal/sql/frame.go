package sql

import (
	"slices"

	"edgelog/internal/sql/expr"
	"edgelog/internal/sql/group"
	"edgelog/internal/sql/syntax"
	"edgelog/internal/sql/value"
)

// maxFrameRows bounds a frame whose aggregates are computed anew for each row: its start moves, or it grows under a percentile.
const maxFrameRows = 10_000

// A frameStep computes the aggregates that have one window. Its rows keep their order.
type frameStep struct {
	plan       *plan
	input      step
	source     *syntax.Window
	partition  []*expr.Node
	order      []*expr.Node
	directions []value.Direction
	isRange    bool
	start, end frameBound
	isBounded  bool // by maxFrameRows

	aggregates []*group.Aggregate
	slots      []int
	position   *expr.Node // numbers the rows, for first and last
}

// A frameBound is one end of a frame.
type frameBound struct {
	isUnbounded bool
	offset      value.Value // to add to a row's number or key; NULL for the current row
}

// frame plans the window of a call.
func (p *plan) frame(input step, e *syntax.Expr, in scope) *frameStep {
	w := e.Over
	f := &frameStep{plan: p, input: p.sort(input, w.OrderBy, in), source: w, partition: p.compileAll(w.PartitionBy, in), position: p.newColumn(value.Int)}
	for _, key := range w.OrderBy {
		f.order, f.directions = append(f.order, expr.AsNumber(p.compile(key.Expr, in))), append(f.directions, key.Direction)
	}
	frame := syntax.Frame{IsRange: true, Start: syntax.Bound{Side: syntax.Preceding}}
	if w.Frame != nil {
		frame = *w.Frame
	}
	f.isRange = frame.IsRange
	f.start, f.end = f.bound(frame.Start), f.bound(frame.End)
	f.isBounded = !f.start.isUnbounded
	return f
}

func (f *frameStep) bound(b syntax.Bound) frameBound {
	if b.Offset == nil {
		return frameBound{isUnbounded: b.IsUnbounded()}
	}
	var offset value.Value
	switch {
	case !f.isRange:
		offset = value.Of(value.Int, int64(f.plan.count(b.Offset, "ROWS", maxFrameRows-1)))
	case len(f.order) != 1:
		syntax.Fail(b.Offset.At, "RANGE with an offset needs one key in ORDER BY")
	case f.order[0].Kind == value.Time || f.order[0].Kind == value.Span:
		offset = value.Of(value.Span, f.plan.interval(b.Offset, "RANGE over a time"))
	default:
		if offset = f.plan.constant(b.Offset); !offset.Kind.IsNumber() || offset.Float() < 0 {
			syntax.Fail(b.Offset.At, "RANGE takes a number from 0 here, or an interval if it is ordered by a time such as ts")
		}
	}
	if isReversed := f.isRange && f.directions[0].Desc; isReversed != (b.Side == syntax.Preceding) {
		offset = value.Negate(offset)
	}
	return frameBound{offset: offset}
}

func (f *frameStep) add(e *syntax.Expr, in scope) *expr.Node {
	if e.Distinct && !f.start.isUnbounded {
		syntax.Fail(e.At, "DISTINCT needs a frame that starts at UNBOUNDED PRECEDING")
	}
	a := group.Compile(e, f.plan.compileAll(aggregated(e), in), func() []*expr.Node { return []*expr.Node{f.position} })
	if grows := !f.end.isUnbounded && (!f.isRange || len(f.order) > 0); grows && (e.Name == "median" || e.Name == "percentile") {
		f.isBounded = true
	}
	n := f.plan.newColumn(a.Kind)
	n.IsMessage = e.Name != "count" && a.Args[0].IsMessage
	f.aggregates, f.slots = append(f.aggregates, a), append(f.slots, n.Slot())
	return n
}

// heldNodes are what a partition keeps of a row: the keys that RANGE goes by, then the aggregates' arguments.
func (f *frameStep) heldNodes() (nodes []*expr.Node, keys int) {
	if f.isRange {
		nodes = slices.Clone(f.order)
	}
	keys = len(nodes)
	for _, a := range f.aggregates {
		nodes = append(nodes, a.Args...)
	}
	return nodes, keys
}

func (f *frameStep) explain() []line {
	return append(f.input.explain(), line{"window", f.source.String()})
}
