package adopt

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"edgelog/internal/storage"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/reader"
	"edgelog/internal/storage/segment"
)

// Restore makes the manifest agree with a whole listing of a home, beside any records of the folder's own.
// It enters the new objects, reading only their indexes and lists of devices, and they are Borrowed until
// TakeOver. Those that the home's gateway has deleted or rewritten since an earlier call leave.
//
// An object that cannot be read, as when it is archived, keeps out no other. Every answer says that it
// is missing, until a later call reads it.
func Restore(ctx context.Context, folder *storage.Folder, objects *reader.Reader, home manifest.Home, listed []reader.Listed) error {
	if err := AddHome(ctx, folder.Manifest, home); err != nil {
		return err
	}
	// Adopting goes one by one, so fill the cache several objects at a time first.
	known := knownAddresses(folder.Manifest.Current())
	unknown := slices.DeleteFunc(slices.Clone(listed), func(object reader.Listed) bool { return known[object.Address()] })
	objects.ReadDirectories(ctx, unknown, func(*reader.Listed, segment.Directory, error) {})

	plain := make([]manifest.Object, len(listed))
	for i := range listed {
		plain[i] = listed[i].Object
	}
	note := fmt.Sprintf("restore-%016x", xxh3.HashString(home.Tier+home.Prefix))
	err := Some(ctx, folder, objects, plain)
	if unread, ok := errors.AsType[*unreadError](err); ok {
		err = folder.Evidence.Note(note, fmt.Sprintf("some records are left out until 'edgelog restore' is run again, since %v", unread))
	} else if err == nil {
		err = folder.Evidence.Withdraw(note)
	}
	if err != nil {
		return err
	}
	// A deletion removes an object before it uploads what is left of it. If this folder is erasing from
	// that object too, the segment has to stay, or the tombstone would go before the new version turns up.
	return folder.Manifest.Apply(ctx, func(e *manifest.Edit) error {
		for _, seg := range deletedByOwner(e.Base, home, listed) {
			if !slices.ContainsFunc(e.Tombstones, func(t *manifest.Tombstone) bool { return !t.IsBorrowed() && t.AppliesTo(seg.ID) }) {
				e.Forget(seg)
			}
		}
		return nil
	})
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
func deletedByOwner(v *manifest.Version, home manifest.Home, listed []reader.Listed) (segments []*manifest.Segment) {
	isListed := map[manifest.Address]bool{}
	for _, object := range listed {
		isListed[object.Address()] = true
	}
	for seg := range v.ColdOnly() {
		if seg.Object.Borrowed && home.Has(*seg.Object) && !isListed[seg.Object.Address()] {
			segments = append(segments, seg)
		}
	}
	return segments
}

// NotOwned picks from a listing the objects that this folder has neither uploaded nor taken over.
func NotOwned(m *manifest.Manifest, listed []reader.Listed) ([]reader.Listed, error) {
	marks, err := m.Marks()
	return slices.DeleteFunc(slices.Clone(listed), func(object reader.Listed) bool { return marks.Cover(object.Name) }), err
}

// TakeOver makes the Borrowed objects of a home this folder's own, to expire and to delete. Give it the
// listing that Restore was given.
func TakeOver(ctx context.Context, m *manifest.Manifest, home manifest.Home, listed []reader.Listed) error {
	return m.Apply(ctx, func(e *manifest.Edit) error {
		own := func(object manifest.Object) manifest.Object {
			if object.Borrowed && home.Has(object) {
				object.Borrowed = false
				e.TakeOver(object.Name)
			}
			return object
		}
		for seg := range e.Base.All() {
			if seg.Object != nil && seg.Object.Borrowed && home.Has(*seg.Object) {
				e.Put(seg.WithObject(new(own(*seg.Object))))
			}
		}
		for _, seg := range deletedByOwner(e.Base, home, listed) {
			e.Forget(seg)
		}
		for i := range e.Deletions {
			e.Deletions[i].Object = own(e.Deletions[i].Object)
		}
		return nil
	})
}
