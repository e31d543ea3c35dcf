package subscription

import (
	"context"
	"slices"
	"sync"
	"time"

	"edgelog/internal/storage"
	"edgelog/internal/storage/arrival"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/head"
	"edgelog/internal/storage/reader"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segment"
)

// frames spares each step the buffers for decoding, which for a busy subscriber would be most of its cost.
var frames = sync.Pool{New: func() any { return new(block.Frame) }}

// A cursor moves a bookmark through the folder's records. Between its steps it holds none of them.
type cursor struct {
	folder  *storage.Folder
	reader  *reader.Reader
	watcher *arrival.Watcher
	query   scan.Query
	frame   *block.Frame // only during a step
	visitor Visitor      // if set, it is shown the records, and deliveries have none
	// missesNothing is set for a named subscription. It makes the cursor stop, or repeat records, where a tail would skip some and say so.
	missesNothing bool

	at         arrival.Bookmark
	windowRows int // for the next step; fewer while records are long

	// After a tail has lost its place in a head, it leaves out the rows of that head that arrived before this second.
	rereadHead  uint32
	rereadSince int64

	// These describe the last step.
	isCaughtUp, passedRecords bool
}

func newCursor(folder *storage.Folder, reader *reader.Reader, watcher *arrival.Watcher, options Options) *cursor {
	c := &cursor{folder: folder, reader: reader, watcher: watcher, query: options.Query, missesNothing: options.Name != "", windowRows: maxDeliveryRecords}
	c.query.Limit, c.query.Forward, c.query.After = 0, true, nil
	if options.Visit != nil {
		c.visitor, c.windowRows = options.Visit, maxVisitedRecords
	}
	return c
}

// changed is closed when there may be more to read.
func (c *cursor) changed() <-chan struct{} { return c.folder.Heads.NextChange() }

func (c *cursor) startAtOldest() {
	c.at = arrival.Bookmark{Head: 1, Expired: c.folder.Manifest.Current().Expiries.Total()}
}

// startAt returns a delivery only if there is something to warn of.
func (c *cursor) startAt(ctx context.Context, at arrival.Bookmark) (*Delivery, error) {
	if active := slices.Max(c.folder.Heads.Snapshot().Serials); at.Head > 0 && at.Head <= active && at.Through < active {
		c.at = at
		if losses := c.folder.Losses(); len(losses) > 0 {
			return &Delivery{Incomplete: losses}, nil
		}
		return nil, nil
	}
	d, err := c.startAtPresent(ctx, 0)
	d.Incomplete = append(d.Incomplete, scan.Gapf(scan.TailSkipped, "the bookmark is not of this folder, so the subscription starts from now"))
	return d, err
}

// startAtPresent passes all the records so far, and returns the newest few that match.
func (c *cursor) startAtPresent(ctx context.Context, history int) (*Delivery, error) {
	snap := c.folder.Snapshot()
	for !c.watcher.MoveTo(slices.Max(snap.Heads.Serials)) { // its seal has begun, so there is a newer head
		snap.Release()
		snap = c.folder.Snapshot()
	}
	defer snap.Release()
	d := new(Delivery)
	c.at = arrival.Bookmark{Head: slices.Max(snap.Heads.Serials), Expired: snap.Version.Expiries.Total()}
	active := snap.Heads.Of(c.at.Head)
	if rows := int(active.Records()); rows > 0 {
		if err := c.skipTo(active, rows); err != nil {
			return d, err
		}
	}
	if history > 0 {
		return d, c.readHistory(ctx, snap, history, d)
	}
	return d, nil
}

// skipTo moves the bookmark past so many rows of its unsealed head, and reads only the last of them.
func (c *cursor) skipTo(of head.Snapshot, rows int) error {
	last, err := of.Window(rows-1, 1, new(block.Frame))
	if err == nil {
		c.at.Rows = uint32(rows - 1)
		c.pass(last)
	}
	return err
}

// rowsOfOtherStreams counts the next rows of an unsealed head that a named subscription to one stream need
// not look at. So following a quiet stream costs next to nothing, however busy the others are.
func (c *cursor) rowsOfOtherStreams(snap *storage.Snapshot) int {
	if !c.missesNothing || c.query.Stream == "" {
		return 0
	}
	return snap.Heads.Of(c.at.Head).NextRowOf(c.query.Stream, int(c.at.Rows)) - int(c.at.Rows)
}

// pass moves the bookmark past a window that starts at it.
func (c *cursor) pass(w head.Window) {
	c.at.Rows += uint32(len(w.Places))
	c.at.Last = arrival.PlaceOf(w.Places[len(w.Places)-1])
	if !w.Received.IsZero() {
		c.at.Received = w.Received.Unix()
	}
}

func (c *cursor) enterHead(serial uint32) {
	c.at = arrival.Bookmark{Head: serial, Expired: c.at.Expired}
}

