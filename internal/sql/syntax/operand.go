package syntax

import (
	"strings"

	"edgelog/internal/sql/value"
)

var constants = map[string]value.Value{"null": {}, "true": value.OfBool(true), "false": value.OfBool(false)}

// operand reads an expression that has no operator outside brackets.
func (p *parser) operand() *Expr {
	t, second := p.peek(), p.ahead(1)
	constant, isConstant := constants[t.word]
	switch {
	case t.kind == literal:
		return p.literal()
	case isConstant:
		return &Expr{At: p.take().at, Value: constant}
	case p.accept("*"):
		return &Expr{Form: Star, At: t.at}
	case p.sees("("):
		return p.bracketed()
	case p.seesQuery():
		Fail(t.at, "a subquery outside FROM is not supported")
	case p.sees("case"):
		return p.caseExpr()
	case p.sees("interval") && second.kind == literal:
		return p.interval()
	case p.seesAny("timestamp", "date") && second.isString():
		p.take()
		return call(t.at, "try_cast", textLiteral(t.at, p.take().value.Text()), textLiteral(t.at, t.word))
	case p.seesAny("cast", "try_cast") && second.word == "(":
		return p.cast()
	case p.seesName() && second.word == "(":
		return p.function()
	}
	return p.name("a value or a column")
}

func (p *parser) literal() *Expr {
	t := p.take()
	return &Expr{At: t.at, Value: t.value}
}

func textLiteral(at int, text string) *Expr {
	return &Expr{At: at, Value: value.OfString(value.Text, text)}
}

func (p *parser) bracketed() *Expr {
	at := p.peek().at
	list := bracketedList(p, p.expr)
	if len(list) > 1 {
		Fail(at, "these brackets take one value")
	}
	return list[0]
}

// interval makes one literal of INTERVAL '1 hour', INTERVAL '1' HOUR or INTERVAL 1 HOUR.
// Months have no fixed length, so they stay text, which the functions that know the calendar read.
func (p *parser) interval() *Expr {
	at, amount := p.take().at, p.take()
	text := amount.value.String()
	if value.ParseNumber(text).Kind != value.Null && p.seesName() {
		text += " " + p.take().text
	}
	span, err := p.dialect.ParseSpan(text)
	switch _, isCalendar := p.dialect.ParseMonths(text); {
	case isCalendar && err == nil:
		return &Expr{At: at, Value: span, Name: text}
	case isCalendar:
		return &Expr{At: at, Value: value.OfString(value.Text, text), Name: text}
	case err != nil:
		Fail(amount.at, "%v", err)
	}
	return &Expr{At: at, Value: span}
}

// caseExpr reads
//
//	CASE [subject] WHEN expr THEN expr … [ELSE expr] END
//
// It gives case(when, then, …, else), or switch(subject, when, then, …, else).
func (p *parser) caseExpr() *Expr {
	at, function := p.take().at, "case"
	var args []*Expr
	if !p.sees("when") {
		function, args = "switch", []*Expr{p.expr()}
	}
	if !p.sees("when") {
		p.expected("WHEN")
	}
	for p.accept("when") {
		when := p.expr()
		p.expect("then")
		args = append(args, when, p.expr())
	}
	otherwise := &Expr{At: at}
	if p.accept("else") {
		otherwise = p.expr()
	}
	p.expect("end")
	return call(at, function, append(args, otherwise)...)
}

// cast reads
//
//	(CAST | TRY_CAST) (expr AS type)
func (p *parser) cast() *Expr {
	p.take()
	p.openBracket()
	operand := p.expr()
	if !p.accept(",") {
		p.expect("as")
	}
	e := p.castTo(operand)
	p.closeBracket()
	return e
}

// castTo reads a type. Its sizes, as in varchar(20), mean nothing here.
func (p *parser) castTo(operand *Expr) *Expr {
	to := p.name("a type, such as integer or text")
	if p.sees("(") {
		bracketedList(p, p.expr)
	}
	return call(operand.At, "try_cast", operand, textLiteral(to.At, strings.ToLower(to.Name)))
}

// function reads
//
//	name([DISTINCT] [expr, …]) [FILTER (WHERE expr)] [OVER …]
func (p *parser) function() *Expr {
	t := p.take()
	if t.word == "" {
		Fail(t.at, "%s is not a function", p.spelling(t))
	}
	p.openBracket()
	distinct := p.accept("distinct")
	var args []*Expr
	if !p.sees(")") {
		args = commaList(p, p.expr)
	}
	p.closeBracket()
	e := call(t.at, t.word, args...)
	e.Distinct = distinct
	if p.sees("filter", "(") {
		p.take()
		p.openBracket()
		p.expect("where")
		e.Filter = p.expr()
		e.holds(e.Filter)
		p.closeBracket()
	}
	if p.sees("over") {
		e.Over = p.over()
	}
	return e
}
