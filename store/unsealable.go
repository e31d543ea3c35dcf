package store

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"edgelog/internal/storage/segment"
	"edgelog/internal/storage/wal"
)

// A seal that fails because of the disk is tried again. One that fails because of the records, which takes
// a bug or bad memory, would fail for ever and so stop all writes. The blocks at fault are then left out
// and reported as lost, and the log that holds them is kept with the damaged files.

// unsealable sums up the blocks that a seal left out.
type unsealable struct {
	entries []segment.Entry
	cause   error
}

// sealWhatCan finds the blocks that cannot be sealed by halving, and adds them to left. Entries describe
// the blocks. It returns the files that it wrote even with an error.
func (s *Store) sealWhatCan(part segment.Unsealed, entries []segment.Entry, left *unsealable) ([]segment.File, error) {
	files, err := s.builder.Seal(context.Background(), part, s.options.Now())
	if !errors.Is(err, segment.ErrUnsealable) {
		return files, err
	}
	if len(part.Blocks) == 1 {
		left.entries, left.cause = append(left.entries, entries[0]), err
		return nil, nil
	}
	half, first, second := len(part.Blocks)/2, part, part
	first.Blocks, second.Blocks = part.Blocks[:half], part.Blocks[half:]
	if files, err = s.sealWhatCan(first, entries[:half], left); err != nil {
		return files, err
	}
	more, err := s.sealWhatCan(second, entries[half:], left)
	return slices.Concat(files, more), err
}

// setAside keeps the log of a head that is being sealed without some of its blocks, and notes the loss.
func (s *Store) setAside(h *head, left unsealable) error {
	rows, oldest, newest := 0, int64(math.MaxInt64), int64(math.MinInt64)
	for _, entry := range left.entries {
		rows, oldest, newest = rows+entry.Rows, min(oldest, entry.Oldest), max(newest, entry.Newest)
	}
	path := wal.Path(s.path(logsName), h.serial)
	if err := s.evidence.Keep(path); err != nil {
		return err
	}
	// The note has a name of its own, since the log may also have one about damage.
	return s.evidence.Note(path+".unsealed", fmt.Sprintf("%s %s had to be left out of %s, which is kept in %s: %v",
		segment.Records(rows), segment.Span(oldest, newest), path, s.path(DamagedFolder), left.cause))
}
