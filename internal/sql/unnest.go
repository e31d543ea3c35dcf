package sql

import (
	"context"
	"slices"

	"edgelog/internal/sql/expr"
	"edgelog/internal/sql/syntax"
	"edgelog/internal/sql/value"
)

// An unnestStep repeats each row for every element of an array. A row with no array gives none.
type unnestStep struct {
	plan           *plan
	input          step
	source         syntax.Item
	array, element *expr.Node
}

func (p *plan) unnest(from relation, array syntax.Item) relation {
	u := &unnestStep{p, from.step, array, p.compile(array.Expr, p.scopeOf(from)), p.newColumn(value.Null)}
	return relation{u, append(slices.Clip(from.star), array.Name), func(name *syntax.Expr) *expr.Node {
		if n := p.reach(name, array.Name, u.element); n != nil {
			return n
		}
		return from.find(name)
	}, from.aliases}
}

func (u *unnestStep) explain() []line {
	return append(u.input.explain(), line{"unnest", u.source.Expr.String() + " AS " + u.source.Name})
}

func (u *unnestStep) run(ctx context.Context, d demand, sink expr.Sink) error {
	carried := without(d.slots, u.element.Slot())
	slots := append([]int{u.element.Slot()}, carried...)
	return u.input.run(ctx, demand{slots: expr.Slots(carried, u.array), anyOrder: d.anyOrder}, func(b *expr.Batch) error {
		arrays, row := u.array.Eval(b), b.Values(len(slots))
		return expr.Collect(u.plan.shape, slots, untilDone(ctx, sink), func(rows *expr.Collector) error {
			for i := 0; i < b.Len && b.Err == nil; i++ {
				if !arrays.At(i).IsArray() {
					continue
				}
				for j, slot := range carried {
					row[1+j] = b.Columns[slot].At(i)
				}
				for row[0] = range arrays.At(i).Elements {
					if err := rows.Add(row); err != nil {
						return err
					}
				}
			}
			return b.Err
		})
	})
}
