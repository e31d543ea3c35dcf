package sql

import (
	"strings"
	"time"

	"edgelog/internal/sql/expr"
	"edgelog/internal/sql/group"
	"edgelog/internal/sql/series"
	"edgelog/internal/sql/syntax"
	"edgelog/internal/sql/usage"
	"edgelog/internal/sql/value"
	"edgelog/internal/storage/scan"
)

// A weight estimates the memory that an expression takes once compiled. The length of the text does not
// bound that, since an alias or a WITH name can use one expression many times.
const (
	literalWeight = 1
	nodeWeight    = 20 // it takes a value for each row of a batch
	regexpWeight  = 800
	maxWeight     = 2000 * nodeWeight
	// batchValues is about as many values as the nodes of one batch may take together.
	batchValues = 48 << 10
)

// A plan is what the steps of one statement share.
type plan struct {
	*Engine
	text     string
	env      expr.Env
	base     scan.Query
	declared []string // tables that exist even with no records
	shape    expr.Shape
	weight   int
	notes    notes
	refused  []scan.Gap // the rows that an INSERT could not store
	share    *usage.Share

	scans []*scanStep // one for each use of a table
}

func newPlan(text string, now time.Time, base scan.Query) *plan {
	p := &plan{text: text, base: base}
	p.env.Now, p.env.Note = now, func(note string) { p.notes.add(note) }
	return p
}

// sizeBatches gives a heavier statement fewer rows in each batch, so that a batch's memory is bounded.
func (p *plan) sizeBatches() {
	p.shape.Rows = min(expr.MaxRows, batchValues*nodeWeight/(p.weight+1))
}

// weigh adds to the statement's weight, and fails at the given place if that passes the limit.
func (p *plan) weigh(at, weight int) {
	if p.weight += weight; p.weight > maxWeight {
		syntax.Fail(at, "the query has too many expressions: split it up")
	}
}

// newColumn gives a node for a slot that some step will fill.
func (p *plan) newColumn(kind value.Kind) *expr.Node { return expr.Column(p.shape.NewSlot(), kind) }

// A scope resolves the expressions that an earlier step has computed, such as columns, keys of GROUP BY
// and aggregates. It gives nil for any other.
type scope func(*syntax.Expr) *expr.Node

// columnsOf makes a scope of a function that finds names.
func columnsOf(find func(name *syntax.Expr) *expr.Node) scope {
	return func(e *syntax.Expr) *expr.Node {
		if e.Form == syntax.Column {
			return find(e)
		}
		return nil
	}
}

// compile turns an expression into a node that can be evaluated on a batch.
func (p *plan) compile(e *syntax.Expr, in scope) *expr.Node {
	if e.Form == syntax.Literal {
		p.weigh(e.At, literalWeight)
		return expr.Constant(e.Value)
	}
	p.weigh(e.At, nodeWeight)
	switch n := in(e); {
	case n != nil:
		return n
	case e.Form == syntax.Column:
		syntax.Fail(e.At, "there is no column %q here: text goes in 'single quotes', and records need FROM logs", e.Name)
	case e.Form == syntax.Star:
		syntax.Fail(e.At, "* goes only after SELECT and in count(*)")
	case e.Over != nil:
		syntax.Fail(e.At, "a window function goes only in SELECT and ORDER BY: to filter or aggregate it, put it in a subquery")
	case group.IsAggregate(e):
		syntax.Fail(e.At, "%s is an aggregate, and goes only in SELECT, HAVING and ORDER BY, outside other aggregates", e.Name)
	case e.Name == gapfill:
		syntax.Fail(e.At, "%s goes only in GROUP BY, once, and as a whole key", gapfill)
	case isFiller(e):
		syntax.Fail(e.At, "%s needs GROUP BY %s('1 hour', ts), and goes around an aggregate, as in %[1]s(avg(temp))", e.Name, gapfill)
	case series.Example(e.Name) != "":
		syntax.Fail(e.At, "%s goes directly inside a function that reads it, as in %s", e.Name, series.Example(e.Name))
	case isWindowFunction(e):
		syntax.Fail(e.At, "%s needs OVER, as in OVER (PARTITION BY device ORDER BY ts)", e.Name)
	}
	// The name comes before the arguments, which may be wrong only because a misspelt aggregate is none.
	expr.CheckFunction(e)
	if e.Distinct || e.Filter != nil {
		syntax.Fail(e.At, "DISTINCT and FILTER are for aggregates, and %s is not one", e.Name)
	}
	if strings.HasPrefix(e.Name, "regexp") {
		p.weigh(e.At, regexpWeight)
	}
	return p.env.Call(e, p.compileAll(e.Args, in)...)
}

func (p *plan) compileAll(list []*syntax.Expr, in scope) []*expr.Node {
	nodes := make([]*expr.Node, len(list))
	for i, e := range list {
		nodes[i] = p.compile(e, in)
	}
	return nodes
}

// constant computes an expression that has no columns.
func (p *plan) constant(e *syntax.Expr) value.Value {
	before := p.weight
	v, _ := p.compile(e, func(*syntax.Expr) *expr.Node { return nil }).Constant()
	p.weight = before // nothing of it is kept
	return v
}

// count reads a whole number from 0 to most.
func (p *plan) count(e *syntax.Expr, what string, most int) int {
	v := p.constant(e).Whole()
	if v.Kind != value.Int || v.Int() < 0 || v.Int() > int64(most) {
		syntax.Fail(e.At, "%s takes a whole number from 0 to %d", what, most)
	}
	return int(v.Int())
}

// interval reads a fixed interval that is longer than zero.
func (p *plan) interval(e *syntax.Expr, what string) int64 {
	v := p.constant(e)
	if v.Kind == value.Text {
		v, _ = value.ParseSpan(v.Text())
	}
	if v.Kind != value.Span || v.Int() <= 0 {
		syntax.Fail(e.At, "%s takes a fixed interval here, such as INTERVAL '2 hours' or INTERVAL '30 days'", what)
	}
	return v.Int()
}

func call(at int, name string, args ...*syntax.Expr) *syntax.Expr {
	return &syntax.Expr{Form: syntax.Call, At: at, Name: name, Args: args}
}

func column(at int, name string) *syntax.Expr {
	return &syntax.Expr{Form: syntax.Column, At: at, Name: name, IsImplied: true}
}

// reach resolves name against the column n, which is called own. It gives n itself, a path into n's JSON
// if name is like own.a.b, or else nil.
func (p *plan) reach(name *syntax.Expr, own string, n *expr.Node) *expr.Node {
	if name.Name == own {
		return n
	}
	rest, within := strings.CutPrefix(name.Name, own+".")
	if !within {
		return nil
	}
	path := &syntax.Expr{Value: value.OfString(value.Text, rest)}
	return p.env.Call(call(name.At, "json_extract", name, path), n, expr.Constant(path.Value))
}
