package syntax

import (
	"errors"
	"slices"
	"strings"

	library "github.com/AfterShip/clickhouse-sql-parser/parser"

	"edgelog/internal/text/typo"
)

// MaxBytes bounds the text of a statement.
const MaxBytes = 32 << 10

// A reader makes our tree from the library's.
type reader struct {
	text    string
	tokens  []token
	shift   int // of the library's places, when it was shown something before the text
	depth   int
	with    map[string]*Select
	windows map[string]*Window
}

func newReader(text string) *reader {
	if len(text) > MaxBytes {
		Fail(MaxBytes, "the query is longer than %d KiB", MaxBytes>>10)
	}
	r := &reader{text: text, tokens: fit(split(text))}
	if len(r.tokens) == 0 {
		Fail(0, "the query is empty")
	}
	return r
}

// Parse reads one statement. It reports mistakes through Fail.
func Parse(text string) *Statement {
	r := newReader(text)
	switch first := r.tokens[0]; first.word {
	case "select", "with":
		return &Statement{Verb: Query, Select: r.query(r.parse(""))}
	case "explain":
		if r.tokens = r.tokens[1:]; tokenOr(r.tokens, 0).word == "analyze" {
			r.tokens = r.tokens[1:]
		}
		if word := tokenOr(r.tokens, 0).word; word != "select" && word != "with" {
			Fail(first.end, "EXPLAIN takes a SELECT")
		}
		return &Statement{Verb: Explain, Select: r.query(r.parse(""))}
	case "insert":
		return r.insert(r.parse(""))
	case "describe", "desc":
		if len(r.tokens) != 2 || r.tokens[1].kind != name {
			Fail(first.end, "DESCRIBE takes the name of a table, as in DESCRIBE logs")
		}
		return &Statement{Verb: Describe, Table: r.leaf(&r.tokens[1])}
	case "show":
		if len(r.tokens) != 2 || r.tokens[1].word != "tables" {
			Fail(first.end, "SHOW takes only TABLES")
		}
		return &Statement{Verb: ShowTables}
	}
	Fail(r.tokens[0].at, "%s is not supported: a statement starts with SELECT, WITH, INSERT, DESCRIBE, SHOW TABLES or EXPLAIN", r.spelling(&r.tokens[0]))
	return nil
}

// ParseCondition reads what could follow WHERE. It reports mistakes through Fail.
func ParseCondition(text string) *Expr {
	r := newReader(text)
	for _, t := range r.tokens {
		if slices.Contains([]string{"select", "group", "having", "order", "limit", "offset", "window"}, t.shown) {
			Fail(t.at, "a condition cannot have %s: use 'edgelog sql' for that", r.spelling(&t))
		}
	}
	// Only the condition is read back, since the prefix has no tokens.
	q, ok := r.parse("select _ where ").(*library.SelectQuery)
	if !ok || q.Where == nil {
		Fail(0, "this is not a condition")
	}
	return r.expr(q.Where.Expr)
}

func (r *reader) parse(prefix string) library.Expr {
	r.shift = len(prefix)
	statements, err := library.NewParser(prefix + mask(r.tokens, len(r.text)) + ";").ParseStmts()
	if failure, ok := errors.AsType[*library.ParseError](err); ok {
		r.unexpected(failure)
	}
	if len(statements) != 1 {
		Fail(0, "this is not a statement")
	}
	return statements[0]
}

func (r *reader) unexpected(failure *library.ParseError) {
	expected := ""
	if failure.Keyword != "" {
		expected = ": expected " + failure.Keyword
	} else if len(failure.Expected) == 1 && len(failure.Expected[0]) == 1 {
		expected = ": expected " + string(failure.Expected[0])
	}
	last := r.tokens[len(r.tokens)-1]
	if failure.Got == nil || int(failure.Pos)-r.shift >= last.end {
		Fail(last.end, "the query ends too early%s", expected)
	}
	i := r.find(failure.Pos)
	if before := tokenOr(r.tokens, i-1); expected == "" && before.kind == name {
		expected = typo.Suggest(before.text, strings.Fields("FROM WHERE GROUP ORDER HAVING LIMIT"))
	}
	if tokenOr(r.tokens, i-1).shown == "is" {
		expected = ": IS takes NULL or NOT NULL"
	}
	Fail(r.tokens[i].at, "unexpected %s%s", r.spelling(&r.tokens[i]), expected)
}

// find gives the number of the token at one of the library's places.
func (r *reader) find(place library.Pos) int {
	after, _ := slices.BinarySearchFunc(r.tokens, int(place)-r.shift+1, func(t token, at int) int { return t.at - at })
	return max(0, after-1)
}

func (r *reader) tokenAt(node library.Expr) *token { return &r.tokens[r.find(node.Pos())] }

func (r *reader) spelling(t *token) string { return r.text[t.at:t.end] }

func (r *reader) unsupported(node library.Expr, what string) {
	Fail(r.tokenAt(node).at, "%s is not supported", what)
}

// name reads the name of a table, a window or an alias.
func (r *reader) name(node library.Expr) *Expr {
	t := r.tokenAt(node)
	if t.kind != name {
		Fail(t.at, "unexpected %s: expected a name, in \"double quotes\" if it is a keyword", r.spelling(t))
	}
	return r.leaf(t)
}

func (r *reader) insert(node library.Expr) *Statement {
	insert, ok := node.(*library.InsertStmt)
	if !ok || insert.ColumnNames == nil || len(insert.Values) == 0 {
		Fail(0, "write INSERT with its columns and values, as in INSERT INTO logs (device, msg) VALUES ('pump-7', 'serviced')")
	}
	s := &Statement{Verb: Insert, Table: r.name(insert.Table)}
	for _, column := range insert.ColumnNames.ColumnNames {
		s.Columns = append(s.Columns, r.name(column.Ident))
	}
	for _, row := range insert.Values {
		if len(row.Values) != len(s.Columns) {
			Fail(r.tokenAt(row).at, "this row needs a value for each of %s", List(s.Columns))
		}
		s.Rows = append(s.Rows, r.exprs(row.Values))
	}
	return s
}
