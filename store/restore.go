package store

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"edgelog/internal/storage/segment"
	"edgelog/internal/vfs"
)

// Restore enters the objects of a home, reading only their indexes and lists of devices. They are
// Borrowed until TakeOver. The store's own records must all be newer, unless it has used or restored this home before.
func (s *Store) Restore(ctx context.Context, home Home, listed []Listed) error {
	if err := s.admitHome(home, listed); err != nil {
		return err
	}
	known := map[string]bool{}
	for _, seg := range s.currentSegments() {
		if seg.Object != nil {
			known[seg.Object.Name] = true
		}
	}
	listed = slices.DeleteFunc(slices.Clone(listed), func(object Listed) bool { return known[object.Name] })
	s.readDirectories(ctx, listed, func(*Listed, segment.Directory, error) {}) // into the cache, for adopting, which goes one by one
	objects := make([]Object, len(listed))
	for i := range listed {
		objects[i] = listed[i].Object
	}
	if err := s.AdoptSome(ctx, objects); err != nil {
		return err
	}
	var newest uint32
	for _, seg := range s.currentSegments() {
		newest = max(newest, seg.Head)
	}
	return s.passHead(ctx, newest)
}

// admitHome allows for what a replacement has taken in since it was switched on. Records of the same time
// could be the same ones, or share a place with them.
func (s *Store) admitHome(home Home, listed []Listed) error {
	if slices.Contains(s.Homes(), home) {
		return nil
	}
	oldest := int64(math.MaxInt64)
	if unsealed, _, first := s.Unsealed(); unsealed > 0 {
		oldest = first.UnixNano()
	}
	for _, seg := range s.currentSegments() {
		oldest = min(oldest, seg.Oldest)
	}
	if slices.ContainsFunc(listed, func(object Listed) bool { return object.Newest >= oldest }) {
		return fmt.Errorf("%s has records of its own, from %s on, which is before those of the bucket end: restore into an empty folder, "+
			"then copy these there with 'edgelog query --limit 0 --forward -o raw | edgelog ingest --data NEW'", s.dir, time.Unix(0, oldest).UTC().Format(time.RFC3339))
	}
	return s.AddHome(home)
}

// passHead makes the heads to come newer than the given one, so that no two records share a place.
// It seals an empty head of that number, since the catalog expects each log to follow the last seal.
func (s *Store) passHead(ctx context.Context, serial uint32) error {
	for s.active().serial <= serial {
		s.writing.Lock()
		if heads := s.snapshotHeads(); len(heads) == 1 && heads[0].serial <= serial && s.life.Err() == nil {
			s.freezeFor(max(serial, heads[0].serial+1))
		}
		s.writing.Unlock()
		if err := s.Seal(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Has reports whether an object is in the home.
func (h Home) Has(object Object) bool { return object.home() == h }

// TakeOver makes the Borrowed objects of a home this folder's own, to expire and to delete.
func (s *Store) TakeOver(home Home) error {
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
				known = append(known, markOf(object.Name)...)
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
