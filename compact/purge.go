package compact

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"edgelog/store"
)

// withoutUploads calls do while no upload is running. It may have to wait for one to end.
func (c *Compactor) withoutUploads(ctx context.Context, do func() error) error {
	if err := c.uploading.Acquire(ctx, 1); err != nil {
		return err
	}
	defer c.uploading.Release(1)
	return do()
}

// Purge deletes the objects of discarded segments from the cache and from the tiers that it can reach,
// and counts those that are left. Borrowed objects are neither deleted from their tier nor counted.
func (c *Compactor) Purge(ctx context.Context) (left int, err error) {
	if len(c.store.Doomed()) == 0 {
		return 0, c.store.ForgetDoomed(nil)
	}
	if c.tiers == nil {
		return len(c.deletable()), errNoTiers
	}
	// Or a PUT that is under way could land after its DELETE.
	err = c.withoutUploads(ctx, func() (failure error) {
		var deleted []store.Object
		down := map[string]bool{}
		for _, object := range c.store.Doomed() {
			if down[object.Tier] || ctx.Err() != nil {
				failure = cmp.Or(failure, c.tiers.Uncache(object), context.Cause(ctx))
			} else if err := c.tiers.Delete(ctx, object); err != nil {
				failure, down[object.Tier] = err, errors.Is(err, store.ErrUnreachable)
			} else {
				deleted = append(deleted, object)
				c.announced.Delete(object)
			}
		}
		return errors.Join(failure, c.store.ForgetDoomed(deleted))
	})
	return len(c.deletable()), err
}

func (c *Compactor) deletable() []store.Object {
	return slices.DeleteFunc(c.store.Doomed(), func(object store.Object) bool { return object.Borrowed })
}

// purgeStep finishes in the cold tier what deleting and discarding began on the gateway.
func (c *Compactor) purgeStep(ctx context.Context) (time.Duration, error) {
	eraseErr := c.erase(ctx)
	_, err := c.Purge(ctx)
	return untilWoken, cmp.Or(eraseErr, err, c.store.Recount(ctx))
}
