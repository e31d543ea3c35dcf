// Package filters turns predicates into queries, whatever languages they use, and writes them down
// so that they can be stored or sent.
package filters

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"edgelog/internal/logql"
	"edgelog/internal/query/predicate"
	"edgelog/internal/sql"
	"edgelog/internal/storage/scan"
	"edgelog/internal/text/units"
)

// Narrow leaves in a query only the records for which p holds. Expressions take the time and the
// zone from now. It returns the SQL conditions, which may have notes once the query has run.
func Narrow(q *scan.Query, p predicate.Predicate, now time.Time) (conditions []sql.Condition, err error) {
	if err := p.Check(); err != nil {
		return nil, err
	}
	err = p.Narrow(q, func(q *scan.Query, e predicate.Expression) error {
		switch e.Language {
		case predicate.SQLFormat1:
			_, err := sql.RestrictFormat1(q, string(e.Source), now)
			return err
		case predicate.SQL:
			condition, err := sql.Restrict(q, string(e.Source), now)
			conditions = append(conditions, condition)
			return err
		case predicate.LogQL:
			return logql.Restrict(q, string(e.Source))
		}
		return fmt.Errorf("%q is not a language of filters", e.Language)
	})
	return conditions, err
}

// Restrict narrows a query by a SQL condition, such as a route's.
func Restrict(q *scan.Query, condition string, now time.Time) error {
	_, err := Narrow(q, predicate.Where(condition), now)
	return err
}

// A Filter is a predicate with all that it needs to mean the same later, and on another machine.
type Filter struct {
	AsOf  time.Time // what now() is in an expression
	Zone  string    // as units.LoadZone reads it; if empty, the machine's
	Match predicate.Predicate

	withHidden bool // it is of format 1, in which no stream was hidden
}

// Query gives the query for the filter's records. It has no limits.
func (f Filter) Query() (q scan.Query, err error) {
	q.WithHidden = f.withHidden && f.Match.Stream == ""
	now, err := f.now()
	if err == nil {
		_, err = Narrow(&q, f.Match, now)
	}
	return q, err
}

// now gives AsOf in the filter's zone.
func (f Filter) now() (time.Time, error) {
	if f.Zone == "" {
		return f.AsOf.Local(), nil
	}
	zone, err := units.LoadZone(f.Zone)
	if err != nil {
		return time.Time{}, err
	}
	return f.AsOf.In(zone), nil
}

// format is the version of a written filter. Format 1 was the parameters of a URL.
const format = 2

type written struct {
	Format int                  `json:"format"`
	AsOf   time.Time            `json:"as_of"`
	Zone   string               `json:"timezone,omitempty"`
	Match  *predicate.Predicate `json:"match"`
}

// Write gives the text that Read reads. It names the machine's zone if the filter names none.
func Write(f Filter) (string, error) {
	if err := f.Match.Check(); err != nil {
		return "", err
	}
	if f.Zone == "" {
		f.Zone = units.LocalZone()
	}
	text, err := json.Marshal(written{format, f.AsOf.UTC(), f.Zone, &f.Match})
	return string(text), err
}

// Read gives the query for a written filter of either format.
func Read(text string) (scan.Query, error) {
	f, err := Parse(text)
	if err != nil {
		return scan.Query{}, err
	}
	return f.Query()
}

// Parse is the inverse of Write, and also reads format 1. It refuses a member that it does not know,
// since to pass over one would pick more records than the writer meant.
func Parse(text string) (Filter, error) {
	if !strings.HasPrefix(text, "{") {
		return parseFormat1(text)
	}
	var w written
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&w)
	switch _, rest := decoder.Token(); {
	case w.Format > format:
		return Filter{}, fmt.Errorf("the filter has format %d, which needs a newer edgelog", w.Format)
	case err != nil:
		return Filter{}, fmt.Errorf("the filter cannot be read: %w", err)
	case w.Format != format || w.Match == nil || !errors.Is(rest, io.EOF):
		return Filter{}, fmt.Errorf(`a filter is one JSON object with "format":%d and a "match"`, format)
	}
	return Filter{AsOf: w.AsOf, Zone: w.Zone, Match: *w.Match}, nil
}
