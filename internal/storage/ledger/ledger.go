// Package ledger keeps a folder within its disk budget. Whatever is about to write holds the most that
// it can take. The files are measured only when asked, and when the room that was found has run out.
package ledger

import (
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

const (
	// The system is left a twentieth of the file system, up to maxSystemReserve.
	systemShare, maxSystemReserve = 20, 1 << 30
	// Writers and the cache leave an eighth of the budget to merges, up to what the largest needs.
	mergeShare, maxMergeRoom = 8, 20 << 20
)

// A Claim is how many halves of the room that is kept for merges a hold must leave.
type Claim int64

// The claims, from the strongest.
const (
	Merging   Claim = 0
	Finishing Claim = 1 // a body of which a part is stored
	Ordinary  Claim = 2
)

// Files measures a folder, in bytes.
type Files struct {
	Settled int64
	Drafts  int64 // for which room is held
	Growth  int64 // the most that may be written without a hold
}

// A Balance is a folder's use of its budget, in bytes.
type Balance struct {
	Used     int64
	Budget   int64 // less than the limit, if the file system has less to give
	Left     int64 // for merges
	Free     int64 // for ordinary claims
	Squeezed bool  // the file system sets the budget
}

// A Ledger is safe for concurrent use.
type Ledger struct {
	dir     string
	measure func() Files

	limit         atomic.Int64
	held, ceiling atomic.Int64 // the ceiling is the budget less the files; 0 until they are measured
	mergeRoom     atomic.Int64
	last          atomic.Pointer[Balance]

	mutex sync.Mutex // orders measuring with the end of a hold
}

// New gives a ledger with no limit. It calls measure under its lock.
func New(dir string, measure func() Files) *Ledger { return &Ledger{dir: dir, measure: measure} }

// SetLimit bounds the folder. With 0, the bound is only the file system's, less a reserve for the system.
func (l *Ledger) SetLimit(bytes int64) {
	if l.limit.Swap(bytes) != bytes {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		l.ceiling.Store(0)
		l.last.Store(nil)
	}
}

// Hold takes room, if there is any. End the hold with Spend or Release.
func (l *Ledger) Hold(bytes int64, as Claim) bool {
	if l.tryHold(bytes, as) {
		return true
	}
	l.Measure()
	return l.tryHold(bytes, as)
}

func (l *Ledger) tryHold(bytes int64, as Claim) bool {
	ceiling := l.ceiling.Load() - l.mergeRoom.Load()/2*int64(as)
	if l.held.Add(bytes) <= ceiling {
		return true
	}
	l.Release(bytes)
	return false
}

// Overdraw is Hold for what must be written whether or not there is room.
func (l *Ledger) Overdraw(bytes int64) { l.held.Add(bytes) }

// Release ends a hold that was not used.
func (l *Ledger) Release(bytes int64) { l.held.Add(-bytes) }

// Spend ends a hold, and takes it to have been used up until the files are next measured.
func (l *Ledger) Spend(bytes int64) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.ceiling.Add(-bytes)
	l.Release(bytes)
}

// Measure brings the ledger up to date with the files.
func (l *Ledger) Measure() Balance {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	files := l.measure()
	b := Balance{Used: files.Settled + files.Drafts, Budget: l.limit.Load()}
	if spare, known := spareBytes(l.dir); known && (b.Budget == 0 || b.Used+spare < b.Budget) {
		b.Budget, b.Squeezed = max(0, b.Used+spare), true
	} else if b.Budget == 0 {
		b.Budget = 1 << 60
	}
	ceiling, mergeRoom := b.Budget-files.Settled-files.Growth, min(b.Budget/mergeShare, maxMergeRoom)
	l.mergeRoom.Store(mergeRoom)
	l.ceiling.Store(ceiling)
	b.Left = ceiling - l.held.Load()
	b.Free = b.Left - mergeRoom
	l.last.Store(new(b))
	return b
}

// Last is what Measure last gave. It measures only if there is no such balance under the present limit.
func (l *Ledger) Last() Balance {
	if last := l.last.Load(); last != nil {
		return *last
	}
	return l.Measure()
}

// spareBytes is what the file system has free beyond the system's reserve.
func spareBytes(dir string) (spare int64, known bool) {
	var stat unix.Statfs_t
	if unix.Statfs(dir, &stat) != nil || stat.Blocks == 0 {
		return 0, false
	}
	unit := int64(stat.Bsize) //nolint:unconvert // it is 32 bits on some systems
	return int64(stat.Bavail)*unit - min(int64(stat.Blocks)*unit/systemShare, maxSystemReserve), true
}
