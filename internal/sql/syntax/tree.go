// Package syntax reads SQL into a small tree, in which every node knows its place in the text so that
// errors can point at it.
//
// token.go is the lexer. The parser is recursive descent, and each method's comment gives its rule:
// statement.go, select.go and window.go read clauses, expr.go operators, and operand.go all else.
// A new operator is a line in the table of operators, and a new clause is a step of selectClauses.
// What is not supported is refused where its rule would go: UNION in query, and other subqueries in operand.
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

// A Select is one query. A clause that it lacks is nil.
type Select struct {
	Distinct bool
	Items    []Item
	From     *Source
	Joins    []Join
	Where    *Expr
	GroupBy  []*Expr
	GroupAll bool
	Having   *Expr
	OrderBy  []Order

	Limit, Offset *Expr

	WhereText string // as it was written
}

// A Source is what FROM reads: a table or a query. A name that WITH gave has been replaced by its query.
type Source struct {
	Table *Expr
	Query *Select
	Alias string
}

// A Join adds to the rows of FROM either the elements of an array, or the matching rows of a source.
type Join struct {
	At     int
	Unnest *Item
	Source *Source
	IsLeft bool // a row with no match is kept
	On     *Expr
	Using  []*Expr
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
	Frame       *Frame // nil if none is written
}

// A Frame says which rows around a row its aggregate takes.
type Frame struct {
	IsRange    bool // offsets are differences of the key of ORDER BY, and not counts of rows
	Start, End Bound
}

// A Bound is one end of a frame.
type Bound struct {
	Side   Side
	Offset *Expr // nil for UNBOUNDED and CURRENT ROW
}

// A Side says where a bound is, seen from the current row.
type Side int

// The sides.
const (
	Preceding Side = iota - 1
	CurrentRow
	Following
)

// IsUnbounded reports whether the bound is an end of the partition.
func (b Bound) IsUnbounded() bool { return b.Side != CurrentRow && b.Offset == nil }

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
	Name  string // a column's path, a function's name in lower case, or how an interval of months or years was written
	Value value.Value
	Args  []*Expr

	Distinct bool
	Filter   *Expr
	Over     *Window

	IsImplied bool // the planner made this column, as for a *

	height int // the levels below it, which the parser bounds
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

// FindAll gives the expression and all arguments within it that pass a test.
func (e *Expr) FindAll(test func(*Expr) bool) (found []*Expr) {
	e.Find(func(part *Expr) bool {
		if test(part) {
			found = append(found, part)
		}
		return false
	})
	return found
}

// HasWindow reports whether the expression is a call with OVER.
func (e *Expr) HasWindow() bool { return e.Over != nil }

// Key is equal for expressions that mean the same. It is String with the windows, which that leaves out.
func (e *Expr) Key() string {
	key := e.String()
	for i, call := range e.FindAll(func(part *Expr) bool { return part.Form == Call }) {
		if call.HasWindow() {
			key += " " + strconv.Itoa(i) + " OVER " + call.Over.String()
		}
	}
	return key
}

// String gives the expression's canonical text, which names a result's column.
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
	case e.Name != "":
		return "INTERVAL '" + e.Name + "'"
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

// operand is String, in brackets if the expression has an operator of its own.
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
	if f := w.Frame; f != nil {
		unit := "ROWS"
		if f.IsRange {
			unit = "RANGE"
		}
		clauses = append(clauses, unit+" BETWEEN "+f.Start.String()+" AND "+f.End.String())
	}
	return "(" + strings.Join(clauses, " ") + ")"
}

func (b Bound) String() string {
	side := map[Side]string{Preceding: " PRECEDING", Following: " FOLLOWING"}[b.Side]
	switch {
	case b.Side == CurrentRow:
		return "CURRENT ROW"
	case b.IsUnbounded():
		return "UNBOUNDED" + side
	}
	return b.Offset.String() + side
}

// List joins the texts of things with commas.
func List[T interface{ String() string }](things []T) string {
	texts := make([]string, len(things))
	for i, thing := range things {
		texts[i] = thing.String()
	}
	return strings.Join(texts, ", ")
}
