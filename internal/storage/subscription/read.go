package subscription

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"edgelog/internal/storage"
	"edgelog/internal/storage/arrival"
	"edgelog/internal/storage/columnar"
	"edgelog/internal/storage/head"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/reader"
	"edgelog/internal/storage/scan"
	"edgelog/store/record"
)

// A delivery ends at either of these. The record that passes the bytes is its last.
const (
	maxDeliveryRecords = 4096
	maxDeliveryBytes   = 1 << 20
)

var errFull = errors.New("the delivery is full")

// collect runs a query, and stops early if its records outgrow a delivery.
func (c *cursor) collect(ctx context.Context, from reader.Selection, q scan.Query) (records []record.Record, gaps []scan.Gap, isFull bool, err error) {
	bytes := 0
	result, err := c.reader.QueryIn(ctx, from, q, func(r *record.Record) error {
		if bytes >= maxDeliveryBytes {
			return errFull
		}
		records, bytes = append(records, r.Clone()), bytes+r.Size()
		return nil
	})
	if errors.Is(err, errFull) {
		return records, result.Incomplete, true, nil
	}
	return records, result.Incomplete, false, err
}

// readHistory fills a delivery with the newest records that match, oldest first.
func (c *cursor) readHistory(ctx context.Context, snap *storage.Snapshot, count int, d *Delivery) error {
	q := c.query
	q.Limit, q.Forward = count, false
	records, gaps, isFull, err := c.collect(ctx, reader.Selection{Version: snap.Version, Parts: snap.Heads.Parts, Wants: func(*manifest.Segment) bool { return true }}, q)
	if isFull {
		gaps = append(gaps, scan.Gapf(scan.Truncated, "the history stops at %d records, which is all that fits: a query finds more", len(records)))
	}
	slices.Reverse(records)
	d.Records, d.Incomplete = records, slices.Concat(c.folder.Gaps(), gaps)
	return err
}

// readWindow fills a delivery with the window's matches, in order of arrival, and passes the window.
// If they do not fit, it only makes the next window smaller.
func (c *cursor) readWindow(ctx context.Context, snap *storage.Snapshot, w head.Window, d *Delivery) error {
	q, order := c.queryOfPlaces(c.at.Head, w.Places)
	records, gaps, isFull, err := c.readUnread(ctx, snap, w.Parts, q)
	switch {
	case err != nil:
		return err
	case isFull:
		c.windowRows, c.passedRecords = max(1, len(w.Places)/2), false
		return nil
	}
	slices.SortFunc(records, func(a, b record.Record) int { return cmp.Compare(order[a.Place], order[b.Place]) })
	d.Records, d.Incomplete = records, append(d.Incomplete, gaps...)
	d.start, d.rows = c.at, make([]int, len(records))
	for i := range records {
		d.rows[i] = order[records[i].Place]
	}
	d.CaughtUp = len(w.Places) < c.windowRows && c.at.Head == slices.Max(snap.Heads.Serials)
	c.windowRows = min(c.windowRows+c.windowRows/8+1, maxDeliveryRecords)
	c.pass(w)
	return nil
}

// readByTime fills a delivery with the next matches of the sealed heads that the cursor has yet to read.
// Merges have mixed those heads, so it reads them together. Heads that are sealed meanwhile come after.
func (c *cursor) readByTime(ctx context.Context, snap *storage.Snapshot, d *Delivery) error {
	q, through := c.nextByTime(snap, d)
	q.Limit = c.windowRows
	records, gaps, isFull, err := c.readUnread(ctx, snap, nil, q)
	if err != nil {
		return err
	}
	d.Records, d.Incomplete = records, append(d.Incomplete, gaps...)
	d.start = c.at
	d.start.Through = through
	// A query that asks for more than fits decodes the rest for nothing, and the next step decodes it again.
	if isFull {
		c.windowRows = len(records) - len(records)/8
	} else {
		c.windowRows = min(c.windowRows+c.windowRows/64+1, maxDeliveryRecords)
	}
	if isFull || len(records) == q.Limit {
		c.at.Through, c.at.Reached = through, arrival.PlaceOf(records[len(records)-1].Place)
	} else {
		c.enterHead(through + 1)
	}
	return nil
}

