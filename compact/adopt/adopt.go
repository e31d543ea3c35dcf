// Package adopt enters into the manifest the objects that a listing finds: after the catalog was lost,
// or when a gateway is restored. It reads them all first, and then makes one edit.
package adopt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"edgelog/internal/storage"
	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/reader"
	"edgelog/internal/storage/segment"
)

// All enters the objects that listing every home found, and ends the need for listing. Their Index may be 0.
// Those that this folder did not upload become Borrowed. Damaged ones are reported as a loss and left alone.
// If one cannot be read for now, as when it is archived, All enters the others and fails.
func All(ctx context.Context, folder *storage.Folder, objects *reader.Reader, listed []manifest.Object) error {
	if len(listed) == 0 && folder.Manifest.Current().HomesLost() {
		return storage.ErrHomesLost
	}
	return adopt(ctx, folder, objects, listed, true)
}

// Some is All while some homes cannot be listed. If it finds nothing new, it writes nothing.
func Some(ctx context.Context, folder *storage.Folder, objects *reader.Reader, listed []manifest.Object) error {
	return adopt(ctx, folder, objects, listed, false)
}

// An unreadError says that some objects of a listing were refused one by one, and the rest were entered.
type unreadError struct {
	objects int
	first   string // of their names
	cause   error  // of the first
}

func (e *unreadError) Error() string {
	return fmt.Sprintf("%d of the objects could not be read, such as %s: %v", e.objects, e.first, e.cause)
}

func (e *unreadError) Unwrap() error { return e.cause }

// An adoption is what a listing adds to the manifest.
type adoption struct {
	folder *storage.Folder
	listed []manifest.Object
	marks  manifest.Marks

	// As they were before the objects were read.
	known     map[segment.ID]*manifest.Segment
	discarded map[segment.ID]bool

	found  []*manifest.Segment // one for each object that was read
	cold   manifest.ColdEntries
	isNew  map[segment.ID]bool // and so among the cold entries
	unread unreadError
}

func adopt(ctx context.Context, folder *storage.Folder, objects *reader.Reader, listed []manifest.Object, isComplete bool) (err error) {
	v := folder.Manifest.Current()
	a := &adoption{folder: folder, listed: listed, known: byID(v), discarded: v.Discarded(), isNew: map[segment.ID]bool{}}
	if a.marks, err = folder.Manifest.Marks(); err != nil {
		return err
	}
	for _, object := range a.unknownObjects(v) {
		if err := a.read(ctx, objects, object); err != nil {
			return err
		}
	}
	isComplete = isComplete && a.unread.objects == 0
	if isComplete || len(a.found) > 0 {
		if err := a.enter(ctx, isComplete); err != nil {
			return err
		}
	}
	if a.unread.objects > 0 {
		return &a.unread
	}
	return nil
}

func byID(v *manifest.Version) map[segment.ID]*manifest.Segment {
	segments := make(map[segment.ID]*manifest.Segment, v.Len())
	for seg := range v.All() {
		segments[seg.ID] = seg
	}
	return segments
}

func knownAddresses(v *manifest.Version) map[manifest.Address]bool {
	known := map[manifest.Address]bool{}
	for _, d := range v.Deletions {
		known[d.Object.Address()] = true
	}
	for seg := range v.All() {
		if seg.Object != nil {
			known[seg.Object.Address()] = true
		}
	}
	return known
}

// unknownObjects returns those that are neither a segment's nor to be deleted, this folder's own first.
func (a *adoption) unknownObjects(v *manifest.Version) []manifest.Object {
	var own, borrowed []manifest.Object
	known := knownAddresses(v)
	for _, object := range a.listed {
		object.Borrowed = object.Borrowed || !a.marks.Cover(object.Name)
		switch {
		case known[object.Address()]:
		case object.Borrowed:
			borrowed = append(borrowed, object)
		default:
			own = append(own, object)
		}
	}
	return append(own, borrowed...)
}

