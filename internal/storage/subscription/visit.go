package subscription

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"edgelog/internal/storage"
	"edgelog/internal/storage/arrival"
	"edgelog/internal/storage/columnar"
	"edgelog/internal/storage/head"
	"edgelog/internal/storage/scan"
	"edgelog/store/record"
)

// maxVisitedRecords ends a step of a subscription with a Visitor. It is larger than a delivery, since no
// record is copied, and since each step through sealed heads decodes most of their blocks again.
const maxVisitedRecords = 16384

// A Visitor is shown some rows of a block, which are ascending. Blocks come in no order, but one at a time.
// Turns has a number for each of the rows, which orders all the records of one delivery.
type Visitor func(b *columnar.Block, stream string, rows []uint32, turns []int32) error

// visitWindow shows the visitor the window's matches, and passes the window.
func (c *cursor) visitWindow(ctx context.Context, snap *storage.Snapshot, w head.Window, d *Delivery) (err error) {
	if w.Parts == nil {
		err = c.visitSealed(ctx, snap, c.at.Head, w.Places, d)
	} else {
		err = c.visitUnsealed(w)
	}
	if err == nil {
		d.CaughtUp = len(w.Places) < c.windowRows && c.at.Head == slices.Max(snap.Heads.Serials)
		c.pass(w)
	}
	return err
}

// visitUnsealed needs no scan, since a head's blocks are in memory and in order of arrival.
func (c *cursor) visitUnsealed(w head.Window) error {
	matches := c.query.Filter()
	var rows []uint32
	var turns []int32
	for _, stretch := range w.Stretches {
		if !c.query.AsksFor(stretch.Stream) {
			continue
		}
		rows, turns = rows[:0], turns[:0]
		for i, headRow := range stretch.HeadRows {
			if headRow >= int32(c.at.Rows) { // the window starts a row early
				rows = append(rows, uint32(stretch.First+i))
			}
		}
		if len(rows) == 0 {
			continue
		}
		c.frame.Reset(stretch.Block)
		matching, err := matches(columnar.Of(c.frame), rows)
		for _, row := range matching {
			turns = append(turns, stretch.HeadRows[int(row)-stretch.First])
		}
		if err == nil && len(matching) > 0 {
			err = c.visitor(columnar.Of(c.frame), stretch.Stream, matching, turns)
		}
		if err = cmp.Or(err, c.frame.Err()); err != nil {
			return err
		}
	}
	return nil
}

// visitSealed shows the visitor the matches at some places, in the heads from the cursor's up to a later one.
func (c *cursor) visitSealed(ctx context.Context, snap *storage.Snapshot, through uint32, places []record.Place, d *Delivery) error {
	q, order := c.queryOfPlaces(through, places)
	q.Form = scan.Full
	var oneAtATime sync.Mutex
	var turns []int32
	visit := func(b *columnar.Block, stream string, rows []uint32) error {
		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		turns = turns[:0]
		for _, row := range rows {
			turns = append(turns, int32(order[b.Place(row)]))
		}
		return c.visitor(b, stream, rows, turns)
	}
	result, err := c.reader.ScanIn(ctx, c.unread(snap, nil), q, func() scan.Visitor { return visit })
	d.Incomplete = scan.AddGaps(d.Incomplete, result.Incomplete...)
	return cmp.Or(err, c.checkGaps(result.Incomplete))
}

// visitByTime is readByTime for a Visitor. It first finds the places of the next records.
func (c *cursor) visitByTime(ctx context.Context, snap *storage.Snapshot, d *Delivery) error {
	q, through := c.nextByTime(snap, d)
	q.Form, q.Limit = scan.Meta, maxVisitedRecords
	var places []record.Place
	result, err := c.reader.QueryIn(ctx, c.unread(snap, nil), q, func(r *record.Record) error {
		places = append(places, r.Place)
		return nil
	})
	gaps := c.withUnlisted(snap, result.Incomplete)
	d.Incomplete = scan.AddGaps(d.Incomplete, gaps...)
	if err = cmp.Or(err, c.checkGaps(gaps)); err == nil && len(places) > 0 {
		err = c.visitSealed(ctx, snap, through, places, d)
	}
	switch {
	case err != nil:
		return err
	case len(places) == q.Limit:
		c.at.Through, c.at.Reached = through, arrival.PlaceOf(places[len(places)-1])
	default:
		c.enterHead(through + 1)
	}
	return nil
}
