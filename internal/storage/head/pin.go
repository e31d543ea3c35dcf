package head

import (
	"slices"

	"edgelog/internal/memory"
)

// readers counts the snapshots that keep a head's blocks in memory. The list's mutex guards it.
type readers struct {
	count int
	claim memory.Claim // for the blocks, from when the head is removed until the count is 0
}

// Pin says that a query keeps a snapshot's blocks. Their memory then counts until unpin, even if they are sealed.
func (l *List) Pin(s Snapshot) (unpin func()) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	var pinned []*readers
	for _, h := range l.heads {
		if slices.ContainsFunc(s.Parts, func(p Part) bool { return p.Head == h.serial }) {
			h.readers.count++
			pinned = append(pinned, h.readers)
		}
	}
	return func() {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		for _, r := range pinned {
			if r.count--; r.count == 0 {
				r.claim.Release()
			}
		}
	}
}
