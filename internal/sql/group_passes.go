package sql

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"edgelog/internal/sql/expr"
	"edgelog/internal/sql/group"
	"edgelog/internal/sql/syntax"
	"edgelog/internal/sql/usage"
	"edgelog/internal/sql/value"
	"edgelog/internal/storage/fault"
)

const (
	// maxPasses bounds how often one grouping reads its input, since a pass may have to read all of it.
	maxPasses = 500
	// keyValueBytes is the size of a keyValue in a list that is growing.
	keyValueBytes = 128
)

// A groupRun is one run of a groupStep.
//
// Groups that do not fit in memory together are made in several passes over the input, each for a range of
// the first key. So they still come in order of key, and nothing is written to flash. If one value of the
// first key has too many groups, the second key divides those, and so on.
type groupRun struct {
	*groupStep
	out    *expr.Collector
	sorted bool
	notes  group.Notes
}

// An inputShare is the rows that pass some tests. Its hints are conditions that follow from those,
// in a form by which the store can skip blocks.
type inputShare struct{ tests, hints []*expr.Node }

// A keyValue is one value of a key, with the number of its rows and, if the key is made of ts, their times.
type keyValue struct {
	value          value.Value
	rows           int64
	oldest, newest value.Value
}

func (g *groupStep) run(ctx context.Context, d demand, sink expr.Sink) error {
	r := groupRun{groupStep: g, sorted: !d.anyOrder}
	g.passes = 0
	defer func() { g.plan.notes.add(r.notes.Texts...) }()
	return expr.Collect(g.plan.shape, g.slots, untilDone(ctx, sink), func(out *expr.Collector) error {
		r.out = out
		groups, err := r.pass(ctx, inputShare{}, g.keys, g.aggregates)
		return r.finish(ctx, groups, err, inputShare{}, 0)
	})
}

// pass groups a share of the input. The table must be closed even after an error.
func (r *groupRun) pass(ctx context.Context, share inputShare, keys []*expr.Node, aggregates []*group.Aggregate) (*group.Table, error) {
	needed := demand{slots: expr.Slots(nil, keys...), anyOrder: true, screens: share.hints}
	for _, a := range aggregates {
		needed.slots, needed.anyOrder = expr.Slots(needed.slots, a.Args...), needed.anyOrder && !a.NeedsOrder
	}
	input := r.input
	for _, test := range share.tests {
		input = &filterStep{input, test}
	}
	r.passes++
	groups := group.New(keys, aggregates, r.plan.share)
	return groups, input.run(ctx, needed, groups.Add)
}

// finish emits the groups of a pass, which ended with err. If they did not fit, it divides the share by a key.
func (r *groupRun) finish(ctx context.Context, groups *group.Table, err error, share inputShare, key int) error {
	defer groups.Close()
	switch {
	case groups.IsFull() && key < len(r.keys)-1:
		rows, _ := groups.Size()
		groups.Close()
		return r.divide(ctx, share, key, rows/2)
	case err != nil:
		return err
	}
	r.notes.Add(groups)
	if !r.sorted {
		return groups.Rows(nil, r.out.Add)
	}
	return groups.Rows(r.directions, r.out.Add)
}

// divide makes a pass for each range of a key. A range starts with about rowsPerPass rows, and later
// ones are sized to take half the memory, which leaves the rest to the steps that follow.
func (r *groupRun) divide(ctx context.Context, share inputShare, key int, rowsPerPass int64) error {
	account := r.plan.share.Account(group.Advice)
	defer account.Close()
	values, rowsLeft, err := r.listValues(ctx, share, key, account)
	for err == nil && len(values) > 0 {
		count, rows := 1, values[0].rows
		for ; count < len(values) && rows+values[count].rows <= rowsPerPass; count++ {
			rows += values[count].rows
		}
		part := r.narrow(share, key, values[:count])
		groups, passErr := r.pass(ctx, part, r.keys, r.aggregates)
		if groups.IsFull() && count > 1 {
			groups.Close()
			rowsPerPass = rows / 2
			continue
		}
		// Rows may have been sent by now, so it is too late to tell the caller to try again.
		if groups.IsFull() && errors.Is(passErr, fault.ErrBusy) && r.passes < maxPasses {
			groups.Close()
			if !r.plan.share.AwaitRoom(ctx) {
				return passErr
			}
			continue
		}
		_, bytes := groups.Size()
		if fitting := rows * (r.plan.share.Limit() / 2) / (bytes + 1); fitting > rowsPerPass || fitting < rows {
			rowsPerPass = fitting
		}
		values, rowsLeft = values[count:], rowsLeft-rows
		if passErr == nil && int64(r.passes)+min(int64(len(values)), rowsLeft/(rowsPerPass+1)) > maxPasses {
			passErr = fmt.Errorf("%w, even in %d passes over the records: %s, or raise the memory setting", usage.ErrExceeded, maxPasses, group.Advice)
		}
		err = r.finish(ctx, groups, passErr, part, key+1)
	}
	return err
}

