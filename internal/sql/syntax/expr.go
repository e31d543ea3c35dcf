package syntax

import "edgelog/internal/sql/value"

// A precedence says how tightly an operator binds. Operators of one precedence group from the left.
type precedence uint8

const (
	loosest precedence = iota
	precedenceOr
	precedenceAnd
	precedenceNot
	precedenceIs
	precedenceCompare
	precedenceMatch
	precedenceIn
	precedenceConcat
	precedenceAdd
	precedenceMultiply
	precedenceCast
)

// An operator follows its first operand, and becomes a call of a function.
type operator struct {
	precedence precedence
	function   string
	takesNot   bool // NOT may come before it, as in NOT IN
}

var operators = map[string]operator{
	"or":      {precedenceOr, "or", false},
	"and":     {precedenceAnd, "and", false},
	"is":      {precedenceIs, "is null", false},
	"=":       {precedenceCompare, "=", false},
	"==":      {precedenceCompare, "=", false},
	"!=":      {precedenceCompare, "!=", false},
	"<>":      {precedenceCompare, "!=", false},
	"<":       {precedenceCompare, "<", false},
	"<=":      {precedenceCompare, "<=", false},
	">":       {precedenceCompare, ">", false},
	">=":      {precedenceCompare, ">=", false},
	"~":       {precedenceCompare, "regexp", false},
	"!~":      {precedenceCompare, "regexp", false},
	"between": {precedenceMatch, "between", true},
	"like":    {precedenceMatch, "like", true},
	"ilike":   {precedenceMatch, "ilike", true},
	"regexp":  {precedenceMatch, "regexp", true},
	"in":      {precedenceIn, "in", true},
	"||":      {precedenceConcat, "||", false},
	"+":       {precedenceAdd, "+", false},
	"-":       {precedenceAdd, "-", false},
	"*":       {precedenceMultiply, "*", false},
	"/":       {precedenceMultiply, "/", false},
	"%":       {precedenceMultiply, "%", false},
	"::":      {precedenceCast, "try_cast", false},
}

func (p *parser) expr() *Expr { return p.binary(loosest) }

// binary reads an operand, and then every operator that binds more tightly than outer (precedence climbing).
func (p *parser) binary(outer precedence) *Expr {
	if p.depth++; p.depth > maxDepth {
		failTooDeep(p.peek().at)
	}
	left := p.unary()
	for p.nextOperator().precedence > outer {
		left = p.operation(left)
	}
	p.depth--
	return left
}

// nextOperator looks past a NOT. Its precedence is loosest if no operator comes next.
func (p *parser) nextOperator() operator {
	if !p.sees("not") {
		return operators[p.peek().word]
	}
	op := operators[p.ahead(1).word]
	if !op.takesNot {
		p.take()
		p.expected("IN, BETWEEN, LIKE, ILIKE or REGEXP after NOT")
	}
	return op
}

// operation reads an operator and its other operands.
func (p *parser) operation(left *Expr) *Expr {
	op := p.nextOperator()
	negated := p.accept("not")
	t, args := p.take(), []*Expr{left}
	switch t.word {
	case "::":
		return p.castTo(left)
	case "is":
		negated = p.accept("not")
		if !p.accept("null") {
			p.expected("NULL or NOT NULL after IS")
		}
	case "in":
		if !p.sees("(") {
			p.expected("a list of values in brackets")
		}
		args = append(args, bracketedList(p, p.expr)...)
	case "between":
		low := p.binary(op.precedence)
		p.expect("and")
		args = append(args, low, p.binary(op.precedence))
	case "like", "ilike":
		args = append(args, p.binary(op.precedence))
		if p.sees("escape") && p.ahead(1).isString() {
			p.take()
			args = append(args, p.literal())
		}
	default:
		args = append(args, p.binary(op.precedence))
	}
	e := call(t.at, op.function, args...)
	if negated || t.word == "!~" {
		return call(t.at, "not", e)
	}
	return e
}

// unary reads
//
//	NOT expr | - operand | + operand | operand
func (p *parser) unary() *Expr {
	at := p.peek().at
	switch {
	case p.accept("not"):
		return call(at, "not", p.binary(precedenceNot))
	case p.sees("-") && p.ahead(1).value.Kind.IsNumber():
		// The sign is part of the literal, or the least 64-bit integer could not be written.
		p.take()
		return &Expr{At: at, Value: value.ParseNumber("-" + p.take().value.String())}
	case p.accept("-"):
		return call(at, "negate", p.binary(precedenceCast))
	case p.accept("+"):
		return call(at, "coalesce", p.binary(precedenceCast)) // of one value, it is that value
	}
	return p.operand()
}

// call makes a node, and keeps the tree within maxDepth.
func call(at int, name string, args ...*Expr) *Expr {
	e := &Expr{Form: Call, At: at, Name: name, Args: args}
	for _, arg := range args {
		e.holds(arg)
	}
	return e
}

// holds makes an expression higher than one of its parts.
func (e *Expr) holds(part *Expr) {
	if e.height = max(e.height, part.height+1); e.height > maxDepth {
		failTooDeep(e.At)
	}
}

func failTooDeep(at int) {
	Fail(at, "the expression is nested more than %d deep: for a long list of values, use IN", maxDepth)
}
