package reader

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"edgelog/internal/storage"
	"edgelog/internal/storage/columnar"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/scan"
	"edgelog/store/record"
)

// tailBatchBytes ends a batch of stored records, and so the history, which is one batch.
const tailBatchBytes = 1 << 20

var errBatchFull = errors.New("the batch is full")

func compareToPlace(r record.Record, place record.Place) int { return r.Place.Compare(place) }

// history emits the newest records of the snapshot, and releases that.
func (t *tail) history(ctx context.Context, snap *storage.Snapshot, count int) error {
	var err error
	if count > 0 {
		q := t.query
		q.Limit, q.Forward = count, false
		t.lacks(t.reader.folder.Gaps()...)
		all := selection{snap.Version, snap.Heads.Parts, func(*manifest.Segment) bool { return true }}
		if err = t.fill(ctx, all, q); errors.Is(err, errBatchFull) {
			t.lacks(scan.Gapf(scan.Truncated, "the history stops at %d records, which is all that fits: a query finds more", len(t.batch.Records)))
			err = nil
		}
	}
	snap.Release()
	if err != nil {
		return err
	}
	slices.Reverse(t.batch.Records)
	t.skip(snap.Heads)
	return t.send()
}

// fill adds records to the batch, and returns errBatchFull if there are more than fit.
func (t *tail) fill(ctx context.Context, from selection, q scan.Query) error {
	bytes := 0
	result, err := t.reader.runOn(ctx, from, q, func(ctx context.Context, sources []scan.Source) (scan.Result, error) {
		return t.reader.folder.Scans.Select(ctx, sources, q, func(r *record.Record) error {
			if bytes >= tailBatchBytes {
				return errBatchFull
			}
			t.batch.Records, bytes = append(t.batch.Records, r.Clone()), bytes+r.Size()
			return nil
		})
	})
	t.lacks(result.Incomplete...)
	return err
}

// resume emits what came after a bookmark, and releases the snapshot.
func (t *tail) resume(ctx context.Context, snap *storage.Snapshot, from Bookmark) error {
	if from.head > slices.Max(snap.Heads.Serials) {
		t.lacks(scan.Gapf(scan.TailSkipped, "the bookmark is not of this folder, so the tail starts from now"))
		return t.history(ctx, snap, 0)
	}
	mark, sealed := &t.batch.Bookmark, t.batch.Bookmark.head-1
	*mark, mark.rows = from, slices.Clone(from.rows)
	var err error
	for mark.head <= sealed && err == nil {
		if mark.through == 0 {
			mark.through = sealed
			err = t.countUnplaceable(ctx, sealedSince(snap, mark.head))
		} else {
			err = t.catchUp(ctx, sealedSince(snap, mark.head))
		}
	}
	heads := snap.Heads
	snap.Release()
	if err != nil {
		return err
	}
	first, passed := mark.head, slices.Clone(mark.rows)
	for _, a := range heads.Added() {
		seen := 0
		if a.Head == first && a.Part < len(passed) {
			seen = min(int(passed[a.Part]), a.Entry.Rows)
			passed[a.Part] -= uint32(seen)
		}
		if a.Head >= first && seen < a.Entry.Rows {
			if err := t.deliver(ctx, a, seen); err != nil {
				return err
			}
		}
	}
	return t.send()
}

// sealedSince selects the segments that can have records of one of this folder's heads, or of a later one.
func sealedSince(snap *storage.Snapshot, head uint32) selection {
	return selection{version: snap.Version, wants: func(seg *manifest.Segment) bool { return seg.Head >= head && seg.Origin == 0 }}
}

// catchUp emits the next batch of the heads that were sealed while the tail was away, in order of time.
func (t *tail) catchUp(ctx context.Context, from selection) error {
	mark := &t.batch.Bookmark
	q := t.query.And(func() scan.Filter {
		return func(f *columnar.Block, rows []uint32) ([]uint32, error) {
			return slices.DeleteFunc(rows, func(row uint32) bool {
				head := f.Place(row).Head
				return head < mark.head || head > mark.through || mark.covers(f, row)
			}), nil
		}
	})
	q.After = &mark.reached
	switch err := t.fill(ctx, from, q); {
	case errors.Is(err, errBatchFull):
		mark.reached = t.batch.Records[len(t.batch.Records)-1].Place
	case err != nil:
		return err
	default:
		*mark = Bookmark{head: mark.through + 1}
	}
	return t.send()
}

// countUnplaceable owns up to records that a sealed head no longer tells from those already passed.
func (t *tail) countUnplaceable(ctx context.Context, from selection) error {
	mark := &t.batch.Bookmark
	var covered atomic.Int64
	for _, rows := range mark.rows {
		covered.Add(-int64(rows))
	}
	q := scan.Query{ColdLimit: t.query.ColdLimit}
	_, err := t.reader.runOn(ctx, from, q, func(ctx context.Context, sources []scan.Source) (scan.Result, error) {
		return t.reader.folder.Scans.Each(ctx, sources, q, func() scan.Visitor {
			return func(f *columnar.Block, _ string, rows []uint32) error {
				rows = slices.DeleteFunc(rows, func(row uint32) bool { return !mark.covers(f, row) })
				if f.Err() == nil {
					covered.Add(int64(len(rows)))
				}
				return nil
			}
		})
	})
	if missed := covered.Load(); missed > 0 {
		t.lacks(tailGap(int64(missed), "%d late-stamped records that arrived as the connection broke were skipped unread: a query finds them"))
	}
	return err
}
