package syntax

import (
	"strings"

	library "github.com/AfterShip/clickhouse-sql-parser/parser"

	"edgelog/internal/sql/value"
)

// maxDepth bounds the recursion of all that walks a tree. A chain of ORs is as deep as it is long.
const maxDepth = 200

func call(at int, name string, args ...*Expr) *Expr {
	return &Expr{Form: Call, At: at, Name: name, Args: args}
}

func text(at int, s string) *Expr { return &Expr{At: at, Value: value.OfString(value.Text, s)} }

func negatedIf(negated bool, e *Expr) *Expr {
	if negated {
		return call(e.At, "not", e)
	}
	return e
}

func (r *reader) expr(node library.Expr) *Expr {
	if node == nil {
		return nil
	}
	if r.depth++; r.depth > maxDepth {
		Fail(r.tokenAt(node).at, "the expression is nested more than %d deep: for a long list of values, use IN", maxDepth)
	}
	defer func() { r.depth-- }()
	at := r.tokenAt(node).at
	switch node := node.(type) {
	case *library.Ident:
		return r.leaf(r.tokenAt(node))
	case *library.ColumnExpr:
		if node.Alias != nil {
			Fail(r.tokenAt(node.Alias).at, "AS names a column only after SELECT")
		}
		return r.expr(node.Expr)
	case *library.ParamExprList:
		if list := r.list(node); len(list) == 1 && node.ColumnArgList == nil {
			return list[0]
		}
		Fail(at, "these brackets take one value")
	case *library.BinaryOperation:
		return r.binary(node)
	case *library.UnaryExpr:
		return call(at, map[library.TokenKind]string{"NOT": "not", "-": "negate", "+": "coalesce"}[node.Kind], r.expr(node.Expr))
	case *library.IsNullExpr:
		return call(at, "is null", r.expr(node.Expr))
	case *library.IsNotNullExpr:
		return negatedIf(true, call(at, "is null", r.expr(node.Expr)))
	case *library.BetweenClause:
		return negatedIf(node.Not, call(at, "between", r.expr(node.Expr), r.expr(node.Between), r.expr(node.And)))
	case *library.CaseExpr:
		return r.choice(at, node)
	case *library.CastExpr:
		return r.cast(node.Expr, node.AsType)
	case *library.FunctionExpr:
		return r.function(node)
	case *library.WindowFunctionExpr:
		e := r.function(node.Function)
		e.Over = r.window(node.OverExpr)
		return e
	case *library.SubQuery, *library.SelectQuery:
		r.unsupported(node, "a subquery outside FROM")
	}
	r.unsupported(node, "this expression")
	return nil
}

func (r *reader) leaf(t *token) *Expr {
	switch {
	case t.kind == name:
		return &Expr{Form: Column, At: t.at, Name: t.text}
	case t.kind == literal && t.word != "":
		return call(t.at, "try_cast", &Expr{At: t.at, Value: t.value}, text(t.at, t.word))
	case t.kind == literal:
		return &Expr{At: t.at, Value: t.value}
	case t.word != "*":
		Fail(t.at, "unexpected %s: expected a value or a column", r.spelling(t))
	}
	return &Expr{Form: Star, At: t.at}
}

func (r *reader) exprs(nodes []library.Expr) []*Expr {
	list := make([]*Expr, len(nodes))
	for i, node := range nodes {
		list[i] = r.expr(node)
	}
	return list
}

func (r *reader) list(node library.Expr) []*Expr {
	switch node := node.(type) {
	case *library.ParamExprList:
		return r.list(node.Items)
	case *library.ColumnExprList:
		if len(node.Items) > 0 && !node.HasDistinct {
			return r.exprs(node.Items)
		}
	case *library.SubQuery:
		r.unsupported(node, "a subquery outside FROM")
	}
	Fail(r.tokenAt(node).at, "expected a list of values here")
	return nil
}

func (r *reader) binary(node *library.BinaryOperation) *Expr {
	name, negated := strings.CutPrefix(strings.ToLower(string(node.Operation)), "not ")
	if name == "::" {
		return r.cast(node.LeftExpr, node.RightExpr)
	}
	right := r.find(node.RightExpr.Pos())
	operator := tokenOr(r.tokens, right-1)
	e := call(operator.at, name, r.expr(node.LeftExpr))
	switch operator.word {
	case "in":
		e.Args = append(e.Args, r.list(node.RightExpr)...)
		return negatedIf(negated, e)
	case "~", "!~", "regexp":
		e.Name, negated = "regexp", negated || operator.word == "!~"
	case "==":
		e.Name = "="
	case "<>":
		e.Name = "!="
	}
	if e.Args = append(e.Args, r.expr(node.RightExpr)); r.tokens[right].escape != "" {
		e.Args = append(e.Args, text(operator.at, r.tokens[right].escape))
	}
	return negatedIf(negated, e)
}

// choice gives case(when, then, …, else), or switch(subject, when, then, …, else).
func (r *reader) choice(at int, node *library.CaseExpr) *Expr {
	e := call(at, "case")
	if node.Expr != nil {
		e = call(at, "switch", r.expr(node.Expr))
	}
	for _, branch := range node.Whens {
		e.Args = append(e.Args, r.expr(branch.When), r.expr(branch.Then))
	}
	if len(node.Whens) == 0 {
		Fail(at, "CASE needs a WHEN")
	}
	if e.Args = append(e.Args, &Expr{At: at}); node.Else != nil {
		e.Args[len(e.Args)-1] = r.expr(node.Else)
	}
	return e
}

func (r *reader) cast(operand, kind library.Expr) *Expr {
	e, to := r.expr(operand), r.name(kind)
	return call(e.At, "try_cast", e, text(to.At, strings.ToLower(to.Name)))
}

func (r *reader) function(node *library.FunctionExpr) *Expr {
	t := r.tokenAt(node.Name)
	if t.kind != name || t.word == "" {
		Fail(t.at, "%s is not a function", r.spelling(t))
	}
	e := call(t.at, t.word, r.exprs(node.Params.Items.Items)...)
	e.Distinct = node.Params.Items.HasDistinct
	if filter := node.Params.ColumnArgList; filter != nil {
		if len(filter.Items) != 1 {
			Fail(r.tokenAt(filter).at, "FILTER takes one condition")
		}
		e.Filter = r.expr(filter.Items[0])
	}
	return e
}
