package store

import (
	"slices"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/tally"
)

// A recall counts something that a head's rows can share only if they share their time.
//
// A block whose times are all new, as those of an import in order are, has nothing to look up. It is
// set apart, and counted only if a later record falls within its times.
type recall struct {
	tally.Set
	newest int64 // of the rows counted
	apart  []apartBlock
}

type apartBlock struct {
	*block.Block
	oldest, newest int64
}

// reach passes count the blocks that were set apart within the range of some times.
func (r *recall) reach(times []int64, count func(*block.Block)) {
	if len(r.apart) == 0 {
		return
	}
	oldest, newest := slices.Min(times), slices.Max(times)
	r.apart = slices.DeleteFunc(r.apart, func(b apartBlock) bool {
		if b.newest < oldest || b.oldest > newest {
			return false
		}
		count(b.Block)
		r.newest = max(r.newest, b.newest)
		return true
	})
}

// setApart takes a block whose times have been reached, unless some of them may not be new.
func (r *recall) setApart(b *block.Block, times []int64) bool {
	isNew := len(times) >= smallRows && times[0] > r.newest
	for row := 1; row < len(times) && isNew; row++ {
		isNew = times[row] > times[row-1]
	}
	if isNew {
		r.apart = append(r.apart, apartBlock{b, times[0], times[len(times)-1]})
	}
	return isNew
}

// note takes the times of a block that was not set apart, whose rows the caller counts.
func (r *recall) note(times []int64) { r.newest = max(r.newest, slices.Max(times)) }

// successor gives an empty recall that is likely to grow as large as this one.
func (r *recall) successor() recall { return recall{Set: r.Successor()} }
