package store

import (
	"context"

	"edgelog/store/segment"
)

// maxFormer bounds Info.Formerly to the latest rewrites.
const maxFormer = 256

// formerly gives Info.Formerly for what a merge makes of its inputs.
func (s *Store) formerly(inputs []*segment.Reader) (ids []segment.ID) {
	for _, input := range inputs {
		ids = append(ids, input.Formerly...)
		if seg, err := findSegment(s.currentSegments(), input.ID); err == nil && seg.Object != nil {
			ids = append(ids, input.ID)
		}
	}
	return ids[max(0, len(ids)-maxFormer):]
}

// Describe reads an object's index.
func (s *Store) Describe(ctx context.Context, object Object) (segment.Info, error) {
	reader, err := s.newColdSession(0).open(ctx, object)
	if err != nil {
		return segment.Info{}, err
	}
	defer reader.Close()
	return reader.Info, nil
}
