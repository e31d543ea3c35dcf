package sql

import (
	"bytes"
	"context"
	"slices"

	"edgelog/internal/sql/expr"
	"edgelog/internal/sql/group"
	"edgelog/internal/sql/syntax"
	"edgelog/internal/sql/table"
	"edgelog/internal/sql/usage"
	"edgelog/internal/sql/value"
)

const joinAdvice = "put the smaller table after JOIN, and make it a subquery with WHERE or GROUP BY"

// A joinStep holds the rows of its right side in memory, and adds the matching ones to each row of its left.
type joinStep struct {
	plan                *plan
	left, right         step
	source              syntax.Join
	leftKeys, rightKeys []*expr.Node
	// columns has, by slot, what the right side computes for later steps. They cannot do that themselves,
	// since even a constant must be NULL in a row with no match.
	columns map[int]*expr.Node
}

func (p *plan) join(left, right relation, source syntax.Join) relation {
	p.weigh(source.At, nodeWeight)
	j := &joinStep{plan: p, left: left.step, right: right.step, source: source, columns: map[int]*expr.Node{}}
	if len(right.aliases) > 0 && slices.Contains(left.aliases, right.aliases[0]) {
		syntax.Fail(source.At, "both sides of this join are called %s: give one another name with AS", right.aliases[0])
	}
	joined := relation{step: j, star: j.star(left, right), aliases: slices.Concat(left.aliases, right.aliases)}
	joined.find = func(name *syntax.Expr) *expr.Node {
		if !j.isOnRight(name, left, right) {
			if n := left.find(name); n != nil || name.Name == table.Arrival || left.unqualified(name.Name) != name.Name {
				return n
			}
		}
		return j.passOn(right.find(name))
	}
	for _, name := range source.Using {
		j.leftKeys = append(j.leftKeys, p.compile(name, p.scopeOf(left)))
		j.rightKeys = append(j.rightKeys, p.compile(name, p.scopeOf(right)))
	}
	for _, condition := range conjuncts(source.On) {
		rest := j.takeCondition(condition, p.scopeOf(joined), p.scopeOf(right))
		switch {
		case rest == nil:
		case source.IsLeft:
			syntax.Fail(condition.At, "ON of a LEFT JOIN takes equalities between the two sides, and conditions on the right side alone")
		default:
			joined.step = p.restrict(joined.step, rest)
		}
	}
	return joined
}

// conjuncts gives the conditions that AND joins.
func conjuncts(e *syntax.Expr) []*syntax.Expr {
	switch {
	case e == nil:
		return nil
	case e.Form == syntax.Call && e.Name == "and":
		return append(conjuncts(e.Args[0]), conjuncts(e.Args[1])...)
	}
	return []*syntax.Expr{e}
}

func (j *joinStep) isShared(name string) bool {
	return slices.ContainsFunc(j.source.Using, func(shared *syntax.Expr) bool { return shared.Name == name })
}

// star lists the columns of SELECT *. A column of USING appears once. Any other name that both sides have appears
// twice, the second time with the right side's alias before it.
func (j *joinStep) star(left, right relation) []string {
	star := slices.Clone(left.star)
	for _, name := range right.star {
		switch {
		case j.isShared(name):
		case slices.Contains(left.star, name) && len(right.aliases) > 0:
			star = append(star, right.aliases[0]+"."+name)
		default:
			star = append(star, name)
		}
	}
	return star
}

// isOnRight says which side a name is meant for. Any name may be a field of a table, so one with no alias is
// the left side's unless only the right side is known to have it.
func (j *joinStep) isOnRight(name *syntax.Expr, left, right relation) bool {
	if right.unqualified(name.Name) != name.Name {
		return true
	}
	if left.unqualified(name.Name) != name.Name || j.isShared(name.Name) || !right.lists(name.Name) {
		return false
	}
	if left.lists(name.Name) && !name.IsImplied {
		syntax.Fail(name.At, "both sides of the join have %s: put the name of a table and a dot before it, or join with USING (%[1]s)", name)
	}
	return !left.lists(name.Name)
}

// passOn gives the column in which later steps get a node of the right side.
func (j *joinStep) passOn(own *expr.Node) *expr.Node {
	if own == nil {
		return nil
	}
	n := j.plan.newColumn(own.Kind)
	for slot, known := range j.columns {
		if known == own {
			n = expr.Column(slot, own.Kind)
		}
	}
	j.columns[n.Slot()], n.IsMessage = own, own.IsMessage
	return n
}

func (j *joinStep) isRightSlot(slot int) bool { return j.columns[slot] != nil }

func (j *joinStep) readsRight(n *expr.Node) bool {
	return slices.ContainsFunc(expr.Slots(nil, n), j.isRightSlot)
}

func (j *joinStep) readsLeft(n *expr.Node) bool {
	return len(slices.DeleteFunc(expr.Slots(nil, n), j.isRightSlot)) > 0
}

