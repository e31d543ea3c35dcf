// Package adopt enters into the manifest the objects that a listing finds: after the catalog was lost,
// or when a gateway is restored. It reads them all first, and then makes one edit.
package adopt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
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
	return (&adoption{folder: folder, listed: listed}).run(ctx, objects, true)
}

// Some is All while some homes cannot be listed. If it finds nothing new, it writes nothing.
func Some(ctx context.Context, folder *storage.Folder, objects *reader.Reader, listed []manifest.Object) error {
	return (&adoption{folder: folder, listed: listed}).run(ctx, objects, false)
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

	restoring *Request // nil when the folder only lists its own homes
	isListed  map[manifest.Address]bool
	// marksDecide says that an unknown object with one of the folder's marks is its own. In a restore
	// with a sound catalog, it is that of the folder which this one is a copy of.
	marksDecide bool

	// As they were before the objects were read.
	known     map[segment.ID]*manifest.Segment
	discarded map[segment.ID]bool

	found  []*manifest.Segment // one for each object that was read
	cold   manifest.ColdEntries
	isNew  map[segment.ID]bool // and so among the cold entries
	unread unreadError

	damaged     int   // objects
	sharedTwins int64 // records of the folder's own segments whose place an object has taken
}

func (a *adoption) run(ctx context.Context, objects *reader.Reader, isComplete bool) (err error) {
	v := a.folder.Manifest.Current()
	a.known, a.discarded, a.isNew, a.isListed = byID(v), v.Discarded(), map[segment.ID]bool{}, map[manifest.Address]bool{}
	a.marksDecide = a.restoring == nil || v.NeedsListing
	for _, object := range a.listed {
		a.isListed[object.Address()] = true
	}
	if a.marks, err = a.folder.Manifest.Marks(); err != nil {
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

func (a *adoption) sawEverySegment() bool { return a.damaged+a.unread.objects == 0 }

func byID(v *manifest.Version) map[segment.ID]*manifest.Segment {
	segments := make(map[segment.ID]*manifest.Segment, v.Len())
	for seg := range v.All() {
		segments[seg.ID] = seg
	}
	return segments
}

// knownObjects yields those that are a segment's or are to be deleted.
func knownObjects(v *manifest.Version) iter.Seq[manifest.Object] {
	return func(yield func(manifest.Object) bool) {
		for _, d := range v.PendingDeletions {
			if d.Object.Name != "" && !yield(d.Object) {
				return
			}
		}
		for seg := range v.All() {
			if seg.Object != nil && !yield(*seg.Object) {
				return
			}
		}
	}
}

func knownAddresses(v *manifest.Version) map[manifest.Address]bool {
	known := map[manifest.Address]bool{}
	for object := range knownObjects(v) {
		known[object.Address()] = true
	}
	return known
}

// unknownObjects returns those that are neither a segment's nor to be deleted, this folder's own first.
func (a *adoption) unknownObjects(v *manifest.Version) []manifest.Object {
	var own, borrowed []manifest.Object
	known := knownAddresses(v)
	for _, object := range a.listed {
		object.Borrowed = object.Borrowed || !a.marksDecide || !a.marks.Cover(object.Name)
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
		err = a.add(ctx, object, opened)
		opened.Close()
	}
	switch {
	case err == nil || ctx.Err() != nil || errors.Is(err, fault.ErrUnreachable):
		return err
	case errors.Is(err, pack.ErrDamaged):
		a.damaged++
		return a.folder.Evidence.Note(object.Name, fmt.Sprintf("the records of object %s, whose name has their times, are left out: %v", object.Name, err))
	}
	a.unread = unreadError{a.unread.objects + 1, cmp.Or(a.unread.first, object.Name), cmp.Or(a.unread.cause, err)}
	return nil
}

func (a *adoption) add(ctx context.Context, object manifest.Object, opened *reader.Object) error {
	now := a.folder.Clock.Now()
	object.Encrypted = opened.IsEncrypted()
	seg := &manifest.Segment{Info: opened.Info, Object: &object}
	seg.Arrived = min(seg.Arrived, now)
	if object.Borrowed || !a.marks.Wrote(object.Name) {
		seg.Origin, seg.Arrived = seg.ForeignOrigin(), a.arrivalOfForeign(seg, now)
	}
	twin := a.known[seg.ID]
	if (twin == nil || a.takesPlaceOf(twin, seg)) && !a.discarded[seg.ID] && !a.isNew[seg.ID] {
		if twin != nil {
			if err := verify(ctx, opened); err != nil {
				return err
			}
			if twin.Origin == 0 {
				a.sharedTwins += twin.Records
			}
		}
		if err := a.cold.Add(seg, a.folder.Manifest.Current().Retentions.Cohort(&seg.Info, now), opened.Reader); err != nil {
			return err
		}
		a.isNew[seg.ID] = true
	}
	a.found = append(a.found, seg)
	return nil
}

// takesPlaceOf reports that a restored object is to be the only copy of a segment that the folder has too.
func (a *adoption) takesPlaceOf(twin, seg *manifest.Segment) bool {
	switch {
	case a.restoring == nil || !seg.Object.Borrowed:
		return false
	case !twin.IsUploaded():
		return true
	case a.isListed[twin.Object.Address()] || a.restoring.Elsewhere[twin.Object.Name]:
		return false
	}
	return a.restoring.TakingOver || a.restoring.Home.Has(*twin.Object)
}

// verify reads all of an object from its tier, before another copy is given up for it.
func verify(ctx context.Context, object *reader.Object) error {
	if err := object.Refetch(); err != nil {
		return err
	}
	_, err := object.Export(ctx, io.Discard)
	return err
}

// arrivalOfForeign is when this folder first had a segment's records. Its own Arrived is by another folder's clock.
func (a *adoption) arrivalOfForeign(seg *manifest.Segment, now time.Duration) time.Duration {
	for _, id := range append([]segment.ID{seg.ID}, seg.Formerly...) {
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
	if err := a.folder.Commits.SkipSerialsUpTo(ctx, newest); err != nil {
		return err
	}
	var replaced []manifest.PendingDeletion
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
		e.PendingDeletions = append(e.PendingDeletions, replaced...)
		return nil
	})
}

// wasUploadedAgain reports that this folder began a second upload of a segment after it lost its catalog,
// and before it found the first. An object that was only listed has no Index.
func wasUploadedAgain(known, found *manifest.Segment) bool {
	return known.Object != nil && known.Object.Address() != found.Object.Address() && (known.IsLocal() || known.Object.Index > 0)
}

// describe goes by the edit's base, since the manifest may have changed while the objects were read.
func (a *adoption) describe(e *manifest.Edit) (replaced []manifest.PendingDeletion) {
	segments, discarded := byID(e.Base), e.Base.Discarded()
	var added []*manifest.Segment
	var spare []manifest.PendingDeletion // second objects of a segment
	isEntered := map[segment.ID]bool{}
	for _, seg := range a.found {
		switch twin := segments[seg.ID]; {
		case discarded[seg.ID]:
			if !e.Base.IsToBeDeleted(*seg.Object) {
				e.PendingDeletions = append(e.PendingDeletions, manifest.PendingDeletionOf(seg))
			}
		case a.isNew[seg.ID] && !isEntered[seg.ID] && (twin == nil || a.known[seg.ID] != nil):
			segments[seg.ID], added, isEntered[seg.ID] = seg, append(added, seg), true
			if twin != nil && twin.Object != nil {
				spare = append(spare, manifest.PendingDeletion{Object: *twin.Object})
			}
		case twin != nil && twin.Object == nil && !seg.Object.Borrowed:
			// An object of a local segment was never verified, so it counts as an upload that has started.
			segments[seg.ID] = twin.WithObject(&manifest.Object{Tier: seg.Object.Tier, Name: seg.Object.Name})
			e.Put(segments[seg.ID])
		case twin != nil && twin.IsUploaded() && a.isListed[twin.Object.Address()] && a.restoring != nil && a.restoring.TakingOver:
			// No deletion would ever reach this one.
			spare = append(spare, manifest.PendingDeletion{Object: *seg.Object})
		case twin != nil && e.Base.NeedsListing && !seg.Object.Borrowed && wasUploadedAgain(twin, seg):
			spare = append(spare, manifest.PendingDeletion{Object: *seg.Object})
		}
	}
	extendTombstones(e, added)

	stays, replaced := keepOneVersion(slices.Collect(maps.Values(segments)), a.listed, a.restoring != nil)
	for seg := range e.Base.ColdOnly() {
		if !stays[seg.ID] {
			e.Forget(seg)
		}
	}
	e.PutCold(&a.cold, func(seg *manifest.Segment) bool { return stays[seg.ID] && isEntered[seg.ID] })
	for _, seg := range added {
		if local := e.Base.FindLocal(seg.ID); local != nil && !stays[seg.ID] { // a newer version is there too
			e.Forget(local)
		}
	}
	return append(replaced, spare...)
}
