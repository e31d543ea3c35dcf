package sql

import (
	"cmp"
	"fmt"
	"slices"

	"edgelog/internal/sql/expr"
	"edgelog/internal/sql/group"
	"edgelog/internal/sql/series"
	"edgelog/internal/sql/syntax"
	"edgelog/internal/sql/table"
	"edgelog/internal/sql/value"
	"edgelog/internal/text/typo"
)

// A groupStep serves GROUP BY and DISTINCT. Unless its rows are sorted later, they are in order of key.
type groupStep struct {
	plan       *plan
	input      step
	sources    []*syntax.Expr
	keys       []*expr.Node
	aggregates []*group.Aggregate
	slots      []int // of the keys, then the aggregates

	directions []value.Direction // of the keys
	fixed      int               // a later step relies on the order of this many keys
	inOrderOf  *syntax.Expr      // the time by which some aggregate needs its rows, or nil
	passes     int               // over the input, in the latest run
}

// A timeOrder gives the columns that first and last order rows by unless told: ts, then arrival.
// At is the place of the call, for errors.
type timeOrder func(at int) []*expr.Node

func (p *plan) timeOrder(from relation) timeOrder {
	return func(at int) []*expr.Node {
		time, arrival := from.find(column(at, "ts")), from.find(column(at, table.Arrival))
		if time == nil {
			syntax.Fail(at, "first and last go by ts, which is not here: say what to go by, as in last(temp, t)")
		}
		p.weigh(at, 2*nodeWeight)
		if arrival == nil || !slices.ContainsFunc(p.scans, func(s *scanStep) bool { return s.table.IsTime(time) }) {
			return []*expr.Node{time}
		}
		return []*expr.Node{time, arrival}
	}
}

// group plans a grouping, and gives the scope of the clauses after it. For DISTINCT, order is nil, and that
// scope has no aggregates. It calls refuse, which must fail, for a column or an aggregate that it does not have.
func (p *plan) group(input step, keys []*syntax.Expr, in scope, order timeOrder, refuse func(*syntax.Expr)) (*groupStep, scope) {
	g := &groupStep{plan: p, input: input, sources: keys, keys: p.compileAll(keys, in), directions: make([]value.Direction, len(keys))}
	known := map[string]*expr.Node{}
	add := func(e *syntax.Expr, kind value.Kind) *expr.Node {
		n := p.newColumn(kind)
		known[e.Key()], g.slots = n, append(g.slots, n.Slot())
		return n
	}
	for i, key := range keys {
		add(key, g.keys[i].Kind).IsMessage = g.keys[i].IsMessage
	}
	return g, func(e *syntax.Expr) *expr.Node {
		switch n := known[e.Key()]; {
		case n != nil:
			return n
		case series.IsAccessor(e) && order != nil:
			a := g.compileSeries(e, in)
			g.aggregates = append(g.aggregates, a)
			return add(e, a.Kind)
		case group.IsAggregate(e) && order != nil:
			a := group.Compile(e, p.compileAll(aggregated(e), in), func() []*expr.Node { return order(e.At) })
			g.aggregates = append(g.aggregates, a)
			result := add(e, a.Kind)
			result.IsMessage = e.Name != "count" && a.Args[0].IsMessage
			return result
		case e.Form == syntax.Column, group.IsAggregate(e):
			refuse(e)
		}
		return nil
	}
}

