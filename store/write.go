package store

import (
	"context"
	"fmt"
	"io"
	"time"

	"edgelog/internal/storage/ingest"
	"edgelog/internal/storage/rules"
)

// Past either of these, a short-lived store starts to merge what it takes in.
const (
	mergeAfterRecords = 200_000
	mergeAfterTime    = time.Minute
)

var errFleetIsReadOnly = fmt.Errorf("%w: a bucket that is read directly takes no records", ErrInvalid)

// Append stores the records of body, and returns once they are on flash.
// It stores a long body piece by piece. If it fails, the result counts what was stored before.
func (s *Store) Append(ctx context.Context, body io.Reader, options AppendOptions) (AppendResult, error) {
	if s.reader.Fleet() != nil {
		return AppendResult{}, errFleetIsReadOnly
	}
	ctx, done := s.background.during(ctx)
	defer done()
	result, err := s.ingester.Append(ctx, body, options)
	s.countStored(result.Accepted)
	return result, err
}

// countStored starts the upkeep of a short-lived store that turns out to have much to do.
func (s *Store) countStored(records int) {
	if s.appended.Add(int64(records)) > mergeAfterRecords || time.Since(s.opened) > mergeAfterTime {
		s.background.startUpkeep(s.compactor.Run)
	}
}

// Write stores a batch without waiting for the flash: acknowledge nothing before the Receipt's Sync.
// If it fails, nothing was stored. Positions alone are taken even while the disk budget is used up.
func (s *Store) Write(ctx context.Context, b Batch) (Receipt, error) {
	if s.reader.Fleet() != nil {
		return Receipt{}, errFleetIsReadOnly
	}
	ctx, done := s.background.during(ctx)
	defer done()
	receipt, err := s.ingester.Write(ctx, b)
	s.countStored(receipt.Accepted)
	return receipt, err
}

// Positions returns, by name, the latest values of the positions whose names start with prefix.
// They may be ahead of the flash, as the records that they cover may be.
func (s *Store) Positions(prefix string) map[string][]byte { return s.folder.Commits.Positions(prefix) }

// Preview says what Append would make of some whole records in a store with these options, but for
// duplicates. It returns the first few that each stream would get.
func (o Options) Preview(data []byte, options AppendOptions, few int, now time.Time) ([]Record, AppendResult, error) {
	streams, err := rules.Compile(o.rules())
	if err != nil {
		return nil, AppendResult{}, err
	}
	return ingest.Preview(streams, data, options, few, now)
}

// Expect reads body as Append would in a store with these options, and calls emit for each record in turn.
// The result counts the others, and those that took the time of arrival.
func (o Options) Expect(body io.Reader, options AppendOptions, now time.Time, emit func(Expected) error) (AppendResult, error) {
	streams, err := rules.Compile(o.rules())
	if err != nil {
		return AppendResult{}, err
	}
	return ingest.Expect(streams, body, options, now, emit)
}
