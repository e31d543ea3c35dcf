// Package syntax reads SQL into a small tree. A parser library does the grammar; this package fits
// the dialect to it, and keeps every place so that errors can point into the text.
package syntax

import (
	"slices"
	"strconv"
	"strings"

	"edgelog/internal/sql/value"
)

// A Verb says what a statement does.
type Verb uint8

// The verbs.
const (
	Query Verb = iota
	Explain
	Insert
	Describe
	ShowTables
)

// A Statement has the members that its verb needs.
type Statement struct {
	Verb    Verb
	Select  *Select
	Table   *Expr
	Columns []*Expr
	Rows    [][]*Expr
}

// A Select is one query. Its FROM is Table, From or neither; a name that WITH gave is already From.
type Select struct {
	Distinct bool
	Items    []Item
	Table    *Expr
	From     *Select
	Alias    string
	Unnests  []Item
	Where    *Expr
	GroupBy  []*Expr
	GroupAll bool
	Having   *Expr
	OrderBy  []Order

	Limit, Offset *Expr
}

// An Item is an expression and the name that it goes by.
type Item struct {
	Expr *Expr
	Name string
}

// An Order is one key of an ORDER BY.
type Order struct {
	Expr *Expr
	value.Direction
}

// A Window is what follows OVER.
type Window struct {
	PartitionBy []*Expr
	OrderBy     []Order
}

// A Form says what an expression is.
type Form uint8

// The forms. Operators, CASE and CAST are calls.
const (
	Literal Form = iota
	Column
	Star
	Call
)

// An Expr is an expression. It never changes, and may be part of several others.
type Expr struct {
	Form  Form
	At    int    // in the text, in bytes
	Name  string // a column's path, or a function's name in small letters
	Value value.Value
	Args  []*Expr

	Distinct bool
	Filter   *Expr
	Over     *Window
}

// Find gives the expression, or the first argument within it, that passes a test; or nil.
func (e *Expr) Find(test func(*Expr) bool) *Expr {
	if test(e) {
		return e
	}
	for _, arg := range e.Args {
		if found := arg.Find(test); found != nil {
			return found
		}
	}
	return nil
}

// String spells the expression in one standard way, which names a column and finds a GROUP BY's keys.
func (e *Expr) String() string {
	switch {
	case e.Form == Call:
		return e.call()
	case e.Form == Star:
		return "*"
	case e.Form == Column && (strings.ContainsAny(e.Name, ` '"()+-*/,`) || value.ParseNumber(e.Name).Kind != value.Null):
		return strconv.Quote(e.Name)
	case e.Form == Column:
		return e.Name
	case e.Value.Kind == value.Null:
		return "NULL"
	case e.Value.Kind == value.Text:
		return "'" + strings.ReplaceAll(e.Value.Text(), "'", "''") + "'"
	}
	return e.Value.String()
}

var infix = []string{"and", "or", "=", "!=", "<", "<=", ">", ">=", "+", "-", "*", "/", "%", "||", "like", "ilike", "regexp"}

func (e *Expr) isInfix() bool {
	return e.Form == Call && len(e.Args) == 2 && slices.Contains(infix, e.Name)
}

func (e *Expr) operand() string {
	if e.isInfix() || e.Form == Call && (e.Name == "not" || e.Name == "in" || e.Name == "between" || e.Name == "is null") {
		return "(" + e.String() + ")"
	}
	return e.String()
}

func (e *Expr) call() string {
	switch {
	case e.isInfix():
		return e.Args[0].operand() + " " + strings.ToUpper(e.Name) + " " + e.Args[1].operand()
	case e.Name == "not":
		return "NOT " + e.Args[0].operand()
	case e.Name == "is null":
		return e.Args[0].operand() + " IS NULL"
	case e.Name == "in":
		return e.Args[0].operand() + " IN (" + List(e.Args[1:]) + ")"
	case e.Name == "between":
		return e.Args[0].operand() + " BETWEEN " + e.Args[1].operand() + " AND " + e.Args[2].operand()
	}
	text := List(e.Args)
	if e.Distinct {
		text = "DISTINCT " + text
	}
	if text = e.Name + "(" + text + ")"; e.Filter != nil {
		text += " FILTER (WHERE " + e.Filter.String() + ")"
	}
	return text
}

func (o Order) String() string {
	text := o.Expr.String()
	if o.Desc {
		text += " DESC"
	}
	if o.NullsFirst {
		text += " NULLS FIRST"
	}
	return text
}

func (w *Window) String() string {
	var clauses []string
	if len(w.PartitionBy) > 0 {
		clauses = append(clauses, "PARTITION BY "+List(w.PartitionBy))
	}
	if len(w.OrderBy) > 0 {
		clauses = append(clauses, "ORDER BY "+List(w.OrderBy))
	}
	return "(" + strings.Join(clauses, " ") + ")"
}

// List spells things with commas between.
func List[T interface{ String() string }](things []T) string {
	texts := make([]string, len(things))
	for i, thing := range things {
		texts[i] = thing.String()
	}
	return strings.Join(texts, ", ")
}
