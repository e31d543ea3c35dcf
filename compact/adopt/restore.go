package adopt

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"edgelog/internal/storage"
	"edgelog/internal/storage/evidence"
	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/reader"
	"edgelog/internal/storage/segment"
	"edgelog/internal/text/remedy"
)

// A Request is a whole listing of a home, to be restored.
type Request struct {
	Home   manifest.Home
	Listed []reader.Listed
	// TakingOver says that TakeOver will follow.
	TakingOver bool
	// Elsewhere names the objects that the listing cannot speak for, since they are on another disk.
	Elsewhere map[string]bool
}

func (r Request) byName() map[string]manifest.Object {
	objects := make(map[string]manifest.Object, len(r.Listed))
	for _, listed := range r.Listed {
		objects[listed.Name] = listed.Object
	}
	return objects
}

// An Outcome is what a restore did besides entering objects.
type Outcome struct {
	// MovedFrom lists the other URLs under which the folder knew the objects.
	MovedFrom []string
	// Shared counts the folder's own records that objects hold too, and that are now read from those.
	Shared int64
	// Erased counts the folder's own records that the home's gateway had deleted from its objects.
	Erased int64
	// Incomplete says what may be wrong with answers until the restore is repeated.
	Incomplete []string
}

// Restore makes the manifest agree with a listing, beside any records of the folder's own. It enters the
// new objects, reading their indexes and lists of devices, and they are Borrowed until TakeOver. Those
// that the home's gateway has deleted or rewritten since an earlier call leave. If the folder is a copy
// of that gateway's, it gives up the records that the objects hold too.
//
// An object that cannot be read, as when it is archived, keeps out no other. Every answer says that it
// is missing, until a later call reads it.
func Restore(ctx context.Context, folder *storage.Folder, objects *reader.Reader, request Request) (outcome Outcome, err error) {
	if outcome.MovedFrom, err = relocate(ctx, folder.Manifest, request); err != nil {
		return outcome, err
	}
	if err := AddHome(ctx, folder.Manifest, request.Home); err != nil {
		return outcome, err
	}
	// Adopting goes one by one, so fill the cache several objects at a time first.
	known := knownAddresses(folder.Manifest.Current())
	unknown := slices.DeleteFunc(slices.Clone(request.Listed), func(object reader.Listed) bool { return known[object.Address()] })
	objects.ReadDirectories(ctx, unknown, func(*reader.Listed, segment.Directory, error) {})

	a := &adoption{folder: folder, restoring: &request}
	for _, listed := range request.Listed {
		a.listed = append(a.listed, listed.Object)
	}
	if err := noteUnread(folder.Evidence, request.Home, a.run(ctx, objects, false)); err != nil {
		return outcome, err
	}
	// A deletion removes an object before it uploads what is left of it. If this folder is erasing from
	// that object too, the segment has to stay, or the tombstone would go before the new version turns up.
	err = folder.Manifest.Apply(ctx, func(e *manifest.Edit) error {
		for _, seg := range deletedByOwner(e.Base, request) {
			if !slices.ContainsFunc(e.Tombstones, func(t *manifest.Tombstone) bool { return !t.IsBorrowed() && t.AppliesTo(seg.ID) }) {
				e.Forget(seg)
			}
		}
		return nil
	})
	if err != nil {
		return outcome, err
	}
	outcome.Shared = a.sharedTwins
	// This comes last, so that a crash leaves records doubled until the next call, and never missing.
	err = dropShared(ctx, folder, objects, request, a.sawEverySegment(), &outcome)
	return outcome, err
}

// noteUnread has answers tell of the objects that a restore could not read, in place of those of an earlier
// one. It returns any other failure.
func noteUnread(notes *evidence.Folder, home manifest.Home, failure error) error {
	note := fmt.Sprintf("restore-%016x", xxh3.HashString(home.Tier+home.Prefix))
	otherNote := evidence.Locked + note
	unread, isUnread := errors.AsType[*unreadError](failure)
	switch {
	case failure == nil:
		return errors.Join(notes.Withdraw(note), notes.Withdraw(otherNote))
	case !isUnread:
		return failure
	case errors.Is(unread, fault.ErrNoKey):
		note, otherNote = otherNote, note
	}
	if err := notes.Note(note, fmt.Sprintf("some records are left out %s, since %v", remedy.RestoreAgain, unread)); err != nil {
		return err
	}
	return notes.Withdraw(otherNote)
}

// AddHome names a home to list, unless it is known.
func AddHome(ctx context.Context, m *manifest.Manifest, home manifest.Home) error {
	return m.Apply(ctx, func(e *manifest.Edit) error {
		if !slices.Contains(e.Homes, home) {
			e.UseHome(home)
		}
		return nil
	})
}

// deletedByOwner gives the Borrowed segments of a home whose objects its listing no longer has. They
// are forgotten rather than discarded, so that one which comes back can be restored again.
func deletedByOwner(v *manifest.Version, request Request) (segments []*manifest.Segment) {
	listed := request.byName()
	for seg := range v.ColdOnly() {
		_, isListed := listed[seg.Object.Name]
		if seg.Object.Borrowed && request.Home.Has(*seg.Object) && !isListed && !request.Elsewhere[seg.Object.Name] {
			segments = append(segments, seg)
		}
	}
	return segments
}

// NotOwned picks from a listing the objects that this folder has neither uploaded nor taken over.
func NotOwned(m *manifest.Manifest, listed []reader.Listed) ([]reader.Listed, error) {
	marks, err := m.Marks()
	v, isOwned := m.Current(), map[string]bool{}
	for object := range knownObjects(v) {
		isOwned[object.Name] = !object.Borrowed
	}
	// A copy of a folder has that folder's marks, so they count only while the catalog cannot say.
	return slices.DeleteFunc(slices.Clone(listed), func(object reader.Listed) bool {
		return isOwned[object.Name] || v.NeedsListing && marks.Cover(object.Name)
	}), err
}

// TakeOver makes the Borrowed objects of a home this folder's own, to expire and to delete. Give it the
// request that Restore was given. If some would expire within a day, their stream's retention waits that long.
func TakeOver(ctx context.Context, folder *storage.Folder, request Request) error {
	return folder.Manifest.Apply(ctx, func(e *manifest.Edit) error {
		own := func(object manifest.Object) manifest.Object {
			if object.Borrowed && request.Home.Has(object) {
				object.Borrowed = false
				e.TakeOver(object.Name)
			}
			return object
		}
		now := folder.Clock.Now()
		for seg := range e.Base.All() {
			if seg.Object != nil && seg.Object.Borrowed && request.Home.Has(*seg.Object) {
				e.Put(seg.WithObject(new(own(*seg.Object))))
				e.Retentions = e.Retentions.Sparing(&seg.Info, now)
			}
		}
		for _, seg := range deletedByOwner(e.Base, request) {
			e.Forget(seg)
		}
		for i := range e.PendingDeletions {
			e.PendingDeletions[i].Object = own(e.PendingDeletions[i].Object)
		}
		return nil
	})
}
