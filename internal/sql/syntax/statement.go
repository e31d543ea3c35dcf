package syntax

import (
	"edgelog/internal/sql/value"
	"edgelog/internal/text/remedy"
)

// Parse reads one statement. It reports mistakes through Fail.
func Parse(text string) *Statement {
	p := newParser(text)
	s := p.statement()
	p.expectEnd("the end of the statement")
	return s
}

// ParseCondition reads what could follow WHERE. It reports mistakes through Fail.
func ParseCondition(dialect value.Dialect, text string) *Expr {
	p := newParser(text)
	p.dialect = dialect
	var condition *Expr
	if !p.seesQuery() {
		condition = p.expr()
	}
	if p.seesQuery() || p.seesAny("group", "having", "window", "order", "limit", "offset") {
		Fail(p.peek().at, "a condition cannot have %s: %s", p.spelling(p.peek()), remedy.UseSQL)
	}
	p.expectEnd("AND, OR or another operator")
	p.checkWindowNames()
	return condition
}

// statement reads
//
//	[EXPLAIN [ANALYZE]] query | INSERT … | DESCRIBE table | SHOW TABLES
func (p *parser) statement() *Statement {
	first := p.peek()
	switch {
	case p.seesQuery():
		return &Statement{Verb: Query, Select: p.query()}
	case p.accept("explain"):
		p.accept("analyze") // EXPLAIN always runs the query
		if !p.seesQuery() {
			Fail(first.end, "EXPLAIN takes a SELECT")
		}
		return &Statement{Verb: Explain, Select: p.query()}
	case p.accept("insert"):
		return p.insert()
	case p.accept("describe"), p.accept("desc"):
		return &Statement{Verb: Describe, Table: p.name("the name of a table, as in DESCRIBE logs")}
	case p.accept("show", "tables"):
		return &Statement{Verb: ShowTables}
	case p.sees("show"):
		Fail(first.end, "SHOW takes only TABLES")
	}
	Fail(first.at, "%s is not supported: a statement starts with SELECT, WITH, INSERT, DESCRIBE, SHOW TABLES or EXPLAIN", p.spelling(first))
	return nil
}

// insert reads what follows INSERT:
//
//	INTO table (column, …) VALUES (expr, …), …
func (p *parser) insert() *Statement {
	const example = ", as in INSERT INTO logs (device, msg) VALUES ('pump-7', 'serviced')"
	p.expect("into")
	s := &Statement{Verb: Insert, Table: p.name("the name of a table")}
	if !p.sees("(") {
		p.expected("the columns" + example)
	}
	s.Columns = bracketedList(p, func() *Expr { return p.name("the name of a column") })
	if !p.accept("values") {
		p.expected("VALUES" + example)
	}
	s.Rows = commaList(p, func() []*Expr {
		at := p.peek().at
		row := bracketedList(p, p.expr)
		if len(row) != len(s.Columns) {
			Fail(at, "this row needs a value for each of %s", List(s.Columns))
		}
		return row
	})
	return s
}