// listValues gives the values of a key in their order, and the number of all rows.
func (r *groupRun) listValues(ctx context.Context, share inputShare, key int, account *usage.Account) (values []keyValue, rows int64, err error) {
	aggregates := []*group.Aggregate{group.Compile(call(0, "count"), nil, nil)}
	if time := r.timeIn(r.keys[key]); time != nil {
		aggregates = append(aggregates, group.Compile(call(0, "min"), []*expr.Node{time}, nil), group.Compile(call(0, "max"), []*expr.Node{time}, nil))
	}
	groups, err := r.pass(ctx, share, r.keys[key:key+1], aggregates)
	if err != nil {
		groups.Close()
		return nil, 0, err
	}
	defer groups.Close()
	err = groups.Rows(r.directions[key:key+1], func(row []value.Value) error {
		v := keyValue{value: row[0].Clone(), rows: row[1].Int()}
		if len(aggregates) > 1 {
			v.oldest, v.newest = row[2], row[3]
		}
		values, rows = append(values, v), rows+v.rows
		account.Add(keyValueBytes + v.value.Size())
		return account.Settle()
	})
	return values, rows, err
}

// timeIn gives the table's ts if a key is computed from that alone, as a bucket is; or else nil.
func (r *groupRun) timeIn(key *expr.Node) *expr.Node {
	if read := scanBelow(r.input); read != nil && len(expr.Slots(nil, key)) == 1 {
		return findNode(key, read.table.IsTime)
	}
	return nil
}

func findNode(n *expr.Node, test func(*expr.Node) bool) *expr.Node {
	if test(n) {
		return n
	}
	for _, arg := range n.Args {
		if found := findNode(arg, test); found != nil {
			return found
		}
	}
	return nil
}

// narrow gives the part of a share in which a key is in the range of some values.
func (r *groupRun) narrow(share inputShare, key int, values []keyValue) inputShare {
	node, direction, first, last := r.keys[key], r.directions[key], values[0], values[len(values)-1]
	inRange := expr.Test(node, func(v value.Value) bool {
		return direction.Compare(v, first.value) >= 0 && direction.Compare(v, last.value) <= 0
	})
	hint := inRange
	if time := r.timeIn(node); time != nil {
		oldest := slices.MinFunc(values, func(a, b keyValue) int { return value.Compare(a.oldest, b.oldest) }).oldest
		newest := slices.MaxFunc(values, func(a, b keyValue) int { return value.Compare(a.newest, b.newest) }).newest
		hint = r.comparison("between", time, oldest, newest)
	} else if names := textsOf(values); names != nil && node.Slot() >= 0 && node.Kind == value.Text && !node.IsMessage {
		hint = r.comparison("in", node, names...)
	}
	return inputShare{append(slices.Clip(share.tests), inRange), append(slices.Clip(share.hints), hint)}
}

// textsOf gives nil unless all the values are texts.
func textsOf(values []keyValue) (texts []value.Value) {
	for _, v := range values {
		if v.value.Kind != value.Text {
			return nil
		}
		texts = append(texts, v.value)
	}
	return texts
}

func (r *groupRun) comparison(operator string, subject *expr.Node, operands ...value.Value) *expr.Node {
	source, args := call(0, operator, column(0, "key")), []*expr.Node{subject}
	for _, v := range operands {
		source.Args, args = append(source.Args, &syntax.Expr{Value: v}), append(args, expr.Constant(v))
	}
	return r.plan.env.Call(source, args...)
}
