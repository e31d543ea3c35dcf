package sql

import (
	"context"
	"math"
	"slices"

	"edgelog/internal/sql/expr"
	"edgelog/internal/sql/group"
	"edgelog/internal/sql/syntax"
	"edgelog/internal/sql/value"
)

// A selection is a planned SELECT. Its outputs are computed by whichever step uses them, so those
// of a subquery cost nothing unless they are needed.
type selection struct {
	step
	outputs []output
	// others finds the fields that a * passes on to an outer query, beyond the columns that it expands to.
	others func(name *syntax.Expr) *expr.Node
}

// An output is one column of a SELECT's result.
type output struct {
	syntax.Item
	node   *expr.Node
	weight int  // is counted again at each use by an outer query
	listed bool // it was written out, and does not come from a *
}

func (p *plan) query(source *syntax.Select) *Statement {
	planned, s := p.selection(source), &Statement{}
	var nodes []*expr.Node
	for i, o := range planned.outputs {
		s.Columns, nodes = append(s.Columns, o.Name), append(nodes, o.node)
		if (source.GroupBy != nil || source.GroupAll) && isKey(o.Expr) {
			s.Keys = append(s.Keys, i)
		}
	}
	s.steps = planned.explain
	s.run = func(ctx context.Context, emit Emit) error {
		var vectors []expr.Vector
		row := make([]value.Value, len(nodes))
		return planned.run(ctx, demand{slots: expr.Slots(nil, nodes...)}, func(b *expr.Batch) error {
			vectors = expr.EvalAll(vectors, nodes, b)
			for i := 0; i < b.Len && b.Err == nil; i++ {
				for j, v := range vectors {
					row[j] = v.At(i)
				}
				if err := emit(row); err != nil {
					return err
				}
			}
			return b.Err
		})
	}
	return s
}

// selection plans the clauses in the order that SQL applies them. Each adds a step, and may change the names in scope.
func (p *plan) selection(source *syntax.Select) *selection {
	from := p.from(source)
	s, in := &selection{step: from.step}, p.scopeOf(from)
	s.expand(source.Items, from)
	if source.Where != nil {
		s.step = p.restrict(s.step, p.compile(source.Where, in))
		if read, ok := from.step.(*scanStep); ok && source.From.Query == nil && source.From.Alias == "" {
			read.noteClause(source.WhereText)
		}
	}
	order := slices.Clone(source.OrderBy)
	for i := range order {
		order[i].Expr = s.byPosition(order[i].Expr)
	}
	if source.GroupBy != nil || source.GroupAll || source.Having != nil || s.findAll(order, group.IsAggregate) != nil {
		keys := s.groupKeys(source)
		refuse := func(e *syntax.Expr) { s.refuseUngrouped(e, keys, from.star) }
		if s.needsFilling(source, keys) {
			s.step, in = p.groupAndFill(s.step, keys, in, p.timeOrder(from), refuse)
		} else {
			s.step, in = p.group(s.step, keys, in, p.timeOrder(from), refuse)
		}
	}
	if source.Having != nil {
		s.step = p.restrict(s.step, p.compile(source.Having, p.withAliases(s, in)))
	}
	if calls := s.findAll(order, (*syntax.Expr).HasWindow); calls != nil {
		s.step, in = p.windows(s.step, calls, in)
	}
	if source.Distinct {
		s.step, in = p.group(s.step, s.exprs(), in, nil, func(e *syntax.Expr) {
			syntax.Fail(e.At, "%s must be among the columns of SELECT DISTINCT", e)
		})
	}
	for i := range s.outputs {
		o, before := &s.outputs[i], p.weight
		o.node = p.compile(o.Expr, in)
		o.weight = p.weight - before
		if !o.listed && !source.Distinct {
			s.others = from.find
		}
	}
	s.step = p.limit(p.sort(s.step, order, p.withAliases(s, in)), source)
	return s
}

