package syntax

import (
	"maps"
	"strings"
)

func (p *parser) seesQuery() bool { return p.seesAny("select", "with") }

// query reads
//
//	[WITH name AS (query), …] select
func (p *parser) query() *Select {
	outer := p.with
	if p.sees("with", "recursive") {
		Fail(p.peek().at, "WITH RECURSIVE is not supported")
	}
	if p.accept("with") {
		p.with = map[string]*Select{}
		maps.Copy(p.with, outer)
		p.namedQuery()
		for p.accept(",") {
			p.namedQuery()
		}
	}
	s := p.selectClauses()
	if p.seesAny("union", "intersect", "except") {
		Fail(p.peek().at, "%s is not supported", strings.ToUpper(p.peek().word))
	}
	p.with = outer
	return s
}

func (p *parser) namedQuery() {
	const example = ", as in WITH hot AS (SELECT …)"
	name := p.name("a name" + example)
	if p.sees("(") {
		Fail(name.At, "write WITH name AS (SELECT …), and name the columns within the SELECT")
	}
	if !p.accept("as") {
		p.expected("AS" + example)
	}
	p.with[name.Name] = p.subquery()
}

// subquery reads a query in one or more pairs of brackets.
func (p *parser) subquery() (s *Select) {
	p.openBracket()
	if p.sees("(") {
		s = p.subquery()
	} else {
		s = p.query()
	}
	p.closeBracket()
	return s
}

// selectClauses reads
//
//	SELECT [DISTINCT] item, … [FROM …] [WHERE expr] [GROUP BY ALL | expr, …] [HAVING expr]
//	[WINDOW …] [ORDER BY …] [LIMIT expr] [OFFSET expr]
func (p *parser) selectClauses() *Select {
	outer := p.windows
	p.windows = nil
	s := &Select{}
	p.selectList(s)
	if p.accept("from") {
		p.from(s)
	}
	if p.accept("where") {
		start := p.peek().at
		s.Where = p.expr()
		s.WhereText = p.text[start:p.tokens[p.next-1].end]
	}
	if p.accept("group") {
		p.expect("by")
		if s.GroupAll = p.accept("all"); !s.GroupAll {
			s.GroupBy = commaList(p, p.expr)
		}
	}
	if p.accept("having") {
		s.Having = p.expr()
	}
	if p.accept("window") {
		commaList(p, p.defineWindow)
	}
	s.OrderBy = p.orderBy()
	p.limit(s)
	p.checkWindowNames()
	p.windows = outer
	return s
}

func (p *parser) selectList(s *Select) {
	p.expect("select")
	switch {
	case p.sees("top") && p.ahead(1).kind == literal:
		Fail(p.peek().at, "TOP is not supported: use LIMIT")
	case p.sees("distinct", "on"):
		Fail(p.peek().at, "DISTINCT ON is not supported")
	}
	s.Distinct = p.accept("distinct")
	s.Items = commaList(p, p.item)
}

// item reads
//
//	expr [[AS] name]
func (p *parser) item() Item {
	e := p.expr()
	switch alias := p.alias(); {
	case alias != "":
		return Item{e, alias}
	case e.Form == Column:
		return Item{e, e.Name}
	}
	return Item{e, e.String()}
}

// notAliases can follow an item or a table, so they are aliases only after AS.
var notAliases = strings.Fields("regexp asc desc limit offset end over window values union intersect except null true false")

// alias reads [AS] name, and gives "" if none comes next.
func (p *parser) alias() string {
	if p.accept("as") {
		return p.name("a name").Name
	}
	if p.seesName() && !p.seesAny(notAliases...) && p.ahead(1).word != "by" && !p.seesJoin() {
		p.bareAlias = p.take()
		return p.bareAlias.text
	}
	return ""
}

// orderBy reads
//
//	[ORDER BY expr [ASC | DESC] [NULLS FIRST | NULLS LAST], …]
func (p *parser) orderBy() []Order {
	if !p.accept("order") {
		return nil
	}
	p.expect("by")
	return commaList(p, func() Order {
		key := Order{Expr: p.expr()}
		key.Desc = !p.accept("asc") && p.accept("desc")
		if p.accept("nulls") {
			if key.NullsFirst = p.accept("first"); !key.NullsFirst && !p.accept("last") {
				p.expected("FIRST or LAST")
			}
		}
		return key
	})
}

// limit reads
//
//	[LIMIT count] [OFFSET skipped] | LIMIT skipped, count
func (p *parser) limit(s *Select) {
	if p.accept("limit") {
		s.Limit = p.expr()
		if p.accept(",") {
			s.Offset, s.Limit = s.Limit, p.expr()
			return
		}
	}
	if p.accept("offset") {
		s.Offset = p.expr()
	}
}
