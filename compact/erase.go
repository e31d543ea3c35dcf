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
	if !c.store.Erasing() && len(c.remains()) == 0 {
		return nil
	}
	c.announce(ctx)
	if err := c.erasing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer c.erasing.Release(1)
	err := c.store.FinishErasing(ctx, func(old store.Segment) error { return c.replaceObject(ctx, old) })
	if err != nil || len(c.remains()) == 0 {
		return err
	}
	return c.putBack(ctx, c.remains(), c.tierOf, func(seg store.Segment) bool { return seg.Newest < c.options.Load().horizon(seg.Stream) })
}

// announce leaves notices in the tiers that it can reach, and does not wait for earlier erasing to end.
// Where it fails, so does the erasing that follows, or else no notice is needed.
func (c *Compactor) announce(ctx context.Context) {
	down := map[string]bool{}
	for _, notice := range c.store.Notices() {
		if _, isSent := c.announced.Load(notice.Object); isSent || c.tiers == nil || down[notice.Tier] {
			continue
		}
		down[notice.Tier] = c.probe(ctx, notice.Tier) != nil || c.withoutUploads(ctx, func() error {
			if isWanted, err := c.store.BeginNotice(notice.Object); err != nil || !isWanted {
				return err
			}
			return c.tiers.PutNotice(ctx, notice)
		}) != nil
		if !down[notice.Tier] {
			c.announced.Store(notice.Object, true)
		}
	}
}

// remains are what is left of objects, and has yet to go back: an outage or a crash came between.
func (c *Compactor) remains() run {
	return c.local().where(func(seg store.Segment) bool {
		return len(seg.Formerly) > 0 && !verified(seg) && !seg.Damaged && c.tiers != nil && c.tierOf(seg) != ""
	})
}

func (c *Compactor) tierOf(seg store.Segment) string {
	if seg.Object != nil {
		return seg.Object.Tier
	}
	return cmp.Or(c.options.Load().stream(seg.Stream).ColdURL, c.lastSharedTier())
}

// replaceObject puts what is left of a segment where that was.
func (c *Compactor) replaceObject(ctx context.Context, old store.Segment) error {
	left := c.local().where(func(seg store.Segment) bool { return verified(old) && slices.Contains(seg.Replaces, old.ID) })
	return c.putBack(ctx, left, func(store.Segment) string { return old.Object.Tier }, func(store.Segment) bool { return old.FileBytes == 0 })
}

// putBack deletes the old objects first, so that whoever reads the bucket never finds a record twice.
func (c *Compactor) putBack(ctx context.Context, segments run, tier func(store.Segment) string, drop func(store.Segment) bool) error {
	if _, err := c.Purge(ctx); err != nil {
		return err
	}
	for _, seg := range segments {
		uploader, err := c.tiers.Uploader(ctx, c.store, tier(seg), c.options.Load().Gateway)
		if err == nil {
			_, err = c.move(ctx, uploader, seg.ID, drop(seg))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
