// Package scan answers queries over any list of block sources.
package scan

import (
	"slices"
	"time"

	"edgelog/internal/storage/columnar"
	"edgelog/internal/storage/segment"
	"edgelog/store/record"
)

// A Query picks records and says how to return them. The zero value returns all, newest first.
// Different conditions must all hold; within Devices, Types and Modules, any one may.
type Query struct {
	Stream  string   // if empty, every stream whose name does not start with _
	Devices []string // * stands for any run of characters, here and in Types and Modules
	Types   []string
	Modules []string
	Level   record.Level // this and worse

	WithHidden bool // an empty Stream also stands for those whose names start with _

	AmongDevices []string // a second list that the device must be in, for a caller who may see only some

	Since         time.Time // inclusive
	Until         time.Time // exclusive
	ReceivedSince time.Time

	Text       []string // each occurs in some value of the record, ignoring case
	Not        []string // none does
	WholeWords bool     // for Text and Not
	InKeys     bool     // they may also occur in a key, which no summary can rule out
	InParts    bool     // or in a device, type or module that the record did not name itself
	Fields     []Field

	// Where, if set, makes a further filter. It is called once for each goroutine of the scan.
	Where func() Filter
	// WhereDetail says that Where reads the detail family, even if the Form is Meta.
	WhereDetail bool
	// Bounds are ranges that Where implies. They only serve to skip blocks.
	Bounds []Bound
	// AfterHead says that Where passes only records of later heads. It only serves to skip segments.
	AfterHead uint32
	// Object, if set, names the only one of a store's mounted objects to read.
	Object string

	// Gateways, if set, are the only ones of a fleet that can have matches. It only serves to skip the others.
	Gateways []string
	// Clauses are conditions that Where implies, as text, so that another machine can leave out most of what fails it.
	Clauses []Clause
	// Columns, if not nil, are all that Where and the reader need, named as for the function Columns.
	// They only serve to send less from one machine to another.
	Columns []string
	// Sample says that some records of each gateway will do, and that their columns' names matter.
	Sample bool

	Limit   int           // 0 is no limit
	Forward bool          // oldest first
	After   *record.Place // continue past this record
	Form    Form
	// Write, if set, makes the text of Raw, and nothing else is filled. Form then only says which families it reads.
	Write Writer

	// Nested says that the caller is in the middle of another query. This one then does not queue for memory behind it.
	Nested bool

	// OnGap, if set, is given Result.Incomplete as it stands, before any record that comes after a gap.
	OnGap func(incomplete []Gap)

	// OnlyCache emits no records. It brings into the cache, newest first, the cold blocks that the query could
	// read. ColdLimit then also counts what the cache has already, so that older blocks do not push out newer ones.
	OnlyCache bool

	ColdLimit int64 // bytes that the query may download; 0 is no limit, and see SkipCold
}

// ColdLeft is the ColdLimit for the next of several queries that share one limit.
func ColdLeft(limit, downloaded int64) int64 {
	if limit <= 0 { // no limit, or SkipCold
		return limit
	}
	return max(1, limit-downloaded)
}

// SkipCold is the ColdLimit of a query that must not touch the cold tier. What it skips is among its gaps.
const SkipCold = -1

// A Field holds when the part or field at Path has the value. Numbers compare as numbers.
type Field struct{ Path, Value string }

// A Clause is a SQL condition, with the time and the zone that it is read in.
type Clause struct {
	SQL string
	Now time.Time
}

// A Filter narrows some rows of a block, in place, to those that pass.
type Filter func(b *columnar.Block, rows []uint32) ([]uint32, error)

// Within returns the query narrowed to a range of time. A zero time is no bound.
func (q Query) Within(since, until time.Time) Query {
	if since.After(q.Since) {
		q.Since = since
	}
	if !until.IsZero() && (q.Until.IsZero() || until.Before(q.Until)) {
		q.Until = until
	}
	return q
}

// And returns the query with a further Where, which sees the rows that pass its own.
func (q Query) And(where func() Filter) Query {
	own := q.Where
	if q.Where = where; own != nil {
		q.Where = func() Filter {
			first, second := own(), where()
			return func(b *columnar.Block, rows []uint32) ([]uint32, error) {
				rows, err := first(b, rows)
				if err != nil || len(rows) == 0 {
					return nil, err
				}
				return second(b, rows)
			}
		}
	}
	return q
}

// InHeads returns the query narrowed to the records that arrived after one head, up to and including another.
func (q Query) InHeads(after, through uint32) Query {
	between := func(b *columnar.Block, rows []uint32) ([]uint32, error) {
		heads := b.Vector(columnar.Head)
		return slices.DeleteFunc(rows, func(row uint32) bool { return heads[row] <= int64(after) || heads[row] > int64(through) }), nil
	}
	q.AfterHead = after
	return q.And(func() Filter { return between })
}

// A Bound says that a matching record has, at Path, a number in Range or a value that is no number.
// If Texts is set, it has instead a string in Texts or a value that is no string.
type Bound struct {
	Path string
	Range
	Texts *TextRange
}

type (
	// A Range of numbers includes its ends.
	Range = segment.Range
	// A TextRange includes its ends, and has no upper one if Most is empty.
	TextRange = segment.TextRange
)

// A Form says which members of a record.Record a query fills.
type Form uint8

// The forms. Each has the place and the stream.
const (
	Full    Form = iota // all but Raw
	Meta                // device, type, level and module
	Raw                 // only Raw
	MetaRaw             // what Meta and Raw have
)

// A Result says what a query left out.
type Result struct {
	Next       *record.Place // where the next page starts, if Limit cut the answer short
	Incomplete []Gap         // what the answer lacks
	Stats      Stats
}

// Stats count the work of one query.
type Stats struct {
	Segments, Blocks  int64
	Bytes, Downloaded int64
	ReachedColdLimit  bool // so some of its gaps may be records that a higher limit would read
}
