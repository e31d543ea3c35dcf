package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/segment"
)

// Unlisted reports that the catalog was rebuilt and the homes have not all been listed since.
// Until they are, answers are incomplete.
func (s *Store) Unlisted() bool {
	s.view.Lock()
	defer s.view.Unlock()
	return s.catalog.Unlisted
}

// MayHaveObject reports that a segment is from before the catalog was lost, and that its object, if
// it has one, is yet to be found. Merging it would double its records.
func (s *Store) MayHaveObject(seg Segment) bool { return seg.Head <= s.sealedAtOpen && s.Unlisted() }

// Adopt enters the objects that listing every home found, and ends Unlisted. Their Index may be 0.
// Those that this folder did not upload become Borrowed. Damaged ones are reported as a loss and left alone.
// If one cannot be read for now, as when it is archived, Adopt enters the others and fails.
func (s *Store) Adopt(ctx context.Context, objects []Object) error {
	if len(objects) == 0 && s.homesLost() {
		return errHomesLost
	}
	return s.adopt(ctx, objects, true)
}

// AdoptSome is Adopt while some homes cannot be listed. If it finds nothing new, it writes nothing.
func (s *Store) AdoptSome(ctx context.Context, objects []Object) error {
	return s.adopt(ctx, objects, false)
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

// An adoption is what a listing adds to the store.
type adoption struct {
	listed    []Object
	marks     marks
	discarded map[segment.ID]bool

	found   map[segment.ID]*stored
	devices coldDevices
	doomed  []doom
	unread  unreadError
}

func (s *Store) adopt(ctx context.Context, objects []Object, complete bool) error {
	ctx, done := s.during(ctx)
	defer done()
	// With this lock no upload starts and no merge ends, so no segment comes or goes but by a seal.
	s.merging.Lock()
	defer s.merging.Unlock()
	a := &adoption{listed: objects, found: map[segment.ID]*stored{}, devices: coldDevices{}}
	if err := s.readUnknown(ctx, a); err != nil {
		return err
	}
	if complete = complete && a.unread.objects == 0; complete || len(a.found)+len(a.doomed) > 0 {
		if err := s.enter(ctx, a, complete); err != nil {
			return err
		}
	}
	if a.unread.objects > 0 {
		return &a.unread
	}
	return nil
}

// readUnknown reads the index and the devices of each listed object that the store does not know.
func (s *Store) readUnknown(ctx context.Context, a *adoption) error {
	objects, err := s.unknownObjects(a)
	if err != nil {
		return err
	}
	packer := new(pack.Packer)
	for _, object := range objects {
		reader, err := s.openObject(ctx, object)
		if err == nil {
			err = s.consider(a, reader, packer)
			reader.Close()
		}
		switch {
		case err == nil:
		case ctx.Err() != nil || errors.Is(err, ErrUnreachable):
			return err
		case errors.Is(err, pack.ErrDamaged):
			loss := fmt.Sprintf("the records of object %s, whose name has their times, are left out: %v", object.Name, err)
			if err := s.evidence.Note(object.Name, loss); err != nil {
				return err
			}
		default:
			a.unread = unreadError{a.unread.objects + 1, cmp.Or(a.unread.first, object.Name), cmp.Or(a.unread.cause, err)}
		}
	}
	return nil
}

// unknownObjects returns the objects that are neither in the catalog nor doomed, this folder's own first.
func (s *Store) unknownObjects(a *adoption) (unknown []Object, err error) {
	s.catalog.mutex.Lock()
	defer s.catalog.mutex.Unlock()
	known := map[address]bool{}
	for _, d := range s.catalog.doomed {
		known[d.Object.address()] = true
	}
	for _, seg := range s.currentSegments() {
		if seg.Object != nil {
			known[seg.Object.address()] = true
		}
	}
	a.discarded = s.catalog.doomedSegments()
	a.marks, err = s.readMarks()
	var borrowed []Object
	for _, object := range a.listed {
		switch object.Borrowed = object.Borrowed || !a.marks.cover(object.Name); {
		case known[object.address()]:
		case object.Borrowed:
			borrowed = append(borrowed, object)
		default:
			unknown = append(unknown, object)
		}
	}
	return append(unknown, borrowed...), err
}

func (s *Store) consider(a *adoption, reader *coldReader, packer *pack.Packer) error {
	seg := notAfter(s.clock.Now(), &stored{Segment: Segment{Info: reader.Info, Object: new(reader.object)}})
	if seg.Object.Borrowed || !a.marks.wrote(seg.Object.Name) {
		seg.Origin, seg.Arrived = seg.ForeignOrigin(), s.arrivalOfForeign(seg)
	}
	twin, _ := s.find(seg.ID)
	switch {
	case a.discarded[seg.ID]:
		a.doomed = append(a.doomed, doomOf(seg))
	case a.found[seg.ID] != nil:
	case twin == nil:
		if err := s.makeCold(seg, reader.Reader, a.devices, packer); err != nil {
			return err
		}
		a.found[seg.ID] = seg
	case twin.Object == nil && !seg.Object.Borrowed:
		// An object of a local segment was never verified, so it counts as an upload that has started.
		started := *twin
		started.Object, a.found[seg.ID] = &Object{Tier: seg.Object.Tier, Name: seg.Object.Name}, &started
	}
	return nil
}

// arrivalOfForeign is when this folder first had a segment's records. Its own Arrived is by another folder's clock.
func (s *Store) arrivalOfForeign(seg *stored) time.Duration {
	for _, id := range seg.Formerly {
		if former, err := s.find(id); err == nil {
			return former.Arrived
		}
	}
	return s.clock.Now()
}

// enter puts what was found in the catalog, in one transaction with the removal of what it replaces.
func (s *Store) enter(ctx context.Context, a *adoption, complete bool) error {
	var newest uint32
	for _, seg := range a.found {
		newest = max(newest, seg.Head)
	}
	if err := s.passHead(ctx, newest); err != nil {
		return err
	}
	if err := s.extendErasures(a.found); err != nil {
		return err
	}
	s.catalog.mutex.Lock()
	defer s.catalog.mutex.Unlock()
	if err := s.addDoomed(a.doomed...); err != nil {
		return err
	}
	all, state := slices.Clone(s.currentSegments()), s.catalog.catalogState
	for i, seg := range all {
		all[i] = cmp.Or(a.found[seg.ID], seg)
		delete(a.found, seg.ID)
	}
	all = slices.AppendSeq(all, maps.Values(a.found))
	kept, replaced := keepOneVersion(all, a.listed)
	state.Unlisted = state.Unlisted && !complete
	if err := s.replaceSegments(sortSegments(uncount(all, kept)), state, a.devices); err != nil {
		return err
	}
	return s.addDoomed(replaced...)
}

// passHead makes the heads to come newer than the given one. A start takes the newest head of any
// local segment for sealed, and an export takes that of any segment for done.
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
