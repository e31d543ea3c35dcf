package store

import (
	"context"
	"math"

	"edgelog/store/block"
	"edgelog/store/segment"
)

// Holdings lists all the records at one moment, as Segments does. Each stream's part of a head comes
// as a local segment with no ID, whose FileBytes is its share of the log.
func (s *Store) Holdings(ctx context.Context) ([]Segment, error) {
	var holdings []Segment
	var streams []headStream
	s.view.Lock()
	segments := s.segments
	for _, h := range s.heads {
		for _, stream := range h.streams {
			share := float64(h.logBytes()) * float64(stream.records) / float64(max(h.rows, 1))
			streams = append(streams, stream.snapshot())
			holdings = append(holdings, Segment{FileBytes: max(1, int64(math.Round(share))),
				Info: segment.Info{Stream: stream.name, Records: stream.records, Oldest: stream.oldest, Newest: stream.newest, Head: h.serial}})
		}
	}
	s.view.Unlock()
	var frame block.Frame
	for i, stream := range streams {
		var meter segment.Meter
		for _, b := range stream.blocks {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			frame.Reset(b)
			meter.Add(&frame, b.Retained())
		}
		holdings[i].Makeup = meter.Makeup()
	}
	for _, seg := range segments {
		holdings = append(holdings, seg.Segment)
	}
	return holdings, nil
}
