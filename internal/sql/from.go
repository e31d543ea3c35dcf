package sql

import (
	"slices"
	"strings"

	"edgelog/internal/sql/expr"
	"edgelog/internal/sql/syntax"
	"edgelog/internal/sql/table"
	"edgelog/internal/text/typo"
)

// A relation is what FROM gives: rows, and the names in them.
type relation struct {
	step
	star    []string                           // the columns that * stands for
	find    func(name *syntax.Expr) *expr.Node // gives nil for an unknown name
	aliases []string                           // of its sources, in a join
}

func (p *plan) from(query *syntax.Select) relation {
	if query.From == nil {
		return relation{step: oneRow{p}, find: func(*syntax.Expr) *expr.Node { return nil }}
	}
	hasTables := slices.ContainsFunc(query.Joins, func(j syntax.Join) bool { return j.Source != nil })
	from := p.source(query.From, hasTables)
	for _, join := range query.Joins {
		if join.Unnest != nil {
			from = p.unnest(from, *join.Unnest)
		} else {
			from = p.join(from, p.source(join.Source, true), join)
		}
	}
	return from
}

// source plans a table or a subquery. Its columns can be named with or without its alias.
// In a join, a table with no alias goes by its name.
func (p *plan) source(source *syntax.Source, isJoined bool) (from relation) {
	alias := source.Alias
	if source.Query != nil {
		from = p.subquery(p.selection(source.Query))
	} else {
		read := p.openTable(source.Table)
		from = relation{step: read, star: table.Star, find: read.column}
		if p.isFleet {
			from.star = slices.Insert(slices.Clone(table.Star), 1, "gateway")
		}
		if isJoined && alias == "" {
			alias = source.Table.Name
		}
	}
	if find := from.find; alias != "" {
		from.find = func(name *syntax.Expr) *expr.Node {
			return find(column(name.At, strings.TrimPrefix(name.Name, alias+".")))
		}
		if isJoined {
			from.aliases = []string{alias}
		}
	}
	return from
}

// unqualified gives a name without the alias of a joined source that it starts with.
func (r relation) unqualified(name string) string {
	if first, rest, isPath := strings.Cut(name, "."); isPath && slices.Contains(r.aliases, first) {
		return rest
	}
	return name
}

// lists reports whether a name is one of the relation's known columns, or a path into one.
func (r relation) lists(name string) bool {
	return slices.ContainsFunc(r.star, func(own string) bool { return own == name || strings.HasPrefix(name, own+".") })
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
