package store

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"edgelog/internal/storage/segment"
	"edgelog/internal/vfs"
)

// Restore makes the store agree with a whole listing of a home, beside any records of its own. It enters
// the new objects, reading only their indexes and lists of devices, and they are Borrowed until TakeOver.
// Those that the home's gateway has deleted or rewritten since an earlier call leave the store.
//
// An object that cannot be read, as when it is archived, keeps out no other. Every answer says that it
// is missing, until a later call reads it.
func (s *Store) Restore(ctx context.Context, home Home, listed []Listed) error {
	if !slices.Contains(s.Homes(), home) {
		if err := s.AddHome(home); err != nil {
			return err
		}
	}
	s.prefetchUnknown(ctx, listed)
	objects := make([]Object, len(listed))
	for i := range listed {
		objects[i] = listed[i].Object
	}
	note, err := fmt.Sprintf("restore-%016x", xxh3.HashString(home.Tier+home.Prefix)), s.AdoptSome(ctx, objects)
	if unread, ok := errors.AsType[*unreadError](err); ok {
		err = s.evidence.Note(note, fmt.Sprintf("some records are left out until 'edgelog restore' is run again, since %v", unread))
	} else if err == nil {
		err = s.evidence.Withdraw(note)
	}
	if err != nil {
		return err
	}
	// A deletion removes an object before it uploads what is left of it. If this folder is erasing from
	// that object too, the segment has to stay, or the erasure would end before the new version turns up.
	return s.dropDeleted(home, listed, func(id segment.ID) bool {
		return slices.ContainsFunc(s.currentErasures(), func(e *erasure) bool { return !e.isBorrowed() && e.appliesTo(id) })
	})
}

// prefetchUnknown fills the cache several objects at a time, since adopting goes one by one.
func (s *Store) prefetchUnknown(ctx context.Context, listed []Listed) {
	known := map[address]bool{}
	for _, seg := range s.currentSegments() {
		if seg.Object != nil {
			known[seg.Object.address()] = true
		}
	}
	unknown := slices.DeleteFunc(slices.Clone(listed), func(object Listed) bool { return known[object.address()] })
	s.readDirectories(ctx, unknown, func(*Listed, segment.Directory, error) {})
}

// dropDeleted takes out the Borrowed objects of a home that its listing no longer has, but for those that
// are still needed. They are not doomed, so one that comes back can be restored again.
func (s *Store) dropDeleted(home Home, listed []Listed, isNeeded func(segment.ID) bool) error {
	isListed := map[address]bool{}
	for _, object := range listed {
		isListed[object.address()] = true
	}
	s.merging.Lock()
	defer s.merging.Unlock()
	s.catalog.mutex.Lock()
	defer s.catalog.mutex.Unlock()
	all := s.currentSegments()
	kept := slices.DeleteFunc(slices.Clone(all), func(seg *stored) bool {
		return seg.Object != nil && seg.Object.Borrowed && home.Has(*seg.Object) && !isListed[seg.Object.address()] && !isNeeded(seg.ID)
	})
	if len(kept) == len(all) {
		return nil
	}
	defer signal(s.changed)
	return s.replaceSegments(uncount(all, kept), s.catalog.catalogState, nil)
}

// Has reports whether an object is in the home.
func (h Home) Has(object Object) bool { return object.home() == h }

// NotOwned picks from a listing the objects that this folder has neither uploaded nor taken over.
func (s *Store) NotOwned(listed []Listed) ([]Listed, error) {
	known, err := s.readMarks()
	return slices.DeleteFunc(slices.Clone(listed), func(object Listed) bool { return known.cover(object.Name) }), err
}

// TakeOver makes the Borrowed objects of a home this folder's own, to expire and to delete. Give it the
// listing that Restore was given.
func (s *Store) TakeOver(home Home, listed []Listed) error {
	if err := s.dropDeleted(home, listed, func(segment.ID) bool { return false }); err != nil {
		return err
	}
	s.merging.Lock()
	defer s.merging.Unlock()
	s.catalog.mutex.Lock()
	defer s.catalog.mutex.Unlock()
	if s.life.Err() != nil {
		return ErrClosed
	}
	known, err := s.readMarks()
	if err != nil {
		return err
	}
	own := func(object Object) *Object {
		if object.Borrowed && home.Has(object) {
			if object.Borrowed = false; !known.cover(object.Name) {
				known = append(known, takenOverMarkOf(object.Name)...)
			}
		}
		return &object
	}
	segments, doomed := slices.Clone(s.currentSegments()), slices.Clone(s.catalog.doomed)
	for i, seg := range segments {
		if seg.Object != nil && seg.Object.Borrowed {
			segments[i] = new(*seg)
			segments[i].Object = own(*seg.Object)
		}
	}
	for i := range doomed {
		doomed[i].Object = *own(doomed[i].Object)
	}
	if err := vfs.WriteFile(s.path(marksName), known); err != nil {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	if err := s.saveDoomed(doomed); err != nil {
		return err
	}
	defer signal(s.changed)
	return s.replaceSegments(segments, s.catalog.catalogState, nil)
}
