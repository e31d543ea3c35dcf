package compact

import (
	"cmp"
	"context"
	"errors"
	"time"

	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/manifest"
)

// purge deletes the objects of discarded segments from the cache and from the tiers that it can reach,
// and counts those that are left. Borrowed objects are neither deleted from their tier nor counted.
func (w *tierWriter) purge(ctx context.Context) (left int, err error) {
	if len(w.folder.Manifest.ObjectsToDelete()) == 0 {
		return 0, w.folder.Manifest.FinishDeletions(nil)
	}
	if w.tiers == nil {
		return len(w.deletable()), errNoTiers
	}
	err = w.inTurn(ctx, func() (failure error) {
		var deleted []manifest.Object
		down := map[string]bool{}
		for _, object := range w.folder.Manifest.ObjectsToDelete() {
			if down[object.Tier] || ctx.Err() != nil {
				failure = cmp.Or(failure, w.tiers.Uncache(object), context.Cause(ctx))
			} else if err := w.tiers.Delete(ctx, object); err != nil {
				failure, down[object.Tier] = err, errors.Is(err, fault.ErrUnreachable)
			} else {
				deleted = append(deleted, object)
				w.announced.Delete(object)
			}
		}
		return errors.Join(failure, w.folder.Manifest.FinishDeletions(deleted))
	})
	return len(w.deletable()), err
}

// deletable lists the objects that are yet to be deleted from their tiers.
func (s *shared) deletable() (objects []manifest.Object) {
	for _, d := range s.version().PendingDeletions {
		if d.Object.Name != "" && !d.Object.Borrowed {
			objects = append(objects, d.Object)
		}
	}
	return objects
}

// finish does in the cold tier what deleting and discarding began on the gateway.
func (e *eraser) finish(ctx context.Context) error {
	eraseErr := e.erase(ctx)
	_, err := e.tierWriter.purge(ctx)
	return cmp.Or(eraseErr, err)
}

// purgeStep is the background step of erasing. It also rereads the devices of cold segments: the catalog
// keeps one list for several segments, and drops the whole list when any of them leaves.
func (e *eraser) purgeStep(ctx context.Context) (time.Duration, error) {
	err := e.finish(ctx)
	return untilWoken, cmp.Or(err, e.steps().Recount(ctx, e.reader))
}
