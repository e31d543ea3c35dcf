// Package explore builds three views on the store's queries: matches with their context, repeats
// collapsed, and the kinds of message.
package explore

import (
	"context"
	"strings"
	"time"

	"edgelog/store"
	"edgelog/store/record"
)

// A View says what to show with each match. It has context or collapses, not both.
type View struct {
	Before, After int           // the device's records that are older, and newer, than a match
	Collapse      time.Duration // the span within which repeats are one finding
	Origin        *record.Place // see Cursor
}

// HasContext reports whether the view shows records that do not match.
func (v View) HasContext() bool { return v.Before > 0 || v.After > 0 }

// A Finding is one match and what goes with it. A query's limit and cursors count in findings.
type Finding struct {
	Match *store.Record

	Leading, Trailing []store.Record // its context, in the order of the answer
	Apart             bool           // the finding before is of another device, or records lie between

	Count       int64 // of the match and its repeats; 0 unless collapsed
	First, Last time.Time
	origin      *record.Place
}

// A Cursor is where an answer goes on.
type Cursor struct {
	After record.Place
	// Origin is the first record of a collapsed answer. Where one run of an event ends decides where
	// the next begins, so each page counts from there, whatever has arrived since.
	Origin *record.Place
}

// Cursor is just past the finding.
func (f *Finding) Cursor() Cursor { return Cursor{f.Match.Place, f.origin} }

func (c Cursor) String() string {
	if c.Origin == nil {
		return c.After.Cursor()
	}
	return c.After.Cursor() + "." + c.Origin.Cursor()
}

// ParseCursor is the inverse of Cursor.String.
func ParseCursor(text string) (c Cursor, err error) {
	after, origin, hasOrigin := strings.Cut(text, ".")
	if c.After, err = record.ParseCursor(after); err == nil && hasOrigin {
		c.Origin = new(record.Place)
		*c.Origin, err = record.ParseCursor(origin)
	}
	return c, err
}

// Find is Store.Query through a view. A Finding is valid until the next.
func Find(ctx context.Context, db *store.Store, q store.Query, view View, emit func(*Finding) error) (store.Result, error) {
	switch {
	case view.HasContext():
		return withContext(ctx, db, q, view, emit)
	case view.Collapse > 0:
		return collapse(ctx, db, q, view, emit)
	}
	var plain Finding
	return db.Query(ctx, q, func(r *store.Record) error {
		plain.Match = r
		return emit(&plain)
	})
}
