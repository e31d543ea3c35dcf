package adopt

import (
	"context"
	"fmt"
	"slices"

	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/text/remedy"
)

// relocate deals with a home that the folder knows under another URL, as when a folder tier has moved or
// a server has two names. An object's name has 64 random bits, so one that is in both shows that they are the same.
// It returns those other URLs.
func relocate(ctx context.Context, m *manifest.Manifest, request Request) (from []string, err error) {
	listed := request.byName()
	for object := range knownObjects(m.Current()) {
		if _, isListed := listed[object.Name]; !isListed || object.Tier == request.Home.Tier {
			continue
		}
		if !object.Borrowed && !request.TakingOver { // this may be a copy of the tier, and deletions would then miss the original
			return nil, fmt.Errorf("%w: this folder has these objects as its own in %s: if that tier is now at %s, %s",
				fault.ErrInvalid, object.Tier, request.Home.Tier, remedy.AddTakeOver)
		}
		if !slices.Contains(from, object.Tier) {
			from = append(from, object.Tier)
		}
	}
	if from == nil {
		return nil, nil
	}
	isOldHome := func(home manifest.Home) bool {
		return home.Prefix == request.Home.Prefix && slices.Contains(from, home.Tier)
	}
	// An object of the folder's own that the listing lacks stays where it was, since it may still be there.
	move := func(object manifest.Object) manifest.Object {
		if found, isListed := listed[object.Name]; isOldHome(object.Home()) && isListed {
			object.Tier, object.Disk = found.Tier, found.Disk
		} else if isOldHome(object.Home()) && object.Borrowed {
			object.Tier = request.Home.Tier
		}
		return object
	}
	err = m.Apply(ctx, func(e *manifest.Edit) error {
		e.UseHome(request.Home)
		for seg := range e.Base.All() {
			if seg.Object != nil && isOldHome(seg.Object.Home()) {
				e.Put(seg.WithObject(new(move(*seg.Object))))
			}
		}
		for i := range e.PendingDeletions {
			e.PendingDeletions[i].Object = move(e.PendingDeletions[i].Object)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	// Homes are stored before segments, so the old ones go in an edit of their own.
	return from, m.Apply(ctx, func(e *manifest.Edit) error {
		isUsed := map[manifest.Home]bool{}
		for object := range knownObjects(e.Base) {
			isUsed[object.Home()] = true
		}
		e.Homes = slices.DeleteFunc(e.Homes, func(home manifest.Home) bool { return isOldHome(home) && !isUsed[home] && !e.NeedsListing })
		return nil
	})
}
