package compact

import (
	"context"
	"fmt"

	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/text/remedy"
)

// Forget gives up a tier that is gone for good. See upload.Steps.ForgetTier. Of a tier that answers, it gives up only
// the objects on disks that the present one has replaced, and refuses if there are none.
func (c *Compactor) Forget(ctx context.Context, url string, dryRun bool) (lost manifest.Removal, err error) {
	forget := func(dryRun bool) (manifest.Removal, error) { return c.steps().ForgetTier(ctx, url, dryRun) }
	if _, err = forget(true); err != nil {
		return lost, err
	}
	if c.tiers != nil && c.probe(ctx, url) == nil {
		gone := c.objectsOnOtherDisks(ctx, url)
		if len(gone) == 0 {
			return lost, fmt.Errorf("%w: %s can be reached, so it is not gone; to erase records, %s", fault.ErrInvalid, url, remedy.Delete)
		}
		forget = func(dryRun bool) (manifest.Removal, error) { return c.steps().ForgetObjects(ctx, gone, dryRun) }
	}
	if dryRun {
		return forget(true)
	}
	before := c.version()
	err = c.tierWriter.inTurn(ctx, func() (err error) {
		lost, err = forget(false)
		return err
	})
	for seg := range before.All() {
		if err == nil && c.tiers != nil && seg.IsUploaded() && seg.Object.Tier == url {
			err = c.tiers.Uncache(*seg.Object)
		}
	}
	c.hurry()
	return lost, err
}

func (s *shared) objectsOnOtherDisks(ctx context.Context, url string) map[manifest.Object]bool {
	objects := s.deletable()
	for seg := range s.version().All() {
		if seg.IsUploaded() {
			objects = append(objects, *seg.Object)
		}
	}
	elsewhere := map[manifest.Object]bool{}
	for _, object := range objects {
		if object.Tier == url && s.tiers.IsOnOtherDisk(ctx, object) {
			elsewhere[object] = true
		}
	}
	return elsewhere
}
