package store

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"edgelog/store/pack"
	"edgelog/store/segment"
)

// Unlisted reports that the catalog was rebuilt and the homes have not been listed since.
// Until they are, answers are incomplete.
func (s *Store) Unlisted() bool {
	s.view.Lock()
	defer s.view.Unlock()
	return s.catalog.Unlisted
}

// Adopt enters the objects that listing every home found, and ends Unlisted. Their Index may be 0.
// Damaged ones are reported in Status and left alone.
func (s *Store) Adopt(ctx context.Context, objects []Object) error {
	ctx, done := s.during(ctx)
	defer done()
	// With this lock no upload starts and no merge ends, so no segment comes or goes but by a seal.
	s.merging.Lock()
	defer s.merging.Unlock()
	session, packer := s.newColdSession(0), new(pack.Packer)
	found, coldDevices := map[segment.ID]*stored{}, map[string]segment.Directory{}
	for _, object := range objects {
		reader, err := session.open(ctx, object)
		if err == nil {
			seg := &stored{Segment: Segment{Info: reader.Info, Object: &object}}
			if _, unknown := findSegment(s.currentSegments(), seg.ID); unknown != nil && found[seg.ID] == nil {
				err = makeCold(seg, reader.Reader, coldDevices, packer)
			}
			if reader.Close(); err == nil && found[seg.ID] == nil {
				found[seg.ID] = seg
			}
		}
		if errors.Is(err, pack.ErrDamaged) {
			s.problems.set(object.Name, fmt.Errorf("object %s cannot be read: %w", object.Name, err), s.options.Log)
		} else if err != nil {
			return err
		}
	}
	return s.enter(found, coldDevices)
}

func (s *Store) enter(found map[segment.ID]*stored, coldDevices map[string]segment.Directory) error {
	s.catalog.mutex.Lock()
	defer s.catalog.mutex.Unlock()
	segments, state := slices.Clone(s.currentSegments()), s.catalog.catalogState
	for i, seg := range segments {
		// An object of a local segment was never verified, so it counts as an upload that has started.
		if twin := found[seg.ID]; twin != nil && seg.Object == nil {
			started := *seg
			started.Object, segments[i] = &Object{Tier: twin.Object.Tier, Name: twin.Object.Name}, &started
		}
		delete(found, seg.ID)
	}
	for _, seg := range found {
		segments = append(segments, seg)
	}
	state.Unlisted = false
	return s.replaceSegments(sortSegments(segments), state, coldDevices)
}
