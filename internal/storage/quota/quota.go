// Package quota keeps a folder within its disk budget. Whatever is about to write holds the most that
// it can take. The files are measured only when asked, and when the room that was found has run out.
package quota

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

// A Priority says how much of the budget a hold may use. Part is kept for merges: a merge may use all of that part,
// a half-stored body may use half, and other writes none. The value is the number of halves to leave free.
type Priority int64

// The priorities, from the strongest.
const (
	Merging   Priority = 0
	Finishing Priority = 1 // a body of which a part is stored
	Ordinary  Priority = 2
)

// Files measures a folder, in bytes.
type Files struct {
	Settled  int64
	Drafts   int64 // for which room is held
	Obsolete int64 // of Settled: replaced files that go when the queries that read them end
	Growth   int64 // the most that may be written without a hold
}

// A Disk is safe for concurrent use.
type Disk struct {
	dir     string
	measure func() Files

	limit         atomic.Int64
	held, ceiling atomic.Int64 // the ceiling is the budget less the files; 0 until they are measured
	mergeRoom     atomic.Int64
	last          atomic.Pointer[Space]

	mutex sync.Mutex // orders measuring with the end of a hold
}

// New gives a quota with no limit. It calls measure under its lock.
func New(dir string, measure func() Files) *Disk { return &Disk{dir: dir, measure: measure} }

// SetLimit bounds the folder. With 0, the bound is only the file system's, less a reserve for the system.
func (d *Disk) SetLimit(bytes int64) {
	if d.limit.Swap(bytes) != bytes {
		d.mutex.Lock()
		defer d.mutex.Unlock()
		d.ceiling.Store(0)
		d.last.Store(nil)
	}
}

// Hold takes room, if there is any. End the hold with Spend or Release.
func (d *Disk) Hold(bytes int64, as Priority) bool {
	if d.tryHold(bytes, as) {
		return true
	}
	d.Measure()
	return d.tryHold(bytes, as)
}

func (d *Disk) tryHold(bytes int64, as Priority) bool {
	held := d.held.Add(bytes) // before the ceiling is read, or the room of a Spend in between would count as free
	if held <= d.ceiling.Load()-d.mergeRoom.Load()/2*int64(as) {
		return true
	}
	d.Release(bytes)
	return false
}

// Overdraw is Hold for what must be written whether or not there is room.
func (d *Disk) Overdraw(bytes int64) { d.held.Add(bytes) }

// Release ends a hold that was not used.
func (d *Disk) Release(bytes int64) { d.held.Add(-bytes) }

// Spend ends a hold, and takes it to have been used up until the files are next measured.
func (d *Disk) Spend(bytes int64) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.ceiling.Add(-bytes)
	d.Release(bytes)
}

// Measure brings the quota up to date with the files.
func (d *Disk) Measure() Space {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	files := d.measure()
	space := Space{Used: files.Settled + files.Drafts, Obsolete: files.Obsolete, Budget: d.limit.Load()}
	if spare, known := spareBytes(d.dir); known && (space.Budget == 0 || space.Used+spare < space.Budget) {
		space.Budget, space.Squeezed = max(0, space.Used+spare), true
	} else if space.Budget == 0 {
		space.Budget = 1 << 60
	}
	ceiling, mergeRoom := space.Budget-files.Settled-files.Growth, min(space.Budget/mergeShare, maxMergeRoom)
	d.mergeRoom.Store(mergeRoom)
	d.ceiling.Store(ceiling)
	left := ceiling - d.held.Load()
	space.Free, space.MergeInputs = left-mergeRoom, (left-mergeCost(0))/5*4
	d.last.Store(new(space))
	return space
}

// Last is what Measure last gave. It measures only if there is no such measurement under the present limit.
func (d *Disk) Last() Space {
	if last := d.last.Load(); last != nil {
		return *last
	}
	return d.Measure()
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