// takeCondition makes a key of an equality between the sides, and narrows the right side by a condition on that alone.
// It gives back any other condition, compiled.
func (j *joinStep) takeCondition(e *syntax.Expr, both, right scope) (rest *expr.Node) {
	p := j.plan
	condition := p.compile(e, both)
	if !j.readsLeft(condition) {
		j.right = p.restrict(j.right, p.compile(e, right))
		return nil
	}
	if e.Form != syntax.Call || e.Name != "=" {
		return condition
	}
	for i, side := range e.Args {
		own, other := p.compile(side, both), p.compile(e.Args[1-i], both)
		if !j.readsRight(own) && !j.readsLeft(other) && j.readsRight(other) {
			j.leftKeys, j.rightKeys = append(j.leftKeys, own), append(j.rightKeys, p.compile(e.Args[1-i], right))
			return nil
		}
	}
	return condition
}

func (j *joinStep) explain() []line {
	detail := "every row with every row"
	if j.source.On != nil {
		detail = "ON " + j.source.On.String()
	} else if j.source.Using != nil {
		detail = "USING (" + syntax.List(j.source.Using) + ")"
	}
	return append(slices.Concat(j.left.explain(), j.right.explain()), line{"join", detail})
}

// A joinTable has the encoded rows of the right side, by key.
type joinTable struct {
	keys usage.Keys
	rows usage.List[[][]byte]
}

func (j *joinStep) run(ctx context.Context, d demand, sink expr.Sink) error {
	var own []int
	var nodes []*expr.Node
	for _, slot := range d.slots {
		if j.isRightSlot(slot) {
			own, nodes = append(own, slot), append(nodes, j.columns[slot])
		}
	}
	account := j.plan.share.Account(joinAdvice)
	defer account.Close()
	held, err := j.hold(ctx, nodes, account)
	if err != nil {
		return err
	}
	carried := without(d.slots, own...)
	needed := demand{slots: expr.Slots(carried, j.leftKeys...), anyOrder: d.anyOrder, screens: slices.DeleteFunc(slices.Clone(d.screens), j.readsRight)}
	var unmatched [][]byte
	if j.source.IsLeft {
		unmatched = [][]byte{bytes.Repeat(value.Value{}.Encode(nil), len(own))}
	}
	slots := slices.Concat(own, carried)
	return j.left.run(ctx, needed, func(b *expr.Batch) error {
		keys, row := comparableKeys(j.leftKeys, j.rightKeys, b), b.Values(len(slots))
		return expr.Collect(j.plan.shape, slots, untilDone(ctx, sink), func(out *expr.Collector) error {
			for i := 0; i < b.Len && b.Err == nil; i++ {
				for at, slot := range carried {
					row[len(own)+at] = b.Columns[slot].At(i)
				}
				matches := unmatched
				b.Buffer = expr.Encode(b.Buffer[:0], keys, i)
				if number, found := held.keys.Find(b.Buffer); found && !hasNull(keys, i) {
					matches = *held.rows.At(number)
				}
				for _, match := range matches {
					value.DecodeRow(row[:len(own)], match)
					if err := out.Add(row); err != nil {
						return err
					}
				}
			}
			return b.Err
		})
	})
}

// hold reads the right side.
func (j *joinStep) hold(ctx context.Context, nodes []*expr.Node, account *usage.Account) (*joinTable, error) {
	held := &joinTable{}
	return held, j.right.run(ctx, demand{slots: expr.Slots(nil, slices.Concat(j.rightKeys, nodes)...)}, func(b *expr.Batch) error {
		keys, columns := comparableKeys(j.rightKeys, j.leftKeys, b), expr.EvalAll(nil, nodes, b)
		if b.Err != nil {
			return b.Err
		}
		numbers := group.Number(&held.keys, keys, b, account)
		held.rows.Grow(held.keys.Len(), account)
		for row, number := range numbers {
			b.Buffer = expr.Encode(b.Buffer[:0], columns, row)
			*held.rows.At(number) = append(*held.rows.At(number), bytes.Clone(b.Buffer))
			account.Add(len(b.Buffer) + rowOverheadBytes)
		}
		return account.Settle()
	})
}

// comparableKeys evaluates the keys of one side. A number becomes text if the other side's key is always text,
// so that a device matches a field with its name as a number.
func comparableKeys(keys, others []*expr.Node, b *expr.Batch) []expr.Vector {
	vectors := expr.EvalAll(nil, keys, b)
	for i, other := range others {
		if other.Kind != value.Text || keys[i].Kind == value.Text {
			continue
		}
		texts := b.Values(len(vectors[i].Values))
		for at, v := range vectors[i].Values {
			if texts[at] = v; v.Kind.IsNumber() {
				texts[at] = text(v.String())
			}
		}
		vectors[i].Values = texts
	}
	return vectors
}

func hasNull(vectors []expr.Vector, row int) bool {
	return slices.ContainsFunc(vectors, func(v expr.Vector) bool { return v.At(row).Kind == value.Null })
}
