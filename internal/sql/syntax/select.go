package syntax

import (
	"maps"
	"slices"

	library "github.com/AfterShip/clickhouse-sql-parser/parser"

	"edgelog/internal/sql/value"
)

func (r *reader) query(node library.Expr) *Select {
	q, ok := node.(*library.SelectQuery)
	switch {
	case !ok:
		r.unsupported(node, "WITH of anything but a SELECT")
	case q.InnerQuery != nil:
		return r.query(q.InnerQuery)
	case q.LimitBy != nil:
		r.unsupported(q.LimitBy, "LIMIT BY")
	case len(q.SelectItems) == 0:
		Fail(r.tokenAt(q).end, "SELECT needs some columns")
	}
	defer func(with map[string]*Select, windows map[string]*Window) {
		r.with, r.windows = with, windows
	}(r.with, r.windows)
	r.define(q)
	s := &Select{Distinct: q.HasDistinct}
	for _, item := range q.SelectItems {
		s.Items = append(s.Items, r.item(item.Expr, item.Alias))
	}
	if q.From != nil {
		r.from(s, q.From.Expr)
	}
	if q.Where != nil {
		s.Where = r.expr(q.Where.Expr)
	}
	if q.GroupBy != nil {
		if s.GroupAll = q.GroupBy.Expr == nil; !s.GroupAll {
			s.GroupBy = r.list(q.GroupBy.Expr)
		}
	}
	if q.Having != nil {
		s.Having = r.expr(q.Having.Expr)
	}
	if s.OrderBy = r.orderBy(q.OrderBy); q.Limit != nil {
		s.Limit, s.Offset = r.expr(q.Limit.Limit), r.expr(q.Limit.Offset)
	}
	return s
}

// define takes in the names that WITH and WINDOW give.
func (r *reader) define(q *library.SelectQuery) {
	if r.windows = nil; q.With != nil {
		outer := r.with
		r.with = map[string]*Select{}
		maps.Copy(r.with, outer)
		for _, named := range q.With.CTEs {
			if _, ok := named.Expr.(*library.Ident); !ok {
				Fail(r.tokenAt(named.Expr).at, "write WITH name AS (SELECT …), and name the columns within the SELECT")
			}
			r.with[r.name(named.Expr).Name] = r.query(named.Alias)
		}
	}
	if q.Window != nil {
		r.windows = map[string]*Window{}
		for _, named := range q.Window.Windows {
			r.windows[r.name(named.Name).Name] = r.window(named.Expr)
		}
	}
}

func (r *reader) item(node library.Expr, alias *library.Ident) Item {
	e := r.expr(node)
	switch {
	case alias != nil:
		return Item{e, r.name(alias).Name}
	case e.Form == Column:
		return Item{e, e.Name}
	}
	return Item{e, e.String()}
}

func (r *reader) from(s *Select, node library.Expr) {
	switch node := node.(type) {
	case nil:
	case *library.JoinExpr:
		r.from(s, node.Left)
		r.from(s, node.Right)
	case *library.JoinTableExpr:
		r.table(s, node.Table.Expr, "")
	default:
		Fail(r.tokenAt(node).at, noJoins)
	}
}

func (r *reader) table(s *Select, node library.Expr, alias string) {
	isFirst := s.Table == nil && s.From == nil
	switch node := node.(type) {
	case *library.AliasExpr:
		r.table(s, node.Expr, r.name(node.Alias).Name)
		return
	case *library.TableFunctionExpr:
		if isFirst || r.tokenAt(node).word != "unnest" || len(node.Args.Args) != 1 || alias == "" {
			Fail(r.tokenAt(node).at, "the one function in FROM is unnest, after a table and with a name, as in FROM logs, unnest(rxInfo) AS rx")
		}
		s.Unnests = append(s.Unnests, Item{r.expr(node.Args.Args[0]), alias})
		return
	case *library.SubQuery:
		s.From = r.query(node.Select)
	default:
		table := r.name(node)
		if s.From = r.with[table.Name]; s.From == nil {
			s.Table = table
		} else if alias == "" {
			alias = table.Name
		}
	}
	if s.Alias = alias; !isFirst {
		Fail(r.tokenAt(node).at, noJoins)
	}
}

func (r *reader) orderBy(clause *library.OrderByClause) (keys []Order) {
	if clause == nil {
		return nil
	}
	for _, item := range clause.Items {
		key, ok := item.(*library.OrderExpr)
		if !ok || key.Alias != nil {
			r.unsupported(item, "this key of ORDER BY")
		}
		keys = append(keys, Order{r.expr(key.Expr), value.Direction{Desc: key.Direction == library.OrderDirectionDesc, NullsFirst: r.nullsFirst(key)}})
	}
	return keys
}

// nullsFirst looks through the tokens of one key.
func (r *reader) nullsFirst(key *library.OrderExpr) bool {
	depth := 0
	for _, t := range r.tokens[r.find(key.OrderPos):] {
		if depth == 0 && slices.Contains([]string{",", ")", "limit", "offset"}, t.shown) {
			break
		}
		switch t.shown {
		case "(":
			depth++
		case ")":
			depth--
		}
		if depth == 0 && t.nullsFirst {
			return true
		}
	}
	return false
}

func (r *reader) window(node library.Expr) *Window {
	spec, ok := node.(*library.WindowExpr)
	if !ok {
		named := r.windows[r.name(node).Name]
		if named == nil {
			Fail(r.tokenAt(node).at, "no WINDOW has this name")
		}
		return named
	}
	if spec.WindowName != nil {
		r.unsupported(spec.WindowName, "a window that builds on another")
	}
	w := &Window{OrderBy: r.orderBy(spec.OrderBy)}
	if spec.PartitionBy != nil {
		w.PartitionBy = r.list(spec.PartitionBy.Expr)
	}
	return w
}
