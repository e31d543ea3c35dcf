package sql

import (
	"context"
	"encoding/binary"
	"slices"

	"edgelog/internal/sql/expr"
	"edgelog/internal/sql/group"
	"edgelog/internal/sql/syntax"
	"edgelog/internal/sql/usage"
	"edgelog/internal/sql/value"
)

const (
	windowAdvice = "narrow it with WHERE, select fewer columns, partition by something with fewer values"
	// maxOffset bounds how far lag and lead look, since each partition holds that many rows.
	maxOffset = 100
)

// A windowStep computes lag, lead and row_number in one pass over ordered rows.
type windowStep struct {
	plan          *plan
	input         step
	source        *syntax.Window
	partition     []*expr.Node
	calls         []windowCall
	behind, ahead int // the furthest that any call looks
}

type windowCall struct {
	slot          int
	isRowNumber   bool
	offset        int // negative for lag
	arg, fallback *expr.Node
}

func isWindowFunction(e *syntax.Expr) bool {
	return e.Name == "lag" || e.Name == "lead" || e.Name == "row_number"
}

// windows plans the calls with OVER of a SELECT, as a step for each different window, and gives the scope that resolves them.
func (p *plan) windows(input step, calls []*syntax.Expr, in scope) (step, scope) {
	var aggregates, neighbours []*syntax.Expr
	for _, e := range calls {
		switch {
		case group.IsPlain(e.Name):
			aggregates = append(aggregates, e)
		case !isWindowFunction(e) || e.Distinct || e.Filter != nil:
			syntax.Fail(e.At, "%s is not supported with OVER: there are lag, lead, row_number, and aggregates such as avg", e)
		case len(e.Over.OrderBy) == 0:
			syntax.Fail(e.At, "%s needs an order, as in OVER (PARTITION BY device ORDER BY ts)", e.Name)
		default:
			neighbours = append(neighbours, e)
		}
	}
	// Aggregates go first, since they keep the order of the rows and lead does not.
	known := map[string]*expr.Node{}
	for _, same := range byWindow(aggregates) {
		f := p.frame(input, same[0], in)
		for _, e := range same {
			known[e.Key()] = f.add(e, in)
		}
		input = f
	}
	for _, same := range byWindow(neighbours) {
		source := same[0].Over
		w := &windowStep{plan: p, input: p.sort(input, source.OrderBy, in), source: source, partition: p.compileAll(source.PartitionBy, in)}
		for _, e := range same {
			known[e.Key()] = w.add(e, in)
		}
		input = w
	}
	return input, func(e *syntax.Expr) *expr.Node {
		if e.HasWindow() {
			return known[e.Key()]
		}
		return in(e)
	}
}

// byWindow puts the calls that have equal windows together, and leaves out those that are repeated.
func byWindow(calls []*syntax.Expr) (lists [][]*syntax.Expr) {
	places, seen := map[string]int{}, map[string]bool{}
	for _, e := range calls {
		if seen[e.Key()] {
			continue
		}
		at, known := places[e.Over.String()]
		if !known {
			at, lists = len(lists), append(lists, nil)
		}
		seen[e.Key()], places[e.Over.String()], lists[at] = true, at, append(lists[at], e)
	}
	return lists
}

func (w *windowStep) add(e *syntax.Expr, in scope) *expr.Node {
	null := expr.Constant(value.Value{})
	c, kind := windowCall{isRowNumber: e.Name == "row_number", arg: null, fallback: null}, value.Int
	if c.isRowNumber {
		expr.CheckArguments(e, len(e.Args), 0, 0)
	} else {
		expr.CheckArguments(e, len(e.Args), 1, 3)
		c.arg, c.offset = w.plan.compile(e.Args[0], in), 1
		if kind = c.arg.Kind; len(e.Args) > 1 {
			c.offset = w.plan.count(e.Args[1], e.Name, maxOffset)
		}
		if len(e.Args) > 2 {
			c.fallback, kind = w.plan.compile(e.Args[2], in), value.Null
		}
	}
	if e.Name == "lag" {
		c.offset = -c.offset
	}
	n := w.plan.newColumn(kind)
	c.slot, n.IsMessage = n.Slot(), c.arg.IsMessage
	w.calls, w.behind, w.ahead = append(w.calls, c), max(w.behind, -c.offset), max(w.ahead, c.offset)
	return n
}