// next takes one step. It never waits for records to arrive.
func (c *cursor) next(ctx context.Context) (*Delivery, error) {
	snap := c.folder.Snapshot()
	defer snap.Release()
	c.frame = frames.Get().(*block.Frame)
	defer func() {
		frames.Put(c.frame)
		c.frame = nil
	}()
	d := new(Delivery)
	window, isOrdered, err := c.findWindow(snap, d)
	if err != nil {
		return nil, err
	}
	c.countExpired(snap, d)
	c.isCaughtUp, c.passedRecords = false, true
	switch {
	case !isOrdered && c.visitor != nil:
		err = c.visitByTime(ctx, snap, d)
	case !isOrdered:
		err = c.readByTime(ctx, snap, d)
	case len(window.Places) > 0 && c.visitor != nil:
		err = c.visitWindow(ctx, snap, window, d)
	case len(window.Places) > 0:
		err = c.readWindow(ctx, snap, window, d)
	default:
		c.isCaughtUp, c.passedRecords, d.CaughtUp = true, false, true
	}
	return d, err
}

// findWindow moves on past the heads that are finished, and returns the next rows. It returns none if the
// cursor has caught up, and false if they are in sealed heads whose order was not kept.
func (c *cursor) findWindow(snap *storage.Snapshot, d *Delivery) (w head.Window, isOrdered bool, err error) {
	for c.at.Through == 0 {
		isSealed := c.at.Head <= snap.Version.Sealed
		if !isSealed && !slices.Contains(snap.Heads.Serials, c.at.Head) { // a restore skips serial numbers
			later, _ := slices.BinarySearch(snap.Heads.Serials, c.at.Head)
			c.enterHead(snap.Heads.Serials[later])
		}
		if isKept := c.watcher.MoveTo(c.at.Head); !isKept && !isSealed {
			return w, true, nil // a bookmark within this head would be useless, so wait for its seal to end
		}

		// The window starts a row early, to see that the bookmark's last row is still where it was.
		overlap := min(int(c.at.Rows), 1)
		first, count := int(c.at.Rows)-overlap, overlap+c.windowRows
		others := 0
		if !isSealed {
			if others = c.rowsOfOtherStreams(snap); others > 0 {
				count = overlap
			}
			if w, err = snap.Heads.Of(c.at.Head).Window(first, count, c.frame); err != nil {
				return w, false, err
			}
		} else if w.Places, err = c.folder.Arrivals.Read(c.at.Head, first, count); err != nil && overlap == 0 {
			return w, false, nil
		}
		if overlap > 0 && (len(w.Places) == 0 || w.Places[0] != c.at.Last.Full()) {
			c.rereadFromStart(d)
			continue
		}
		if others > 0 {
			if err := c.skipTo(snap.Heads.Of(c.at.Head), int(c.at.Rows)+others); err != nil {
				return w, false, err
			}
			continue
		}
		if w.Places = w.Places[overlap:]; len(w.Places) > 0 || c.at.Head == slices.Max(snap.Heads.Serials) {
			return w, true, nil
		}
		c.enterHead(c.at.Head + 1)
	}
	return w, c.at.Through > snap.Version.Sealed, nil // if a crash has undone a seal, wait for it
}

// rereadFromStart is for a bookmark whose row cannot be found: its head has lost rows to a power cut or
// to damage, or was sealed with no order file.
func (c *cursor) rereadFromStart(d *Delivery) {
	gap := scan.Gapf(scan.Repeated, "the subscription's exact position was lost, so some records may come a second time")
	if !c.missesNothing {
		c.rereadHead, c.rereadSince = c.at.Head, c.at.Received
		gap = scan.Gapf(scan.TailSkipped, "the tail's exact position was lost, so records that arrived at about %s may be skipped or come a second time",
			time.Unix(c.at.Received, 0).UTC().Format(time.RFC3339))
	}
	d.Incomplete = append(d.Incomplete, gap)
	c.enterHead(c.at.Head)
}

// countExpired tells of the records after the bookmark that have expired since the last step.
func (c *cursor) countExpired(snap *storage.Snapshot, d *Delivery) {
	records, exact := snap.Version.Expiries.Since(c.at.Expired, c.query.Stream, c.at.Head)
	c.at.Expired = snap.Version.Expiries.Total()
	if records == 0 {
		return
	}
	gap := scan.Gap{Cause: scan.Expired, Stream: c.query.Stream, Records: records, Exact: exact && c.at.Rows == 0 && c.at.Through == 0}
	gap.Detail = segment.Records(records) + " expired or made room for newer ones before the subscription could read them"
	if !gap.Exact {
		gap.Detail = "up to " + gap.Detail
	}
	d.Incomplete = append(d.Incomplete, gap)
}
