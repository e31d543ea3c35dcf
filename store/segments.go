package store

import (
	"context"

	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/segment"
)

// A Segment describes some records of one stream that are stored together.
type Segment struct {
	Stream         string
	Records        int64
	Oldest, Newest int64 // of the records' times, in nanoseconds since 1970
	// IsSealed is false for the newest records, which are only in memory and in the log.
	IsSealed bool

	Bytes       int64  // of its contents, once sealed
	FileBytes   int64  // that it takes in the folder; 0 if it is only cold
	ObjectBytes int64  // that it takes in the cold tier; 0 until it is uploaded
	Tier        string // the URL of that tier

	Breakdown Breakdown
}

type (
	// A Breakdown says which days, fields and devices a segment's bytes are spent on.
	Breakdown = segment.Breakdown
	// An Amount is some records, their bytes as stored, and an estimate of their bytes as sent.
	Amount = segment.Amount
)

// Segments shows where the space goes. It visits those of a stream, or of all if that is empty: the sealed
// ones roughly from the newest, and then the others. It makes no network call.
func (s *Store) Segments(ctx context.Context, stream string, visit func(*Segment)) error {
	ctx, done := s.background.during(ctx)
	defer done()
	return s.reader.Holdings(ctx, stream, func(seg *manifest.Segment) {
		described := Segment{Stream: seg.Stream, Records: seg.Records, Oldest: seg.Oldest, Newest: seg.Newest, IsSealed: seg.ID != 0,
			Bytes: seg.Bytes, FileBytes: seg.FileBytes, Breakdown: seg.Makeup.Breakdown()}
		if seg.IsUploaded() {
			described.ObjectBytes, described.Tier = seg.Object.Size, seg.Object.Tier
		}
		visit(&described)
	})
}
