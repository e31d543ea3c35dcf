package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/segment"
)

// A segment goes to the cold tier in four steps, each durable before the next: BeginUpload, the PUT
// of what Export writes, FinishUpload, DropLocal.

// BeginUpload records the tier and name of a segment's object, before the PUT. From then on the
// segment is never merged. Calling it again replaces them.
func (s *Store) BeginUpload(id segment.ID, tier, name string) error {
	// A merge that is under way may have this segment among its inputs.
	s.merging.Lock()
	defer s.merging.Unlock()
	return s.edit(id, func(seg *stored) (coldDevices, error) {
		if !seg.isLocal() {
			return nil, fmt.Errorf("segment %s has no local copy to upload", id)
		}
		if begun := seg.Object; begun != nil && begun.Tier != tier { // it may have arrived there
			if err := s.addDoomed(doom{Object: *begun}); err != nil {
				return nil, err
			}
		}
		seg.Object = &Object{Tier: tier, Name: name}
		if err := s.rememberMark(name); err != nil {
			return nil, err
		}
		return nil, s.rememberHome(seg.Object.home())
	})
}

// Export writes a segment's blocks, summary and directory end to end, verifying each, and returns
// the index of what it wrote. It gives the same bytes each time.
func (s *Store) Export(ctx context.Context, id segment.ID, w io.Writer) (index []byte, err error) {
	ctx, done := s.during(ctx)
	defer done()
	seg, err := s.find(id)
	if err != nil {
		return nil, err
	}
	reader, err := s.files.open(seg)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	if index, err = reader.Export(ctx, w); errors.Is(err, pack.ErrDamaged) {
		err = s.files.noteFailure(id, err)
	}
	return index, err
}

// FinishUpload records that a segment's object is verified. If the object is doomed, by a BeginUpload
// for another tier that got no further, it fails, and the next upload takes a new name.
func (s *Store) FinishUpload(id segment.ID, object Object) error {
	var givenUp error
	err := s.edit(id, func(seg *stored) (coldDevices, error) {
		if seg.Object == nil || seg.Object.address() != object.address() {
			return nil, fmt.Errorf("segment %s was not being uploaded as %s", id, object.Name)
		}
		seg.Object = &object
		if slices.ContainsFunc(s.catalog.doomed, func(d doom) bool { return d.Object.address() == object.address() }) {
			seg.Object, givenUp = nil, fmt.Errorf("object %s is to be deleted, so segment %s needs another upload", object.Name, id)
		}
		return nil, nil
	})
	return cmp.Or(err, givenUp)
}

// DropLocal deletes the local copy of a segment whose upload is verified. Unless that was just now, look
// for the object first.
func (s *Store) DropLocal(id segment.ID) error {
	err := s.edit(id, func(seg *stored) (coldDevices, error) {
		if !seg.isUploaded() || !seg.isLocal() {
			return nil, fmt.Errorf("segment %s is not both local and uploaded", id)
		}
		added := coldDevices{}
		reader, err := s.files.open(seg)
		if err == nil {
			err = s.makeCold(seg, reader.Reader, added, new(pack.Packer))
			reader.Close()
		}
		if errors.Is(err, pack.ErrDamaged) { // the object is sound, and Recount reads that
			seg.FileBytes, seg.Index, seg.CountedIn = 0, segment.Extent{}, ""
			return nil, nil
		}
		return added, err
	})
	if err != nil {
		return err
	}
	return s.files.retire(id)
}