// expand makes the outputs from the items, with the known columns in place of each *.
func (s *selection) expand(items []syntax.Item, from relation) {
	star := from.star
	for _, item := range items {
		if item.Expr.Form == syntax.Column && item.Name == item.Expr.Name {
			item.Name = from.unqualified(item.Name)
		}
		if item.Expr.Form != syntax.Star {
			s.outputs = append(s.outputs, output{Item: item, listed: true})
			continue
		}
		if len(star) == 0 || len(s.outputs) > maxWeight/nodeWeight {
			syntax.Fail(item.Expr.At, "* needs FROM, and at most %d columns", maxWeight/nodeWeight)
		}
		for _, name := range star {
			s.outputs = append(s.outputs, output{Item: syntax.Item{Expr: column(item.Expr.At, name), Name: name}})
		}
	}
}

func (s *selection) exprs() (all []*syntax.Expr) {
	for _, o := range s.outputs {
		all = append(all, o.Expr)
	}
	return all
}

// findAll gives the expressions that pass a test, anywhere within the outputs and the keys of ORDER BY.
func (s *selection) findAll(order []syntax.Order, test func(*syntax.Expr) bool) (found []*syntax.Expr) {
	all := s.exprs()
	for _, key := range order {
		all = append(all, key.Expr)
	}
	for _, e := range all {
		found = append(found, e.FindAll(test)...)
	}
	return found
}

// byPosition reads the 2 of ORDER BY 2 as that column.
func (s *selection) byPosition(e *syntax.Expr) *syntax.Expr {
	if e.Form != syntax.Literal || e.Value.Kind != value.Int {
		return e
	}
	if e.Value.Int() < 1 || e.Value.Int() > int64(len(s.outputs)) {
		syntax.Fail(e.At, "a column's position is from 1 to %d", len(s.outputs))
	}
	return s.outputs[e.Value.Int()-1].Expr
}

// aliased gives the output that a name stands for, or nil.
func (s *selection) aliased(e *syntax.Expr) *syntax.Expr {
	for _, o := range s.outputs {
		if e.Form == syntax.Column && o.Name == e.Name {
			return o.Expr
		}
	}
	return nil
}

// withAliases is the scope of HAVING and ORDER BY, where an alias hides a column of the same name.
// Within an output's own expression it does not, so that avg(temp) AS temp does not refer to itself.
func (p *plan) withAliases(s *selection, in scope) scope {
	own := s.exprs()
	return func(e *syntax.Expr) *expr.Node {
		if slices.Contains(own, e) {
			return p.compile(e, in)
		}
		if meant := s.aliased(e); meant != nil {
			return p.compile(meant, in)
		}
		return in(e)
	}
}

// groupKeys gives the expressions that GROUP BY stands for, with ALL, aliases and positions resolved.
func (s *selection) groupKeys(source *syntax.Select) (keys []*syntax.Expr) {
	if source.GroupAll {
		return slices.DeleteFunc(s.exprs(), func(e *syntax.Expr) bool { return !isKey(e) })
	}
	for _, key := range source.GroupBy {
		if meant := s.aliased(key); isKey(meant) {
			keys = append(keys, meant)
		} else {
			keys = append(keys, s.byPosition(key))
		}
	}
	return keys
}

// isKey holds for an expression that has no aggregate and no window.
func isKey(e *syntax.Expr) bool {
	return e != nil && e.Find(func(e *syntax.Expr) bool { return group.IsAggregate(e) || e.Over != nil }) == nil
}

func (p *plan) limit(input step, source *syntax.Select) step {
	const most = math.MaxInt32 / 2 // so that both together fit an int anywhere
	l := &limitStep{input: input, rows: -1}
	if source.Limit != nil {
		l.rows = p.count(source.Limit, "LIMIT", most)
	}
	if source.Offset != nil {
		l.skip = p.count(source.Offset, "OFFSET", most)
	}
	if l.rows < 0 && l.skip == 0 {
		return input
	}
	return l
}
