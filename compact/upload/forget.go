package upload

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/text/remedy"
)

// ForgetTier gives up a tier that is gone for good, and counts the records that were only there.
// Segments that are also local will be uploaded again. With dryRun it only counts.
func (s Steps) ForgetTier(ctx context.Context, url string, dryRun bool) (manifest.Removal, error) {
	isInTier := func(home manifest.Home) bool { return home.Tier == url }
	if !slices.ContainsFunc(s.Homes(), isInTier) {
		return manifest.Removal{}, fmt.Errorf("%w: this folder has not used %s: %s of a tier that it misses", fault.ErrInvalid, url, remedy.SeeStatus)
	}
	lost, err := s.forget(ctx, func(object manifest.Object) bool { return object.Tier == url }, url, dryRun)
	if err != nil || dryRun {
		return lost, err
	}
	// The homes go last, so that an interrupted call can be repeated.
	return lost, s.Folder.Manifest.Apply(ctx, func(e *manifest.Edit) error {
		e.Homes = slices.DeleteFunc(e.Homes, isInTier)
		return nil
	})
}

// ForgetObjects is ForgetTier for some objects of a tier that stays in use.
func (s Steps) ForgetObjects(ctx context.Context, objects map[manifest.Object]bool, dryRun bool) (manifest.Removal, error) {
	return s.forget(ctx, func(object manifest.Object) bool { return objects[object] }, "", dryRun)
}

var errDryRun = errors.New("a dry run")

func (s Steps) forget(ctx context.Context, isGone func(manifest.Object) bool, goneTier string, dryRun bool) (lost manifest.Removal, err error) {
	err = s.Folder.Manifest.Apply(ctx, func(e *manifest.Edit) error {
		lost = manifest.Removal{}
		for seg := range e.Base.All() {
			switch {
			case seg.Object == nil || !isGone(*seg.Object):
			case seg.IsLocal():
				e.Put(seg.WithObject(nil))
			default:
				lost.Add(seg)
				e.Forget(seg)
			}
		}
		hasOtherHomes := slices.ContainsFunc(e.Homes, func(home manifest.Home) bool { return home.Tier != goneTier })
		e.NeedsListing = e.NeedsListing && hasOtherHomes
		if dryRun {
			return errDryRun
		}
		return nil
	})
	if errors.Is(err, errDryRun) {
		return lost, nil
	} else if err != nil {
		return manifest.Removal{}, err
	}
	return lost, s.Folder.Manifest.Apply(ctx, func(e *manifest.Edit) error {
		for i := range e.PendingDeletions {
			if isGone(e.PendingDeletions[i].Object) {
				e.PendingDeletions[i].Object = manifest.Object{}
			}
		}
		return nil
	})
}
