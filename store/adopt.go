package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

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

// An adoption is what a listing adds to the store.
type adoption struct {
	found   map[segment.ID]*stored
	devices coldDevices
	doomed  []doom
}

func (s *Store) adopt(ctx context.Context, objects []Object, complete bool) error {
	ctx, done := s.during(ctx)
	defer done()
	// With this lock no upload starts and no merge ends, so no segment comes or goes but by a seal.
	s.merging.Lock()
	defer s.merging.Unlock()
	objects, discarded, err := s.unknownObjects(objects)
	if err != nil {
		return err
	}
	packer := new(pack.Packer)
	a := adoption{found: map[segment.ID]*stored{}, devices: coldDevices{}}
	for _, object := range objects {
		reader, err := s.openObject(ctx, object)
		if err == nil {
			err = s.consider(&a, reader, discarded, packer)
			reader.Close()
		}
		if errors.Is(err, pack.ErrDamaged) {
			err = s.evidence.Note(object.Name, fmt.Sprintf("the records of object %s, whose name has their times, are left out: %v", object.Name, err))
		}
		if err != nil {
			return err
		}
	}
	if !complete && len(a.found)+len(a.doomed) == 0 {
		return nil
	}
	return s.enter(a, complete)
}

// unknownObjects returns the objects that are neither listed nor doomed, this folder's own first.
func (s *Store) unknownObjects(objects []Object) (unknown []Object, discarded map[segment.ID]bool, err error) {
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
	own, err := s.readMarks()
	var borrowed []Object
	for _, object := range objects {
		switch object.Borrowed = object.Borrowed || !own.cover(object.Name); {
		case known[object.address()]:
		case object.Borrowed:
			borrowed = append(borrowed, object)
		default:
			unknown = append(unknown, object)
		}
	}
	return append(unknown, borrowed...), s.catalog.doomedSegments(), err
}

func (s *Store) consider(a *adoption, reader *coldReader, discarded map[segment.ID]bool, packer *pack.Packer) error {
	now := s.clock.Now()
	seg := notAfter(now, &stored{Segment: Segment{Info: reader.Info, Object: new(reader.object)}})
	if seg.Object.Borrowed { // it arrived by another folder's clock
		seg.Arrived = now
	}
	twin, _ := s.find(seg.ID)
	switch {
	case discarded[seg.ID]:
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

func (s *Store) enter(a adoption, complete bool) error {
	s.catalog.mutex.Lock()
	defer s.catalog.mutex.Unlock()
	if err := s.addDoomed(a.doomed...); err != nil {
		return err
	}
	segments, state := slices.Clone(s.currentSegments()), s.catalog.catalogState
	for i, seg := range segments {
		segments[i] = cmp.Or(a.found[seg.ID], seg)
		delete(a.found, seg.ID)
	}
	for _, seg := range a.found {
		segments = append(segments, seg)
	}
	state.Unlisted = state.Unlisted && !complete
	return s.replaceSegments(sortSegments(segments), state, a.devices)
}