func (w *windowStep) explain() []line {
	return append(w.input.explain(), line{"window", w.source.String()})
}

func (w *windowStep) run(ctx context.Context, d demand, sink expr.Sink) error {
	pass := windowPass{windowStep: w, account: w.plan.share.Account(windowAdvice)}
	defer pass.account.Close()
	var own []int
	var fallbacks []*expr.Node
	for _, c := range w.calls {
		own, pass.args, fallbacks = append(own, c.slot), append(pass.args, c.arg), append(fallbacks, c.fallback)
	}
	carried := without(d.slots, own...)
	pass.rest = append(fallbacks, expr.Columns(carried)...)
	pass.row, pass.neighbour = make([]value.Value, len(pass.rest)), make([]value.Value, len(own))
	needed := demand{slots: expr.Slots(nil, slices.Concat(w.partition, pass.args, pass.rest)...)}
	return expr.Collect(w.plan.shape, append(own, carried...), untilDone(ctx, sink), func(out *expr.Collector) error {
		pass.out = out
		if err := w.input.run(ctx, needed, pass.add); err != nil {
			return err
		}
		return pass.finish()
	})
}

// A windowPass is one run of a windowStep. It holds the latest rows of each partition, and emits a row
// once the later rows that lead needs have arrived.
type windowPass struct {
	*windowStep
	args []*expr.Node // the calls' first arguments, which lag and lead read from neighbouring rows
	rest []*expr.Node // the calls' defaults, then the columns that later steps need
	out  *expr.Collector

	account    *usage.Account
	keys       usage.Keys
	partitions usage.List[partition]

	held           [][]byte
	row, neighbour []value.Value
}

type partition struct {
	rows []byte // each row is its length, its args and, until it has been emitted, its rest
	seen int64  // rows so far
}

func (p *windowPass) add(b *expr.Batch) error {
	keys, args, rest := expr.EvalAll(nil, p.partition, b), expr.EvalAll(nil, p.args, b), expr.EvalAll(nil, p.rest, b)
	if b.Err != nil {
		return b.Err
	}
	account := p.account
	numbers := group.Number(&p.keys, keys, b, account)
	p.partitions.Grow(p.keys.Len(), account)
	var kept []byte
	for row, number := range numbers {
		part := p.partitions.At(number)
		part.seen++
		b.Buffer = expr.Encode(expr.Encode(b.Buffer[:0], args, row), rest, row)
		p.held = append(part.split(p.held[:0]), b.Buffer)
		if ready := len(p.held) - 1 - p.ahead; ready >= 0 {
			if err := p.emit(ready, part.seen); err != nil {
				return err
			}
		}
		kept = kept[:0]
		for _, encoded := range p.held[max(0, len(p.held)-p.behind-p.ahead):] {
			kept = append(binary.AppendUvarint(kept, uint64(len(encoded))), encoded...)
		}
		before := cap(part.rows)
		part.rows = append(part.rows[:0], kept...)
		account.Add(cap(part.rows) - before)
	}
	return account.Settle()
}

func (part *partition) split(rows [][]byte) [][]byte {
	for rest := part.rows; len(rest) > 0; {
		length, size := binary.Uvarint(rest)
		rows, rest = append(rows, rest[size:][:length]), rest[size:][length:]
	}
	return rows
}

// emit sends out the held row at an index. Seen is the row number of the last held row.
func (p *windowPass) emit(at int, seen int64) error {
	rest := value.DecodeRow(p.neighbour, p.held[at])
	value.DecodeRow(p.row, rest)
	p.held[at] = p.held[at][:len(p.held[at])-len(rest)]
	for i, c := range p.calls {
		if c.isRowNumber {
			p.row[i] = value.Of(value.Int, seen-int64(len(p.held)-1-at))
		} else if other := at + c.offset; other >= 0 && other < len(p.held) {
			value.DecodeRow(p.neighbour[:i+1], p.held[other])
			p.row[i] = p.neighbour[i]
		}
	}
	return p.out.Add(p.row)
}

func (p *windowPass) finish() error {
	for number := range uint32(p.keys.Len()) {
		part := p.partitions.At(number)
		p.held = part.split(p.held[:0])
		for at := max(0, len(p.held)-p.ahead); at < len(p.held); at++ {
			if err := p.emit(at, part.seen); err != nil {
				return err
			}
		}
	}
	return nil
}
