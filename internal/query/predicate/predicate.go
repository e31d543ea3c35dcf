// Package predicate is the one form in which records are picked. Flags, SQL's WHERE, LogQL, routes and
// deletions all become a Predicate, which is plain data that JSON can carry. Narrow turns one into the
// parts of a scan's query that skip segments and blocks, and into a filter for what those cannot say.
//
// The query languages import this package, so it leaves an Expression to its caller. Package filters
// knows the languages, and is the one to use for a predicate that comes from outside.
package predicate

import "time"

// A Predicate holds for a record when every member that is set does. The zero value holds for all.
type Predicate struct {
	Stream String `json:"stream,omitempty"` // not within Any or Not

	// The record has one of the names in each list. A * stands for any run of characters.
	Devices Names `json:"devices,omitzero"`
	Types   Names `json:"types,omitzero"`
	Modules Names `json:"modules,omitzero"`

	Level string `json:"level,omitempty"` // this or worse

	Since         time.Time `json:"since,omitzero"` // inclusive
	Until         time.Time `json:"until,omitzero"` // exclusive
	ReceivedSince time.Time `json:"received_since,omitzero"`

	Text       *Text       `json:"text,omitempty"`
	Field      *Field      `json:"field,omitempty"`
	Expression *Expression `json:"expression,omitempty"`
	Hint       *Hint       `json:"hint,omitempty"`

	All []Predicate `json:"all,omitzero"`
	Any []Predicate `json:"any,omitzero"`
	Not *Predicate  `json:"not,omitempty"`
}

// A Text holds when it occurs in some value of the record, ignoring case.
type Text struct {
	Contains   String `json:"contains"`
	WholeWords bool   `json:"whole_words,omitempty"`
	InKeys     bool   `json:"in_keys,omitempty"` // a key may contain it too
}

// A Field holds when the part or field at Path has the value. Numbers compare as numbers.
type Field struct {
	Path   String `json:"path"`
	Equals String `json:"equals"`
}

// An Expression is a condition in a query language. It stays text, since the manual defines what
// that means, whereas a parser's tree may change with any release.
type Expression struct {
	Language Language `json:"language"`
	Source   String   `json:"source"`
}

// A Language is one that an Expression can be in.
type Language string

// The languages.
const (
	SQL Language = "sql" // what may follow WHERE
	// SQLFormat1 is SQL as the filters of format 1 mean it.
	SQLFormat1 Language = "sql-format1"
	LogQL      Language = "logql" // a selector and its pipeline
)

// A Hint says something that is true of every record that its writer wants. A scan may use it to skip
// blocks, but need not test it. It has either Contains, or a Path with a range of numbers or of texts.
type Hint struct {
	Contains String `json:"contains,omitempty"` // as in a Text

	// The value at Path is in the range, which includes its ends, or else is of another kind.
	Path      String   `json:"path,omitempty"`
	Least     *float64 `json:"least,omitempty"`
	Most      *float64 `json:"most,omitempty"`
	LeastText String   `json:"least_text,omitempty"`
	MostText  String   `json:"most_text,omitempty"`
}

// Where is the predicate of a SQL condition.
func Where(condition string) Predicate {
	return Predicate{Expression: &Expression{Language: SQL, Source: String(condition)}}
}
