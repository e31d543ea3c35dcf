package compact

import (
	"context"
	"fmt"

	"edgelog/store"
)

// Forget gives up a tier that is gone for good. See store.ForgetTier. Of a tier that answers, it gives up only
// the objects on disks that the present one has replaced, and refuses if there are none.
func (c *Compactor) Forget(ctx context.Context, url string, dryRun bool) (lost store.Removal, err error) {
	forget := func(dryRun bool) (store.Removal, error) { return c.store.ForgetTier(url, dryRun) }
	if _, err = forget(true); err != nil {
		return lost, err
	}
	if c.tiers != nil && c.probe(ctx, url) == nil {
		gone := c.objectsOnOtherDisks(ctx, url)
		if len(gone) == 0 {
			return lost, fmt.Errorf("%w: %s can be reached, so it is not gone; to erase records, use 'edgelog delete'", store.ErrInvalid, url)
		}
		forget = func(dryRun bool) (store.Removal, error) { return c.store.ForgetObjects(gone, dryRun) }
	}
	if dryRun {
		return forget(true)
	}
	segments := c.store.Segments()
	err = c.withoutUploads(ctx, func() (err error) {
		lost, err = forget(false)
		return err
	})
	for _, seg := range segments {
		if err == nil && c.tiers != nil && verified(seg) && seg.Object.Tier == url {
			err = c.tiers.Uncache(*seg.Object)
		}
	}
	c.hurry()
	return lost, err
}

func (c *Compactor) objectsOnOtherDisks(ctx context.Context, url string) map[store.Object]bool {
	objects := c.deletable()
	for _, seg := range run(c.store.Segments()).where(verified) {
		objects = append(objects, *seg.Object)
	}
	elsewhere := map[store.Object]bool{}
	for _, object := range objects {
		if object.Tier == url && c.tiers.IsOnOtherDisk(ctx, object) {
			elsewhere[object] = true
		}
	}
	return elsewhere
}