// read takes an object's index and devices. It fails only if there is no point in going on to the next.
func (a *adoption) read(ctx context.Context, objects *reader.Reader, object manifest.Object) error {
	opened, err := objects.OpenObject(ctx, object)
	if err == nil {
		err = a.add(object, opened.Reader)
		opened.Close()
	}
	switch {
	case err == nil || ctx.Err() != nil || errors.Is(err, fault.ErrUnreachable):
		return err
	case errors.Is(err, pack.ErrDamaged):
		return a.folder.Evidence.Note(object.Name, fmt.Sprintf("the records of object %s, whose name has their times, are left out: %v", object.Name, err))
	}
	a.unread = unreadError{a.unread.objects + 1, cmp.Or(a.unread.first, object.Name), cmp.Or(a.unread.cause, err)}
	return nil
}

func (a *adoption) add(object manifest.Object, opened *segment.Reader) error {
	now := a.folder.Clock.Now()
	seg := &manifest.Segment{Info: opened.Info, Object: &object}
	seg.Arrived = min(seg.Arrived, now)
	if object.Borrowed || !a.marks.Wrote(object.Name) {
		seg.Origin, seg.Arrived = seg.ForeignOrigin(), a.arrivalOfForeign(seg, now)
	}
	if a.known[seg.ID] == nil && !a.discarded[seg.ID] && !a.isNew[seg.ID] {
		if err := a.cold.Add(seg, a.folder.Manifest.Current().Retentions.Cohort(&seg.Info, now), opened); err != nil {
			return err
		}
		a.isNew[seg.ID] = true
	}
	a.found = append(a.found, seg)
	return nil
}

// arrivalOfForeign is when this folder first had a segment's records. Its own Arrived is by another folder's clock.
func (a *adoption) arrivalOfForeign(seg *manifest.Segment, now time.Duration) time.Duration {
	for _, id := range seg.Formerly {
		if former := a.known[id]; former != nil {
			return former.Arrived
		}
	}
	return now
}

// enter puts what was found in the manifest, in one edit with the removal of what it replaces.
func (a *adoption) enter(ctx context.Context, isComplete bool) error {
	var newest uint32
	for _, seg := range a.found {
		newest = max(newest, seg.Head)
	}
	if err := a.folder.Commits.PassSerial(ctx, newest); err != nil {
		return err
	}
	var replaced []manifest.Deletion
	err := a.folder.Manifest.Apply(ctx, func(e *manifest.Edit) error {
		replaced = a.describe(e)
		e.NeedsListing = e.NeedsListing && !isComplete
		return nil
	})
	if err != nil {
		return err
	}
	// Only now, or a crash could leave neither the old version of a segment nor the new.
	return a.folder.Manifest.Apply(ctx, func(e *manifest.Edit) error {
		e.Deletions = append(e.Deletions, replaced...)
		return nil
	})
}

// describe goes by the edit's base, since the manifest may have changed while the objects were read.
func (a *adoption) describe(e *manifest.Edit) (replaced []manifest.Deletion) {
	segments, discarded := byID(e.Base), e.Base.Discarded()
	var added []*manifest.Segment
	for _, seg := range a.found {
		switch twin := segments[seg.ID]; {
		case discarded[seg.ID]:
			if !e.Base.IsToBeDeleted(*seg.Object) {
				e.Deletions = append(e.Deletions, manifest.DeletionOf(seg))
			}
		case twin == nil && a.isNew[seg.ID]:
			segments[seg.ID], added = seg, append(added, seg)
		case twin != nil && twin.Object == nil && !seg.Object.Borrowed:
			// An object of a local segment was never verified, so it counts as an upload that has started.
			segments[seg.ID] = twin.WithObject(&manifest.Object{Tier: seg.Object.Tier, Name: seg.Object.Name})
			e.Put(segments[seg.ID])
		}
	}
	extendTombstones(e, added)

	stays, replaced := keepOneVersion(slices.Collect(maps.Values(segments)), a.listed)
	for seg := range e.Base.ColdOnly() {
		if !stays[seg.ID] {
			e.Forget(seg)
		}
		delete(stays, seg.ID)
	}
	e.PutCold(&a.cold, func(seg *manifest.Segment) bool { return stays[seg.ID] && e.Base.FindLocal(seg.ID) == nil })
	return replaced
}
