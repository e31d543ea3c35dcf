package syntax

import "strings"

const unnestUsage = "the one function in FROM is unnest, after a table and with a name, as in FROM logs, unnest(rxInfo) AS rx"

// from reads what follows FROM:
//
//	source {join}
func (p *parser) from(s *Select) {
	s.From = p.source()
	for p.sees(",") || p.seesJoin() {
		s.Joins = append(s.Joins, p.join())
	}
}

func (p *parser) seesJoin() bool {
	second := p.ahead(1).word
	return p.seesAny("join", "cross") ||
		p.seesAny("left", "right", "inner", "full", "natural", "asof", "semi", "anti", "positional") && (second == "join" || second == "outer" || second == "left")
}

// join reads
//
//	(, | [CROSS] JOIN) unnest(expr) [AS] name
//	(, | CROSS JOIN) source
//	[INNER | LEFT [OUTER]] JOIN source (ON expr | USING (name, …))
func (p *parser) join() Join {
	j := Join{At: p.peek().at}
	isCross := p.accept(",") || p.accept("cross", "join")
	j.IsLeft = !isCross && (p.accept("left", "join") || p.accept("left", "outer", "join"))
	if !isCross && !j.IsLeft && !p.accept("join") && !p.accept("inner", "join") {
		Fail(j.At, "%s JOIN is not supported: there are JOIN, LEFT JOIN and CROSS JOIN, with the smaller table second", strings.ToUpper(p.peek().word))
	}
	if p.sees("unnest", "(") && !j.IsLeft {
		j.Unnest = p.unnest()
		return j
	}
	j.Source = p.source()
	switch {
	case isCross:
	case p.accept("on"):
		j.On = p.expr()
	case p.accept("using"):
		j.Using = bracketedList(p, func() *Expr { return p.name("a column") })
	default:
		p.expected("ON or USING, as in JOIN sites USING (device)")
	}
	return j
}

// source reads
//
//	(table | (query)) [[AS] name]
func (p *parser) source() *Source {
	if p.sees("(") {
		query := p.subquery()
		return &Source{Query: query, Alias: p.sourceAlias()}
	}
	table := p.name("a table or a subquery")
	if p.sees("(") {
		Fail(table.At, unnestUsage)
	}
	alias, named := p.sourceAlias(), p.with[table.Name]
	if named == nil {
		return &Source{Table: table, Alias: alias}
	}
	if alias == "" {
		alias = table.Name
	}
	return &Source{Query: named, Alias: alias}
}

func (p *parser) sourceAlias() string {
	if p.seesAny("on", "using") {
		return ""
	}
	return p.alias()
}

func (p *parser) unnest() *Item {
	at := p.take().at
	arguments := bracketedList(p, p.expr)
	alias := p.alias()
	if len(arguments) != 1 || alias == "" {
		Fail(at, unnestUsage)
	}
	return &Item{arguments[0], alias}
}
