package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segment"
)

// Merge rewrites local segments of one stream whose upload has not started. Records before cut and
// from cut on go to different segments; a zero cut makes no such split. Its memory grows with the
// number of inputs but not with their size.
func (s *Store) Merge(ctx context.Context, ids []segment.ID, cut time.Time) error {
	ctx, done := s.during(ctx)
	defer done()
	s.merging.Lock()
	defer s.merging.Unlock()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	var inputs []*segment.Reader
	var fileBytes int64
	for i, id := range ids {
		seg, err := s.find(id)
		if err != nil {
			return err
		}
		if !seg.isLocal() || seg.Object != nil || slices.Contains(ids[:i], id) || i > 0 && seg.Stream != inputs[0].Stream {
			return fmt.Errorf("%w: segment %s cannot be part of this merge", ErrInvalid, id)
		}
		if i > 0 && seg.Origin != inputs[0].Origin {
			return fmt.Errorf("%w: segment %s has records of another origin than the rest of this merge", ErrInvalid, id)
		}
		if s.MayHaveObject(seg.Segment) {
			return errors.New("segments cannot be merged until the cold tier has been listed, since some may be there already")
		}
		fileBytes += seg.FileBytes
		reader, err := s.files.open(seg)
		if err != nil {
			return err
		}
		defer reader.Close()
		inputs = append(inputs, reader.Reader)
	}
	if len(inputs) == 0 {
		return nil
	}
	return s.merge(ctx, inputs, fileBytes, cut)
}

// merge replaces segments with what is not deleted of them. It needs the merging lock.
func (s *Store) merge(ctx context.Context, inputs []*segment.Reader, fileBytes int64, cut time.Time) error {
	at := int64(math.MinInt64)
	if !cut.IsZero() {
		at = cut.UnixNano()
	}
	release, err := s.reserveMerge(fileBytes)
	if err != nil {
		return err
	}
	defer release()
	c := change{}
	c.added, err = s.mergeVisible(ctx, inputs, at)
	if input := (*segment.InputError)(nil); errors.As(err, &input) {
		_ = s.files.noteFailure(input.ID, input.Err)
	}
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	for _, input := range inputs {
		c.removed = append(c.removed, input.ID)
	}
	if !s.Erasing() {
		s.publish(c)
		return nil
	}
	// An input may have an object, and there may be no output to say that it was replaced.
	if err := s.discard(c); err != nil {
		return s.abandon(c.added, err)
	}
	return nil
}

func (s *Store) mergeVisible(ctx context.Context, inputs []*segment.Reader, cut int64) ([]segment.File, error) {
	v, err := s.newVeil(s.currentErasures())
	if err != nil {
		return nil, err
	}
	var hider scan.Hider
	var hidden segment.Hidden
	if v != nil {
		hidden = func(input segment.ID, f *block.Frame) ([]uint32, error) {
			visible, err := hider.Visible(v.over(input), f, scan.AllRows(nil, f))
			return scan.Without(scan.AllRows(nil, f), visible), err
		}
	}
	return s.builder.Merge(ctx, inputs, cut, hidden, s.ancestry(inputs))
}

// maxFormer bounds Info.Formerly to the latest rewrites.
const maxFormer = 256

// ancestry goes by the catalog, since an object does not say that it was restored, or under which name it lies.
func (s *Store) ancestry(inputs []*segment.Reader) (from segment.Ancestry) {
	for _, input := range inputs {
		seg, err := s.find(input.ID)
		if err != nil {
			continue
		}
		from.Formerly = append(from.Formerly, seg.Formerly...)
		from.Origin, from.Prefix = seg.Origin, cmp.Or(from.Prefix, seg.Prefix)
		if seg.Object != nil {
			from.Formerly, from.Prefix = append(from.Formerly, seg.ID), seg.Object.home().Prefix
		}
	}
	from.Formerly = from.Formerly[max(0, len(from.Formerly)-maxFormer):]
	return from
}
