package sql

import (
	"context"
	"slices"

	"edgelog/internal/sql/expr"
	"edgelog/internal/sql/syntax"
	"edgelog/internal/sql/table"
	"edgelog/internal/sql/value"
	"edgelog/internal/storage/scan"
	"edgelog/internal/text/typo"
	"edgelog/store/record"
)

// maxTables bounds the uses of tables in a statement, since a WITH name can multiply them.
const maxTables = 16

// A scanStep reads a table, newest first unless it is told otherwise. It may run more than once.
type scanStep struct {
	plan  *plan
	table *table.Table
	name  *syntax.Expr
	fixed bool // a later step relies on its order
	order string
}

func (p *plan) openTable(name *syntax.Expr) *scanStep {
	if len(p.scans) == maxTables {
		syntax.Fail(name.At, "the query reads tables more than %d times: split it up", maxTables)
	}
	q := p.base
	q.Stream = name.Name
	s := &scanStep{plan: p, table: table.New(q, &p.shape), name: name}
	p.scans = append(p.scans, s)
	return s
}

func (s *scanStep) column(name *syntax.Expr) *expr.Node {
	n := s.table.Column(name.Name)
	n.IsMessage = n.IsMessage && s.plan.env.Dialect != value.Format1
	return n
}

// noteClause keeps the text of a WHERE that means the same outside its statement, unless the query says it all.
func (s *scanStep) noteClause(condition string) {
	if s.table.TestsRows() {
		s.table.Query.Clauses = append(s.table.Query.Clauses, scan.Clause{SQL: condition, Now: s.plan.env.Now})
	}
}

// scanBelow gives the scan whose records a step passes on in their order, or nil.
func scanBelow(s step) *scanStep {
	switch s := s.(type) {
	case *scanStep:
		return s
	case *filterStep:
		return scanBelow(s.input)
	case *unnestStep:
		return scanBelow(s.input)
	case *joinStep:
		return scanBelow(s.left)
	}
	return nil
}

func (s *scanStep) run(ctx context.Context, d demand, sink expr.Sink) (err error) {
	s.table.Query.Limit = d.rows
	t := s.table.Narrowed(d.screens)
	t.Query.ColdLimit = scan.ColdLeft(t.Query.ColdLimit, s.plan.stats().Downloaded)
	if d.anyOrder {
		s.order, err = "in any order", t.Each(ctx, s.plan.db, d.slots, sink)
	} else {
		if s.order = "newest first"; t.Query.Forward {
			s.order = "oldest first"
		}
		err = t.Ordered(ctx, s.plan.db, d.slots, sink)
	}
	total := &s.table.Result
	total.Incomplete, total.Stats = scan.AddGaps(total.Incomplete, t.Result.Incomplete...), addStats(total.Stats, t.Result.Stats)
	if err != nil {
		return err
	}
	return s.checkTable()
}

func (s *scanStep) explain() []line {
	return []line{{"scan", s.table.Explain() + ", " + s.order}}
}

// checkTable fails if the table that was just read does not exist. The default one always does.
func (s *scanStep) checkTable() (err error) {
	p, name := s.plan, s.name.Name
	if name == record.DefaultStream || s.table.Result.Stats.Segments > 0 {
		return nil
	}
	if names := append(p.db.Streams(), p.declared...); !slices.Contains(names, name) {
		defer syntax.Catch(p.text, &err)
		syntax.Fail(s.name.At, "there is no table %q (SHOW TABLES lists them)%s", name, typo.Suggest(name, names))
	}
	return nil
}

// stats adds up what the statement has read so far.
func (p *plan) stats() (total scan.Stats) {
	for _, s := range p.scans {
		total = addStats(total, s.table.Result.Stats)
	}
	return total
}

func addStats(a, b scan.Stats) scan.Stats {
	a.Segments, a.Blocks, a.Bytes, a.Downloaded = a.Segments+b.Segments, a.Blocks+b.Blocks, a.Bytes+b.Bytes, a.Downloaded+b.Downloaded
	return a
}
