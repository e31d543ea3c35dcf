package hashset

import (
	"slices"

	"edgelog/internal/storage/block"
)

// minDeferredRows is the smallest block that is worth deferring.
const minDeferredRows = 128

// A Lazy is a set of hashes of rows. It relies on rows with equal hashes having equal times.
//
// A block whose times are all new, as those of an import in order are, has nothing to look up. So its
// rows are not hashed at all, unless a later record falls within its times.
type Lazy struct {
	Set
	newest   int64 // of the rows that are in the set
	deferred []deferredBlock
}

type deferredBlock struct {
	*block.Block
	oldest, newest int64
}

// CatchUp calls add for each deferred block whose time range overlaps that of times. The function must
// add the block's rows to the set.
func (l *Lazy) CatchUp(times []int64, add func(*block.Block)) {
	if len(l.deferred) == 0 {
		return
	}
	oldest, newest := slices.Min(times), slices.Max(times)
	l.deferred = slices.DeleteFunc(l.deferred, func(b deferredBlock) bool {
		if b.newest < oldest || b.oldest > newest {
			return false
		}
		add(b.Block)
		l.newest = max(l.newest, b.newest)
		return true
	})
}

// Defer puts off hashing a block's rows, and reports whether it could. It can if the times ascend and are
// newer than any in the set. Call CatchUp with the times first.
func (l *Lazy) Defer(b *block.Block, times []int64) bool {
	isNew := len(times) >= minDeferredRows && times[0] > l.newest
	for row := 1; row < len(times) && isNew; row++ {
		isNew = times[row] > times[row-1]
	}
	if isNew {
		l.deferred = append(l.deferred, deferredBlock{b, times[0], times[len(times)-1]})
	}
	return isNew
}

// Cover notes the times of a block that was not deferred. The caller adds that block's rows to the set.
func (l *Lazy) Cover(times []int64) { l.newest = max(l.newest, slices.Max(times)) }

// HasDeferred reports whether any block is deferred.
func (l *Lazy) HasDeferred() bool { return len(l.deferred) > 0 }

// Successor gives an empty set that is likely to grow as large as this one.
func (l *Lazy) Successor() Lazy { return Lazy{Set: l.Set.Successor()} }
