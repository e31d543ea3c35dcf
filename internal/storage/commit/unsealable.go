package commit

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"edgelog/internal/storage/segment"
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
func (p *Pipeline) sealWhatCan(part segment.Unsealed, entries []segment.Entry, left *unsealable) ([]segment.File, error) {
	files, err := p.options.Builder.Seal(context.Background(), part, p.options.Clock.Wall())
	if !errors.Is(err, segment.ErrUnsealable) {
		return files, err
	}
	if len(part.Blocks) == 1 {
		left.entries, left.cause = append(left.entries, entries[0]), err
		return nil, nil
	}
	half, first, second := len(part.Blocks)/2, part, part
	first.Blocks, second.Blocks = part.Blocks[:half], part.Blocks[half:]
	if files, err = p.sealWhatCan(first, entries[:half], left); err != nil {
		return files, err
	}
	more, err := p.sealWhatCan(second, entries[half:], left)
	return slices.Concat(files, more), err
}

// setAside keeps the log of a head that is being sealed without some of its blocks, and notes the loss.
func (p *Pipeline) setAside(g *generation, left unsealable) error {
	rows, oldest, newest := 0, int64(math.MaxInt64), int64(math.MinInt64)
	for _, entry := range left.entries {
		rows, oldest, newest = rows+entry.Rows, min(oldest, entry.Oldest), max(newest, entry.Newest)
	}
	path := p.logPath(g.Serial())
	if err := p.options.Evidence.Keep(path); err != nil {
		return err
	}
	// The note has a name of its own, since the log may also have one about damage.
	return p.options.Evidence.Note(path+".unsealed", fmt.Sprintf("%s %s had to be left out of %s, which is kept in %s: %v",
		segment.Records(rows), segment.Span(oldest, newest), path, p.options.Evidence.Dir(), left.cause))
}
