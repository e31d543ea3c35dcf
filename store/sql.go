package store

import (
	"context"
	"errors"
	"time"

	"edgelog/internal/sql"
	"edgelog/internal/sql/value"
)

// SQLOptions are the circumstances of one statement. The zero value suits most.
type SQLOptions struct {
	Now       time.Time // what now() is, in the zone that times are read and bucketed in; the present if zero
	ColdLimit int64     // bytes that it may download; 0 is no limit
	Device    string    // for inserted records that name none
	Among     Query     // narrows each table to the records that it picks, whatever its Stream
	ReadOnly  bool      // refuse an INSERT, with ErrReadOnly
}

// ErrReadOnly refuses a statement that would write.
var ErrReadOnly = errors.New("the statement would write")

// A Value is one cell of an answer. Its String spells it, and Int, Float and Text read it by its Kind.
type Value = value.Value

// A Kind is a Value's type.
type Kind = value.Kind

// The kinds.
const (
	KindNull     = value.Null
	KindInt      = value.Int
	KindFloat    = value.Float
	KindBigInt   = value.Big // an integer past 64 bits, whose Text has its digits
	KindBool     = value.Bool
	KindLevel    = value.Level
	KindTime     = value.Time // its Int is nanoseconds since 1970
	KindInterval = value.Span // its Int is nanoseconds
	KindText     = value.Text
	KindJSON     = value.JSON // an object or an array
)

// A Row is one of an answer. It is valid only until emit returns.
type Row struct {
	Columns []string
	Values  []Value
}

// A SQLResult is what goes beside an answer's rows.
type SQLResult struct {
	Columns    []string
	Keys       []int    // the positions of the columns that GROUP BY made, from 0
	Notes      []string // on what may be wrong with the statement
	Incomplete []Gap
}

// SQL runs a statement, and calls emit for each row of its answer. Each stream is a table.
// As with Query, data that cannot be read is no error: the result says what is missing.
func (s *Store) SQL(ctx context.Context, statement string, options SQLOptions, emit func(Row) error) (SQLResult, error) {
	if options.Now.IsZero() {
		options.Now = s.folder.Clock.Wall()
	}
	prepared, err := s.sql.Prepare(statement, sql.Options{Now: options.Now, ColdLimit: options.ColdLimit, Device: options.Device, Among: options.Among,
		Streams: s.options.Load().streamNames()})
	if err != nil {
		return SQLResult{}, err
	}
	if prepared.Writes && options.ReadOnly {
		return SQLResult{}, ErrReadOnly
	}
	ctx, done := s.beginRead(ctx)
	defer done()
	if err := context.Cause(ctx); err != nil {
		return SQLResult{}, err
	}
	result, err := prepared.Run(ctx, func(values []Value) error { return emit(Row{prepared.Columns, values}) })
	return SQLResult{prepared.Columns, prepared.Keys, result.Notes, result.Incomplete}, err
}
