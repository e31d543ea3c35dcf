package explore

import (
	"context"
	"errors"
	"time"

	"edgelog/internal/storage/scan"
	"edgelog/store"
	"edgelog/store/record"
)

const (
	// maxOpenBytes bounds the events that wait for their repeats.
	maxOpenBytes = 6 << 20
	// runOverhead is what a run takes beyond its record, its entry in the map included.
	runOverhead = 200
)

// An event is what makes records the same.
type event struct {
	gateway, stream, device, module string
	level                           record.Level
	msg, fields                     string
}

func eventOf(r *store.Record) event {
	e := event{gateway: r.Gateway, stream: r.Stream, device: r.Device, module: r.Module, level: r.Level, msg: r.Msg}
	if r.Msg == "" { // the fields are all that it says
		e.fields = r.Fields
	}
	return e
}

// A run is an event's first record in the answer, and its repeats so far.
type run struct {
	record store.Record
	count  int64
	latest int64 // the time of the last repeat that was seen
	wanted bool  // it belongs on this page
}

// A collapser holds each event back for one span.
type collapser struct {
	store.Query
	span   time.Duration
	origin *record.Place
	emit   func(*Finding) error

	open   []*run // in the order of the answer
	byKind map[event]*run
	bytes  int

	wanted, emitted int
	last            record.Place // of the last that was emitted
	more, overflown bool
}

func collapse(ctx context.Context, db *store.Store, q store.Query, view View, emit func(*Finding) error) (store.Result, error) {
	c := collapser{Query: q, span: view.Collapse, origin: view.Origin, emit: emit, byKind: map[event]*run{}}
	if q.Limit, q.After = 0, nil; c.origin != nil {
		q.After = justShortOf(*c.origin, q.Forward)
	}
	result, err := db.Query(ctx, q, c.add)
	for err == nil && len(c.open) > 0 {
		err = c.closeFirst()
	}
	if errors.Is(err, errEnough) {
		result.Next, err = &c.last, nil
	}
	if c.overflown {
		result.Incomplete = append(result.Incomplete,
			scan.Gapf(scan.Truncated, "one span had too many different events to hold, so some repeats are listed apart: shorten it, or add filters"))
	}
	return result, err
}

func (c *collapser) add(r *store.Record) error {
	if c.origin == nil {
		c.origin = new(r.Place)
	}
	for len(c.open) > 0 {
		if time.Duration(r.Place.Time-c.open[0].record.Place.Time).Abs() <= c.span {
			if c.bytes <= maxOpenBytes {
				break
			}
			c.overflown = true
		}
		if err := c.closeFirst(); err != nil {
			return err
		}
	}
	if known := c.byKind[eventOf(r)]; known != nil {
		known.count, known.latest = known.count+1, r.Place.Time
		return nil
	}
	if c.Limit > 0 && c.wanted == c.Limit {
		c.more = true
		return c.checkDone()
	}
	begun := &run{record: r.Clone(), count: 1, latest: r.Place.Time, wanted: c.isPastCursor(r.Place)}
	if begun.wanted {
		c.wanted++
	}
	c.open, c.byKind[eventOf(&begun.record)], c.bytes = append(c.open, begun), begun, c.bytes+r.Size()+runOverhead
	return nil
}

func (c *collapser) isPastCursor(place record.Place) bool {
	return c.After == nil || place != *c.After && place.Compare(*c.After) > 0 == c.Forward
}

func (c *collapser) closeFirst() error {
	done := c.open[0]
	c.open[0], c.open, c.bytes = nil, c.open[1:], c.bytes-done.record.Size()-runOverhead
	if delete(c.byKind, eventOf(&done.record)); !done.wanted {
		return nil
	}
	c.last = done.record.Place
	c.emitted++
	first, last := min(c.last.Time, done.latest), max(c.last.Time, done.latest)
	finding := Finding{Match: &done.record, Count: done.count, First: time.Unix(0, first).UTC(), Last: time.Unix(0, last).UTC(), origin: c.origin}
	if err := c.emit(&finding); err != nil {
		return err
	}
	return c.checkDone()
}

func (c *collapser) checkDone() error {
	if c.more && c.emitted == c.Limit {
		return errEnough
	}
	return nil
}
