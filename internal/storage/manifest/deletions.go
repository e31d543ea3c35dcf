package manifest

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"edgelog/internal/storage/segment"
	"edgelog/internal/vfs"
)

// A PendingDeletion is a segment that was discarded, or an object that is no longer wanted, or both. Storing
// it is the point of no return: any later start finishes the work, and no listing brings it back.
// It is pending until the file, the catalog's entry and the object are all gone.
type PendingDeletion struct {
	Segment segment.ID `json:"segment,omitempty"` // 0 if only the object is unwanted
	Object  Object     `json:"object,omitzero"`
}

// PendingDeletionOf names a segment and its object.
func PendingDeletionOf(seg *Segment) PendingDeletion {
	if seg.Object == nil {
		return PendingDeletion{Segment: seg.ID}
	}
	return PendingDeletion{seg.ID, *seg.Object}
}

// Discarded gives the segments of the pending deletions.
func (v *Version) Discarded() map[segment.ID]bool {
	ids := make(map[segment.ID]bool, len(v.PendingDeletions))
	for _, d := range v.PendingDeletions {
		ids[d.Segment] = true
	}
	return ids
}

// IsToBeDeleted reports whether an object is among the pending deletions.
func (v *Version) IsToBeDeleted(object Object) bool {
	return slices.ContainsFunc(v.PendingDeletions, func(d PendingDeletion) bool { return d.Object.Address() == object.Address() })
}

func (m *Manifest) storeDeletions(e *Edit, next *Version) (stored bool, err error) {
	if slices.Equal(e.PendingDeletions, next.PendingDeletions) {
		return false, nil
	}
	if err := m.saveDeletions(e.PendingDeletions); err != nil {
		return false, err
	}
	next.PendingDeletions = e.PendingDeletions
	return true, nil
}

func (m *Manifest) saveDeletions(deletions []PendingDeletion) error {
	// Files that were deleted must stay so, once nothing is left to say that they were discarded.
	err := m.options.FS.SyncFolder(m.options.Files.Dir())
	if err == nil {
		err = writeList(m.options.FS, m.path(deletionsName), deletions)
	}
	// A list that is in place but not synced may yet survive a power cut, so it counts as stored.
	if err != nil && !errors.Is(err, vfs.ErrUnsynced) {
		return err
	}
	m.deletionsUnsynced = err != nil
	return nil
}

// ObjectsToDelete lists the objects of the pending deletions, once those are durable. Delete each from
// the cache and, unless it is Borrowed, from its tier. Then call FinishDeletions.
func (m *Manifest) ObjectsToDelete() (objects []Object) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	deletions := m.Current().PendingDeletions
	if m.deletionsUnsynced && !m.closed {
		_ = m.saveDeletions(deletions) // if it fails again, so does the test below
	}
	if m.deletionsUnsynced {
		return nil // a power cut could yet bring their segments back
	}
	for _, d := range deletions {
		if d.Object.Name != "" {
			objects = append(objects, d.Object)
		}
	}
	return objects
}

// FinishDeletions records that some objects are deleted, and ends the deletions of which nothing is left.
// A Borrowed object stays in its tier, so its deletion stays pending, for listings to pass over it.
func (m *Manifest) FinishDeletions(deleted []Object) error {
	isGone := map[Object]bool{{}: true}
	for _, object := range deleted {
		isGone[object] = !object.Borrowed
	}
	return m.Apply(context.Background(), func(e *Edit) error { // it touches no segment, so it never waits
		e.PendingDeletions = slices.DeleteFunc(e.PendingDeletions, func(d PendingDeletion) bool {
			mayHaveObject := e.NeedsListing && d.Object.Name == ""
			if !isGone[d.Object] || mayHaveObject || m.catalog.unsaved[d.Segment] {
				return false
			}
			_, err := os.Lstat(m.options.Files.Path(d.Segment))
			return errors.Is(err, fs.ErrNotExist)
		})
		return nil
	})
}

// Discard applies an edit that discards the segments which pick returns.
func (m *Manifest) Discard(ctx context.Context, reason Reason, pick func(*Version) []*Segment) (removed Removal, err error) {
	err = m.Apply(ctx, func(e *Edit) error {
		removed = Removal{}
		for _, seg := range pick(e.Base) {
			e.Discard(seg, reason)
			removed.Add(seg)
		}
		return nil
	})
	if err != nil {
		return Removal{}, err
	}
	if removed.Records > 0 {
		_ = m.FinishDeletions(nil) // or else the next call does
	}
	return removed, nil
}
