package sql

import (
	"bytes"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"edgelog/internal/sql/expr"
	"edgelog/internal/sql/syntax"
	"edgelog/internal/sql/usage"
	"edgelog/internal/sql/value"
)

const (
	sortAdvice = "add a LIMIT, narrow it with WHERE, select fewer columns, order by ts alone"
	// rowOverheadBytes covers a row's slice in a list that is growing, and the rounding up of its bytes.
	rowOverheadBytes = 56
)

type sortStep struct {
	plan       *plan
	input      step
	sources    []syntax.Order
	keys       []*expr.Node
	directions []value.Direction
}

// sort leaves the order to an earlier step, where one can give it.
func (p *plan) sort(input step, order []syntax.Order, in scope) step {
	s := &sortStep{plan: p, input: input, sources: order}
	for _, key := range order {
		s.keys, s.directions = append(s.keys, expr.AsNumber(p.compile(key.Expr, in))), append(s.directions, key.Direction)
	}
	if len(order) == 0 || arrange(input, s.keys, s.directions) {
		return input
	}
	return s
}

// arrange reports whether a step's rows can come in the order of some keys with no sorting, and if so sees to it.
// The store reads in order of time, and groups come in any order of their keys.
func arrange(s step, keys []*expr.Node, directions []value.Direction) bool {
	switch s := s.(type) {
	case *scanStep:
		if len(keys) > 1 || !s.table.IsTime(keys[0]) {
			return false
		}
		if !s.fixed {
			s.fixed, s.table.Query.Forward = true, !directions[0].Desc
		}
		return s.table.Query.Forward != directions[0].Desc
	case *groupStep:
		return s.arrange(keys, directions)
	case *fillStep:
		return s.arrange(keys, directions)
	case *sortStep:
		return slices.Equal(s.keys, keys) && slices.Equal(s.directions, directions)
	case *filterStep:
		return arrange(s.input, keys, directions)
	case *unnestStep:
		return arrange(s.input, keys, directions)
	case *joinStep:
		return arrange(s.left, keys, directions)
	case *frameStep:
		return arrange(s.input, keys, directions)
	case *windowStep:
		return s.ahead == 0 && arrange(s.input, keys, directions)
	}
	return false
}

func (s *sortStep) explain() []line {
	return append(s.input.explain(), line{"sort", syntax.List(s.sources)})
}

func (s *sortStep) run(ctx context.Context, d demand, sink expr.Sink) error {
	r := sorter{sortStep: s, nodes: slices.Concat(s.keys, expr.Columns(d.slots)), wanted: d.rows, account: s.plan.share.Account(sortAdvice)}
	defer r.account.Close()
	needed := demand{slots: expr.Slots(nil, r.nodes...), anyOrder: true}
	if _, isConstant := s.keys[0].Constant(); r.wanted > 0 && !isConstant {
		needed.screens = []*expr.Node{expr.Test(s.keys[0], r.mayBeWanted)}
	}
	if err := s.input.run(ctx, needed, r.add); err != nil {
		return err
	}
	r.trim()
	row := make([]value.Value, len(r.nodes))
	return expr.Collect(s.plan.shape, d.slots, untilDone(ctx, sink), func(rows *expr.Collector) error {
		for _, encoded := range r.rows {
			value.DecodeRow(row, encoded)
			if err := rows.Add(row[len(s.keys):]); err != nil {
				return err
			}
		}
		return nil
	})
}

// A sorter holds encoded rows, keys first. If only the first few are wanted, it drops the others as it goes.
type sorter struct {
	*sortStep
	nodes  []*expr.Node
	wanted int

	mutex   sync.Mutex
	account *usage.Account
	rows    [][]byte
	cutoff  atomic.Pointer[[]byte] // no row after it is wanted
}

// compare settles ties by the other columns, so that an answer does not depend on the order of reading.
func (s *sorter) compare(a, b []byte) int {
	if order := value.CompareRows(a, b, s.directions); order != 0 {
		return order
	}
	return bytes.Compare(a, b)
}

func (s *sorter) mayBeWanted(firstKey value.Value) bool {
	cutoff := s.cutoff.Load()
	if cutoff == nil {
		return true
	}
	last, _ := value.Decode(*cutoff)
	return s.directions[0].Compare(firstKey, last) <= 0
}

func (s *sorter) add(b *expr.Batch) error {
	vectors := expr.EvalAll(nil, s.nodes, b)
	if b.Err != nil {
		return b.Err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for row := range b.Len {
		if !s.mayBeWanted(vectors[0].At(row)) {
			continue
		}
		b.Buffer = expr.Encode(b.Buffer[:0], vectors, row)
		if cutoff := s.cutoff.Load(); cutoff != nil && s.compare(b.Buffer, *cutoff) >= 0 {
			continue
		}
		s.rows = append(s.rows, bytes.Clone(b.Buffer))
		if s.account.Add(len(b.Buffer) + rowOverheadBytes); s.wanted > 0 && len(s.rows) > s.wanted+s.wanted/2+16 {
			s.trim()
		}
	}
	return s.account.Settle()
}

func (s *sorter) trim() {
	if slices.SortFunc(s.rows, s.compare); s.wanted == 0 || len(s.rows) < s.wanted {
		return
	}
	for _, dropped := range s.rows[s.wanted:] {
		s.account.Add(-len(dropped) - rowOverheadBytes)
	}
	s.rows = slices.Delete(s.rows, s.wanted, len(s.rows))
	s.cutoff.Store(new(s.rows[s.wanted-1]))
}
