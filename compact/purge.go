package compact

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/manifest"
)

// An uplink makes this gateway's changes to its tiers, one at a time: a PUT that was under way beside
// the DELETE of its object could land after it.
type uplink struct {
	*shared
	busy      *semaphore.Weighted
	announced sync.Map     // the notices that this process has put and not deleted
	vanished  atomic.Int64 // records whose objects were found gone since the options were set
}

// inTurn calls do while no other change to a tier is under way.
func (u *uplink) inTurn(ctx context.Context, do func() error) error {
	if u.busy.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer u.busy.Release(1)
	return do()
}

// purge deletes the objects of discarded segments from the cache and from the tiers that it can reach,
// and counts those that are left. Borrowed objects are neither deleted from their tier nor counted.
func (u *uplink) purge(ctx context.Context) (left int, err error) {
	if len(u.folder.Manifest.ObjectsToDelete()) == 0 {
		return 0, u.folder.Manifest.FinishDeletions(nil)
	}
	if u.tiers == nil {
		return len(u.deletable()), errNoTiers
	}
	err = u.inTurn(ctx, func() (failure error) {
		var deleted []manifest.Object
		down := map[string]bool{}
		for _, object := range u.folder.Manifest.ObjectsToDelete() {
			if down[object.Tier] || ctx.Err() != nil {
				failure = cmp.Or(failure, u.tiers.Uncache(object), context.Cause(ctx))
			} else if err := u.tiers.Delete(ctx, object); err != nil {
				failure, down[object.Tier] = err, errors.Is(err, fault.ErrUnreachable)
			} else {
				deleted = append(deleted, object)
				u.announced.Delete(object)
			}
		}
		return errors.Join(failure, u.folder.Manifest.FinishDeletions(deleted))
	})
	return len(u.deletable()), err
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
	_, err := e.uplink.purge(ctx)
	return cmp.Or(eraseErr, err)
}

// purgeStep is the background step of erasing. It also rereads the devices of cold segments: the catalog
// keeps one list for several segments, and drops the whole list when any of them leaves.
func (e *eraser) purgeStep(ctx context.Context) (time.Duration, error) {
	err := e.finish(ctx)
	return untilWoken, cmp.Or(err, e.steps().Recount(ctx, e.reader))
}