// refuseUngrouped fails because a column is not among the keys of GROUP BY. If a key looks like a
// misspelling of it, the error points there instead. Known lists the columns that surely exist.
func (s *selection) refuseUngrouped(column *syntax.Expr, keys []*syntax.Expr, known []string) {
	meant := []string{column.Name}
	for _, o := range s.outputs {
		if o.Expr.Find(func(e *syntax.Expr) bool { return e == column }) != nil {
			meant = append(meant, o.Name)
		}
	}
	isSuspect := func(key *syntax.Expr) bool {
		return key.Form == syntax.Column && !s.selects(key.Name) && typo.Suggest(key.Name, meant) != ""
	}
	suggestion := ""
	for _, key := range keys {
		switch suspect := key.Find(isSuspect); {
		case suspect == nil:
		case slices.Contains(known, suspect.Name):
			suggestion = typo.Suggest(column.Name, []string{suspect.Name})
		default:
			syntax.Fail(suspect.At, "GROUP BY has %s, which leaves %s ungrouped%s", suspect, column, typo.Suggest(suspect.Name, meant))
		}
	}
	syntax.Fail(column.At, "%s must be in GROUP BY, or inside an aggregate such as last(…)%s", column, suggestion)
}

// selects reports whether any output uses the column of this name.
func (s *selection) selects(name string) bool {
	return s.findAll(nil, func(e *syntax.Expr) bool { return e.Form == syntax.Column && e.Name == name }) != nil
}

// aggregated gives an aggregate's arguments. A FILTER makes the first NULL, which every aggregate skips.
func aggregated(e *syntax.Expr) []*syntax.Expr {
	args := e.Args
	if e.Name == "count" && len(args) == 1 && args[0].Form == syntax.Star {
		args = nil
	}
	switch {
	case e.Filter == nil:
		return args
	case len(args) > 0:
		return append([]*syntax.Expr{call(e.At, "if", e.Filter, args[0], &syntax.Expr{})}, args[1:]...)
	case e.Name == "count":
		return []*syntax.Expr{call(e.At, "if", e.Filter, &syntax.Expr{Value: value.OfBool(true)}, &syntax.Expr{})}
	}
	return nil
}

// compileSeries makes an aggregate that takes readings in order of time, and sees that they come so.
func (g *groupStep) compileSeries(e *syntax.Expr, in scope) *group.Aggregate {
	p, c := g.plan, series.Parse(e, g.plan.interval)
	time := p.compile(c.Time, in)
	switch {
	case time.Kind != value.Time:
		syntax.Fail(c.Time.At, "%s is not known to be a time: use ts, or cast it, as in sampled::timestamp", c.Time)
	case g.inOrderOf == nil:
		g.inOrderOf, g.input = c.Time, p.sort(g.input, []syntax.Order{{Expr: c.Time}}, in)
	case g.inOrderOf.Key() != c.Time.Key():
		syntax.Fail(c.Time.At, "the readings of one SELECT go by one time, and here that is %s", g.inOrderOf)
	}
	return group.CompileSeries(e, c.Measure, expr.AsNumber(p.compile(c.Reading, in)), time)
}

// keyAt gives the place of the key that a node of a later step reads, or -1.
func (g *groupStep) keyAt(n *expr.Node) int { return slices.Index(g.slots[:len(g.keys)], n.Slot()) }

// arrange moves some keys to the front, since groups come in order of key.
func (g *groupStep) arrange(keys []*expr.Node, directions []value.Direction) bool {
	for i, key := range keys {
		at := g.keyAt(key)
		isRepeated := slices.ContainsFunc(keys[:i], func(other *expr.Node) bool { return other.Slot() == key.Slot() })
		if at < 0 || isRepeated || i < g.fixed && (at != i || g.directions[i] != directions[i]) {
			return false
		}
	}
	for i, key := range keys {
		at := g.keyAt(key)
		moveForward(g.keys, at, i)
		moveForward(g.slots, at, i)
		g.directions[i] = directions[i]
	}
	g.fixed = max(g.fixed, len(keys))
	return true
}

func moveForward[T any](list []T, from, to int) {
	moved := list[from]
	copy(list[to+1:], list[to:from])
	list[to] = moved
}

func (g *groupStep) explain() []line {
	detail := cmp.Or(syntax.List(g.sources), "all rows as one")
	if g.passes > 1 {
		detail += fmt.Sprintf(", in %d passes", g.passes)
	}
	return append(g.input.explain(), line{"group", detail})
}