// queryOfPlaces picks the matches at some places, and gives the position of each place among them.
func (c *cursor) queryOfPlaces(through uint32, places []record.Place) (scan.Query, map[record.Place]int) {
	order := make(map[record.Place]int, len(places))
	for i, place := range places {
		order[place] = i
	}
	oldest, newest := slices.MinFunc(places, record.Place.Compare), slices.MaxFunc(places, record.Place.Compare)
	q := c.queryOfHeads(through).Within(time.Unix(0, oldest.Time), time.Unix(0, newest.Time+1))
	return keepRows(q, func(b *columnar.Block, row uint32) bool {
		_, isInWindow := order[b.Place(row)]
		return isInWindow
	}), order
}

// nextByTime picks the matches that the cursor has yet to read in the sealed heads up to through.
func (c *cursor) nextByTime(snap *storage.Snapshot, d *Delivery) (q scan.Query, through uint32) {
	through = cmp.Or(c.at.Through, snap.Version.Sealed)
	q = c.queryOfHeads(through)
	if c.at.Through != 0 {
		q.After = new(c.at.Reached.Full())
	} else {
		d.Incomplete = append(d.Incomplete, c.folder.Losses()...)
	}
	return q, through
}

// queryOfHeads picks the matches from the cursor's head up to a later one.
func (c *cursor) queryOfHeads(through uint32) scan.Query {
	q := c.query.InHeads(c.at.Head-1, through)
	if c.rereadHead != c.at.Head {
		return q
	}
	q.WhereDetail = true
	return keepRows(q, func(b *columnar.Block, row uint32) bool {
		return b.Place(row).Head != c.rereadHead || b.Vector(columnar.Received)[row] >= c.rereadSince
	})
}

func keepRows(q scan.Query, keep func(b *columnar.Block, row uint32) bool) scan.Query {
	filter := func(b *columnar.Block, rows []uint32) ([]uint32, error) {
		return slices.DeleteFunc(rows, func(row uint32) bool { return !keep(b, row) }), nil
	}
	return q.And(func() scan.Filter { return filter })
}

// readUnread is collect on what the cursor has yet to read.
func (c *cursor) readUnread(ctx context.Context, snap *storage.Snapshot, parts []head.Part, q scan.Query) ([]record.Record, []scan.Gap, bool, error) {
	records, gaps, isFull, err := c.collect(ctx, c.unread(snap, parts), q)
	gaps = c.withUnlisted(snap, gaps)
	return records, gaps, isFull, cmp.Or(err, c.checkGaps(gaps))
}

// unread selects the parts of a head, or else the segments that may have records after the bookmark.
// Restored records are not among them, since they arrived elsewhere.
func (c *cursor) unread(snap *storage.Snapshot, parts []head.Part) reader.Selection {
	from := reader.Selection{Version: snap.Version, Parts: parts}
	if parts == nil {
		from.FirstHead = c.at.Head
		from.Wants = func(seg *manifest.Segment) bool { return seg.Head >= c.at.Head && seg.Origin == 0 }
	}
	return from
}

func (c *cursor) withUnlisted(snap *storage.Snapshot, gaps []scan.Gap) []scan.Gap {
	if snap.Version.MayLackHead(c.at.Head) {
		return append(gaps, scan.Gapf(scan.Unlisted, "the catalog was rebuilt, and the cold tier has not been listed since"))
	}
	return gaps
}

// checkGaps stops a named subscription before records that it may be able to read later.
func (c *cursor) checkGaps(gaps []scan.Gap) error {
	if at := slices.IndexFunc(gaps, mayBeReadLater); at >= 0 && c.missesNothing {
		return fmt.Errorf("%w: %s", ErrUnreadable, gaps[at])
	}
	return nil
}

// mayBeReadLater is false for records that are lost, and for those that the query asked not to download.
func mayBeReadLater(gap scan.Gap) bool {
	return gap.Cause != scan.Damaged && gap.Cause != scan.ColdSkipped
}
