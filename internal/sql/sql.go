// Package sql answers SQL from a store. A statement is planned as a chain of steps that pass batches
// of columns: a table, then as needed unnest, join, filter, group, fill, window, sort and limit.
package sql

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"edgelog/internal/memory"
	"edgelog/internal/sql/expr"
	"edgelog/internal/sql/syntax"
	"edgelog/internal/sql/table"
	"edgelog/internal/sql/usage"
	"edgelog/internal/sql/value"
	"edgelog/internal/storage/ingest"
	"edgelog/internal/storage/scan"
)

// MaxBytes bounds the text of a statement.
const MaxBytes = syntax.MaxBytes

// A Database is what statements read and write.
type Database interface {
	table.Records
	Streams() []string
	Append(ctx context.Context, body io.Reader, options ingest.AppendOptions) (ingest.AppendResult, error)
}

// An Engine runs the statements on one store, which share its memory.
type Engine struct {
	db      Database
	memory  *memory.Accountant
	isFleet bool // so each record has a gateway
}

// New makes an engine whose groups and sorted rows count with the accountant.
func New(db Database, accountant *memory.Accountant, isFleet bool) *Engine {
	return &Engine{db, accountant, isFleet}
}

// Options are the settings for one statement.
type Options struct {
	Now       time.Time  // in the zone that times are read and bucketed in
	ColdLimit int64      // bytes that it may download; 0 is no limit
	Device    string     // for inserted records that name none
	Among     scan.Query // narrows each table
	Streams   []string   // those that are tables even with no records
}

// A Result has the notes on an answer, and says which data could not be read for it.
type Result struct {
	Notes      []string
	Incomplete []scan.Gap
}

// A Statement is ready to run, once.
type Statement struct {
	Columns []string
	Keys    []int // the columns that say which group a row is, if it has GROUP BY
	Writes  bool

	plan  *plan
	steps func() []line // for EXPLAIN
	run   func(ctx context.Context, emit Emit) error
}

// Emit takes a row, which is valid only during the call.
type Emit func(row []value.Value) error

// IsRefusal reports whether an error is the statement's fault, so that trying it again is no use.
func IsRefusal(err error) bool {
	_, isMistake := errors.AsType[*syntax.Error](err)
	return isMistake || errors.Is(err, usage.ErrExceeded) || errors.Is(err, expr.ErrTooMuchText)
}

// Writes reports whether a statement changes the store, or why it cannot be read.
func Writes(text string) (writes bool, err error) {
	defer syntax.Catch(text, &err)
	return syntax.Parse(text).Verb == syntax.Insert, nil
}

// Prepare reads and plans a statement.
func (e *Engine) Prepare(text string, options Options) (s *Statement, err error) {
	defer syntax.Catch(text, &err)
	source := syntax.Parse(text)
	options.Among.ColdLimit = options.ColdLimit
	p := newPlan(text, options.Now, options.Among)
	p.Engine, p.declared = e, options.Streams
	switch source.Verb {
	case syntax.Insert:
		s = p.insert(source, options.Device)
	case syntax.Describe:
		s = p.describe(source.Table)
	case syntax.ShowTables:
		s = p.showTables()
	case syntax.Explain:
		s = p.explain(p.query(source.Select))
	default:
		s = p.query(source.Select)
	}
	s.plan = p
	p.sizeBatches()
	return s, nil
}

// Run calls emit for each row of the answer. Data that cannot be read is no error: the Result names it.
func (s *Statement) Run(ctx context.Context, emit Emit) (Result, error) {
	p := s.plan
	p.share = usage.Open(p.memory)
	defer p.share.Close()
	err := s.run(ctx, emit)
	incomplete := p.refused
	for _, read := range p.scans {
		if err == nil {
			p.notes.add(read.table.Notes(ctx, p.db)...)
		}
		incomplete = scan.AddGaps(incomplete, read.table.Result.Incomplete...)
	}
	return Result{p.notes.all, incomplete}, err
}

// A Condition is what could follow WHERE, as part of a query for records.
type Condition struct{ plan *plan }

// Notes says what may be wrong with the condition, once its query has run.
func (c Condition) Notes(ctx context.Context, db table.Records) []string {
	c.plan.notes.add(c.plan.scans[0].table.Notes(ctx, db)...)
	return c.plan.notes.all
}

// Restrict narrows a query by a condition.
func Restrict(q *scan.Query, condition string, now time.Time) (Condition, error) {
	return restrictIn(value.Current, q, condition, now)
}

// RestrictFormat1 is Restrict for the condition of a stored filter in format 1, which keeps the meaning that it had.
func RestrictFormat1(q *scan.Query, condition string, now time.Time) (Condition, error) {
	return restrictIn(value.Format1, q, condition, now)
}

func restrictIn(dialect value.Dialect, q *scan.Query, condition string, now time.Time) (c Condition, err error) {
	defer syntax.Catch(condition, &err)
	p := newPlan(condition, now, *q)
	p.env.Dialect = dialect
	read := p.openTable(column(0, q.Stream))
	p.restrict(read, p.compile(syntax.ParseCondition(dialect, condition), columnsOf(read.column)))
	p.sizeBatches()
	var detail bool
	*q, detail = read.table.Filtered(nil)
	q.WhereDetail = q.WhereDetail || detail
	if dialect == value.Current && read.table.TestsRows() {
		q.Clauses = append(slices.Clip(q.Clauses), scan.Clause{SQL: condition, Now: now})
	}
	return Condition{p}, nil
}

type notes struct {
	mutex sync.Mutex
	all   []string
}

func (n *notes) add(texts ...string) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	for _, text := range texts {
		if text != "" && !slices.Contains(n.all, text) {
			n.all = append(n.all, text)
		}
	}
}
