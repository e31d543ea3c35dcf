package compact

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/semaphore"

	"edgelog/compact/erase"
	"edgelog/internal/storage/manifest"
)

// An eraser finishes deletions, one pass at a time.
type eraser struct {
	*shared
	tierWriter *tierWriter
	busy       *semaphore.Weighted
}

// FinishErasing removes the bytes of deleted records from every tier that it can reach. If it fails,
// Run goes on trying.
func (c *Compactor) FinishErasing(ctx context.Context) error {
	err := c.eraser.finish(ctx)
	_ = c.steps().Recount(ctx, c.reader) // the deletion is finished without it, and Status lists what it lacks
	c.eraseTask.hurry()
	return err
}

func (e *eraser) erase(ctx context.Context) error {
	if !e.isErasing() && len(e.remnants()) == 0 {
		return nil
	}
	e.tierWriter.announce(ctx)
	if e.busy.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer e.busy.Release(1)
	err := erase.Finish(ctx, e.folder, e.reader, func(old *manifest.Segment) error { return e.tierWriter.replaceObject(ctx, old) })
	if err != nil || len(e.remnants()) == 0 {
		return err
	}
	return e.tierWriter.putBack(ctx, e.remnants(), e.tierOf, func(seg entry) bool { return seg.Newest < e.options.Load().horizon(seg.Stream) })
}

// announce leaves notices in the tiers that it can reach, and does not wait for earlier erasing to end.
// Where it fails, so does the erasing that follows, or else no notice is needed.
func (w *tierWriter) announce(ctx context.Context) {
	down := map[string]bool{}
	for _, notice := range erase.Notices(w.version()) {
		if _, isSent := w.announced.Load(notice.Object); isSent || w.tiers == nil || down[notice.Tier] {
			continue
		}
		if w.putNotice(ctx, notice) != nil {
			down[notice.Tier] = true
		} else {
			w.announced.Store(notice.Object, true)
		}
	}
}

func (w *tierWriter) putNotice(ctx context.Context, notice manifest.Notice) error {
	if err := w.probe(ctx, notice.Tier); err != nil {
		return err
	}
	return w.inTurn(ctx, func() error {
		if isWanted, err := erase.BeginNotice(ctx, w.folder.Manifest, notice.Object); err != nil || !isWanted {
			return err
		}
		return w.tiers.PutNotice(ctx, notice)
	})
}

// remnants lists the local segments that hold the surviving records of an object which a deletion rewrote,
// and that are not uploaded again yet, as after an outage or a crash.
func (s *shared) remnants() run {
	return s.local().where(func(seg entry) bool {
		return len(seg.Formerly) > 0 && !seg.IsUploaded() && !seg.Damaged && s.tiers != nil && s.tierOf(seg) != ""
	})
}

func (s *shared) tierOf(seg entry) string {
	if seg.Object != nil {
		return seg.Object.Tier
	}
	return cmp.Or(s.options.Load().stream(seg.Stream).ColdURL, s.lastSharedTier())
}

// replaceObject puts what is left of a segment where that was.
func (w *tierWriter) replaceObject(ctx context.Context, old *manifest.Segment) error {
	left := w.local().where(func(seg entry) bool { return old.IsUploaded() && slices.Contains(seg.Replaces, old.ID) })
	return w.putBack(ctx, left, func(entry) string { return old.Object.Tier }, func(entry) bool { return old.FileBytes == 0 })
}

// putBack deletes the old objects first, so that whoever reads the bucket never finds a record twice.
func (w *tierWriter) putBack(ctx context.Context, segments run, tier func(entry) string, drop func(entry) bool) error {
	_, purgeErr := w.purge(ctx)
	for _, seg := range segments {
		isFormer := func(d manifest.PendingDeletion) bool {
			return !d.Object.Borrowed && d.Object.Name != "" && slices.Contains(seg.Formerly, d.Segment)
		}
		if purgeErr != nil && slices.ContainsFunc(w.version().PendingDeletions, isFormer) {
			return purgeErr
		}
		uploader, err := w.uploader(ctx, tier(seg))
		if err == nil {
			_, err = w.move(ctx, uploader, seg.ID, drop(seg))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
