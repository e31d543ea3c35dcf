package store

import (
	"context"
	"math"
	"time"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/segment"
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

// Unsealed counts the records that are not in segments yet, and gives how long the first of them
// has waited and the oldest of their times.
func (s *Store) Unsealed() (records int64, age time.Duration, oldest time.Time) {
	s.view.Lock()
	defer s.view.Unlock()
	for _, h := range s.heads {
		for _, stream := range h.streams {
			if t := time.Unix(0, stream.oldest); records == 0 || t.Before(oldest) {
				oldest = t
			}
			records, age = records+stream.records, max(age, s.options.Now().Sub(h.since))
		}
	}
	return records, age, oldest
}

// An UnsealedStream is a stream's records in one head.
type UnsealedStream struct {
	Stream string
	Age    time.Duration // of the head, by whichever clock says that it is older
	Oldest int64         // of the records' times
}

// UnsealedStreams is Unsealed for each stream.
func (s *Store) UnsealedStreams() (streams []UnsealedStream) {
	s.view.Lock()
	defer s.view.Unlock()
	for _, h := range s.heads {
		age := max(s.options.Now().Sub(h.since), s.clock.Now()-h.firstArrival)
		for _, stream := range h.streams {
			streams = append(streams, UnsealedStream{stream.name, age, stream.oldest})
		}
	}
	return streams
}
