package sql

import (
	"slices"
	"strings"

	"edgelog/internal/sql/expr"
	"edgelog/internal/sql/syntax"
	"edgelog/internal/sql/table"
	"edgelog/internal/sql/value"
	"edgelog/internal/text/typo"
)

// A relation is what FROM gives: rows, and the names in them.
type relation struct {
	step
	star []string                           // the columns that * stands for
	find func(name *syntax.Expr) *expr.Node // gives nil for an unknown name
}

func (p *plan) from(query *syntax.Select) relation {
	if query.From == nil {
		return relation{step: oneRow{p}, find: func(*syntax.Expr) *expr.Node { return nil }}
	}
	from := p.source(query.From)
	for _, array := range query.Unnests {
		from = p.unnest(from, array)
	}
	return from
}

// source plans a table or a subquery. Its columns can be named with or without its alias.
func (p *plan) source(source *syntax.Source) (from relation) {
	if source.Query != nil {
		from = p.subquery(p.selection(source.Query))
	} else {
		p.openTable(source.Table)
		from = relation{&scanStep{plan: p}, table.Star, p.tableColumn}
		if p.isFleet {
			from.star = slices.Insert(slices.Clone(table.Star), 1, "gateway")
		}
	}
	if find := from.find; source.Alias != "" {
		from.find = func(name *syntax.Expr) *expr.Node {
			return find(column(name.At, strings.TrimPrefix(name.Name, source.Alias+".")))
		}
	}
	return from
}

func (p *plan) openTable(name *syntax.Expr) {
	p.base.Stream = name.Name
	p.table, p.tableName = table.New(p.base, &p.shape), name
}

func (p *plan) tableColumn(name *syntax.Expr) *expr.Node {
	n := p.table.Column(name.Name)
	n.IsMessage = n.IsMessage && p.env.Dialect != value.Format1
	return n
}

// subquery makes a relation of a SELECT. A name is first sought among its outputs, then as a path into one.
func (p *plan) subquery(s *selection) relation {
	r := relation{step: s.step}
	for _, o := range s.outputs {
		r.star = append(r.star, o.Name)
	}
	r.find = func(name *syntax.Expr) *expr.Node {
		for _, exactly := range []bool{true, false} {
			for _, o := range s.outputs {
				if o.Name == name.Name || !exactly && (o.listed || s.others == nil) && strings.HasPrefix(name.Name, o.Name+".") {
					p.weigh(name.At, o.weight)
					return p.reach(name, o.Name, o.node)
				}
			}
		}
		if s.others == nil {
			return nil
		}
		return s.others(name)
	}
	return r
}

func (p *plan) scopeOf(from relation) scope {
	return columnsOf(func(name *syntax.Expr) *expr.Node {
		n := from.find(name)
		if n == nil && len(from.star) > 0 {
			syntax.Fail(name.At, "the subquery has no column %q%s", name.Name, typo.Suggest(name.Name, from.star))
		}
		return n
	})
}
