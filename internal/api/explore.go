package api

import (
	"errors"
	"slices"
	"time"

	"edgelog/internal/query/explore"
	"edgelog/internal/text/output"
	"edgelog/internal/text/units"
)

const (
	maxContext = 1000
	maxHistory = 1000
)

// viewParams come after the output, which they look at.
var viewParams = Params[Query]{
	{Name: "context", Short: "C", Help: "show the device's `N` records on both sides of each match",
		Set: func(q *Query, v string) error {
			err := setCount(&q.View.Before, v, maxContext)
			q.View.After = q.View.Before
			return err
		}},
	{Name: "before_context", Short: "B", Help: "show the device's `N` records from just before each match",
		Set: func(q *Query, v string) error { return setCount(&q.View.Before, v, maxContext) }},
	{Name: "after_context", Short: "A", Help: "show the device's `N` records from just after each match",
		Set: func(q *Query, v string) error { return setCount(&q.View.After, v, maxContext) }},
	{Name: "collapse", Help: "show a device's same event within this `SPAN`, such as 30s, once with a count", Set: (*Query).setCollapse},
}

func (q *Query) setCollapse(text string) (err error) {
	switch q.Collapse, err = units.ParseDuration(text); {
	case q.Collapse > 0 && q.HasContext():
		return errors.New("context shows every record, so it cannot be collapsed: ask for one or the other")
	case q.Collapse > 0 && q.Format == output.Raw:
		return errors.New("raw output has no place for a count: choose text, json or csv")
	}
	return err
}

// NewTail gives a tail with the defaults. Its Limit is the length of the history.
func NewTail(now time.Time) *Query {
	q := NewQuery(now)
	q.Limit = 10
	return q
}

// TailParams are those of /api/v1/tail.
var TailParams = slices.Concat(FilterParams, Params[Query]{
	{Name: "limit", Short: "n", Help: "start with the last `N` records (default 10)",
		Set: func(q *Query, v string) error { return setCount(&q.Limit, v, maxHistory) }},
}, styleParams, viewParam)

// BookmarkHeader holds the id of the last event that a broken tail got, as browsers send it.
const BookmarkHeader = "Last-Event-ID"

// Patterns asks for the kinds of message.
type Patterns struct {
	*Query
	NewSince time.Time
}

// PatternsParams are those of /api/v1/patterns.
var PatternsParams = slices.Concat(ForPart(FilterParams, func(p *Patterns) *Query { return p.Query }), Params[Patterns]{
	{Name: "new_since", Help: "only kinds that no record before this `TIME` has, such as 24h or a date",
		Set: func(p *Patterns, v string) error { return p.setTime(&p.NewSince, v) }},
	{Name: "limit", Short: "n", Help: "the commonest `N` kinds; 0 is all (default 100)",
		Set: func(p *Patterns, v string) error { return p.setLimit(v) }},
})

// PatternList is the reply of /api/v1/patterns.
type PatternList struct {
	Patterns []explore.Pattern `json:"patterns"`
	Kinds    int               `json:"kinds"`
	Omissions
}
