package compact

import (
	"cmp"
	"context"
	"slices"

	"edgelog/store"
)

// FinishErasing removes the bytes of deleted records from every tier that it can reach. If it fails,
// Run goes on trying.
func (c *Compactor) FinishErasing(ctx context.Context) error {
	_, err := c.purgeStep(ctx)
	c.purger.hurry()
	return err
}

func (c *Compactor) erase(ctx context.Context) error {
	if !c.store.Erasing() {
		return nil
	}
	if err := c.erasing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer c.erasing.Release(1)
	return c.store.FinishErasing(ctx, func(old store.Segment) error { return c.replaceObject(ctx, old) })
}

// replaceObject puts what is left of a segment where that was. The old object goes first, so that
// whoever reads the bucket never finds a record twice.
func (c *Compactor) replaceObject(ctx context.Context, old store.Segment) error {
	if _, err := c.Purge(ctx); err != nil || !verified(old) {
		return err
	}
	uploader, err := c.tiers.Uploader(ctx, c.store, old.Object.Tier, c.options.Load().Gateway)
	if err != nil {
		return err
	}
	for _, seg := range c.local().where(func(seg store.Segment) bool { return slices.Contains(seg.Replaces, old.ID) }) {
		_, failure := c.move(ctx, uploader, seg.ID, old.FileBytes == 0)
		err = cmp.Or(err, failure)
	}
	return err
}
