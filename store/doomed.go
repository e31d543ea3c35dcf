package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/segment"
	"edgelog/internal/vfs"
)

// doomedName lists the segments that were discarded. It is a file of its own so that it outlives
// the catalog: a listing must not bring them back.
const doomedName = "doomed"

// A doom is a segment that was discarded, and the object that it had.
type doom struct {
	Segment segment.ID `json:"segment,omitempty"` // 0 if only the object is unwanted
	Object  Object     `json:"object,omitzero"`
}

func doomOf(seg *stored) doom { return doom{seg.ID, *cmp.Or(seg.Object, new(Object))} }

func (s *Store) loadDoomed() (err error) {
	if s.catalog.doomed, err = readList[[]doom](s.path(doomedName)); errors.Is(err, pack.ErrDamaged) {
		err = nil
		s.problems.set(doomedName, fmt.Errorf("%s is damaged, so objects that were to be deleted may stay in the cold tier", s.path(doomedName)))
	}
	return err
}

// saveDoomed needs the catalog's lock.
func (s *Store) saveDoomed(doomed []doom) error {
	// Files that were deleted must stay so, once nothing is left to say that they were replaced.
	err := vfs.SyncFolder(s.files.dir)
	if err == nil {
		err = writeList(s.path(doomedName), doomed)
	}
	// A list that is in place may survive, so there is no turning back: the outputs must stay.
	if err != nil && !errors.Is(err, vfs.ErrUnsynced) {
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	s.catalog.doomed, s.catalog.doomedUnsynced = doomed, err != nil
	return nil
}

// addDoomed needs the catalog's lock.
func (s *Store) addDoomed(more ...doom) error {
	if len(more) == 0 {
		return nil
	}
	return s.saveDoomed(slices.Concat(s.catalog.doomed, more))
}

func (c *catalog) doomedSegments() map[segment.ID]bool {
	ids := make(map[segment.ID]bool, len(c.doomed))
	for _, d := range c.doomed {
		ids[d.Segment] = true
	}
	return ids
}

// Discard takes segments out of every answer, durably, and deletes their files. Their objects join
// Doomed. It needs no network, and discards none unless it finds them all.
func (s *Store) Discard(ctx context.Context, ids ...segment.ID) error {
	s.merging.Lock()
	defer s.merging.Unlock()
	if err := cmp.Or(context.Cause(s.life), context.Cause(ctx)); err != nil {
		return err
	}
	return s.discard(change{removed: ids})
}

// discard is publish for a change whose removed segments may have objects. It needs the merging lock.
// If it fails nothing has changed, and the added files are the caller's to delete.
func (s *Store) discard(c change) error {
	if err := s.doom(c.removed); err != nil {
		return err
	}
	s.publish(c)
	signal(s.changed)
	_ = s.ForgetDoomed(nil) // or else the next call does
	return nil
}

// doom is the point of no return: from here on, any Open finishes the work.
func (s *Store) doom(ids []segment.ID) error {
	s.catalog.mutex.Lock()
	defer s.catalog.mutex.Unlock()
	doomed := slices.Clone(s.catalog.doomed)
	for _, id := range ids {
		seg, err := s.find(id)
		if err != nil {
			return err
		}
		doomed = append(doomed, doomOf(seg))
	}
	return s.saveDoomed(doomed)
}

// Doomed lists the objects of discarded segments. Delete each from the cache and, unless it is
// Borrowed, from its tier, while no upload is running. Then call ForgetDoomed.
func (s *Store) Doomed() (objects []Object) {
	s.catalog.mutex.Lock()
	defer s.catalog.mutex.Unlock()
	if c := s.catalog; c.doomedUnsynced && (s.life.Err() != nil || s.saveDoomed(c.doomed) != nil || c.doomedUnsynced) {
		return nil // a power cut could yet bring their segments back
	}
	for _, d := range s.catalog.doomed {
		if d.Object.Name != "" {
			objects = append(objects, d.Object)
		}
	}
	return objects
}

// ForgetDoomed records that objects are deleted. Borrowed ones never are, so they stay listed.
func (s *Store) ForgetDoomed(deleted []Object) error {
	c := s.catalog
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if s.life.Err() != nil {
		return ErrClosed
	}
	gone := map[Object]bool{{}: true}
	for _, object := range deleted {
		gone[object] = !object.Borrowed
	}
	left := slices.DeleteFunc(slices.Clone(c.doomed), func(d doom) bool {
		_, listed := c.saved[d.Segment]
		_, err := os.Lstat(d.Segment.Path(s.files.dir))
		mayHaveObject := c.Unlisted && d.Object.Name == ""
		return gone[d.Object] && !listed && !mayHaveObject && errors.Is(err, fs.ErrNotExist)
	})
	if len(left) == len(c.doomed) {
		return nil
	}
	return s.saveDoomed(left)
}

// finishDiscards takes what is doomed out of a reconciliation, and returns the files to delete.
func (s *Store) finishDiscards(r *reconciliation) (files []segment.ID) {
	for id := range s.catalog.doomedSegments() {
		if delete(r.live, id); r.present[id] {
			files = append(files, id)
			delete(r.present, id)
		}
	}
	return files
}

// doomReplaced dooms the objects of segments that were rewritten just before a crash.
func (s *Store) doomReplaced(live map[segment.ID]*stored) error {
	var doomed []doom
	known := s.catalog.doomedSegments()
	for _, seg := range live {
		for _, id := range seg.Replaces {
			if old := s.catalog.saved[id]; old != nil && old.Object != nil && !known[id] {
				doomed, known[id] = append(doomed, doomOf(old)), true
			}
		}
	}
	return s.addDoomed(doomed...)
}
