package store

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"edgelog/store/disk"
)

const (
	// MinDisk is the smallest budget in which the largest record can be logged and sealed.
	MinDisk = 8 << 20

	// The system is left a twentieth of the file system, up to maxSystemReserve.
	systemShare, maxSystemReserve = 20, 1 << 30
	// Writers and the cache leave an eighth of the budget to merges, up to what the largest needs.
	mergeShare, maxMergeRoom = 8, 20 << 20
	// smallFilesRoom is for what is written without asking: the start of a log, and the lists beside the catalog.
	smallFilesRoom = 512 << 10
	// bbolt doubles a file, or adds this much.
	maxCatalogGrowth = 16 << 20
)

// A ledger keeps the folder within its budget. Whatever is about to write holds the most that it can
// take. The files are measured only after a seal, and when the room that was found has run out.
type ledger struct {
	limit         atomic.Int64
	held, ceiling atomic.Int64 // the ceiling is the budget less the files; 0 until they are measured
	mergeRoom     atomic.Int64
	last          atomic.Pointer[Space]

	mutex sync.Mutex // orders measuring with the end of a hold
}

// A claim is how many halves of the room that is kept for merges a hold must leave.
type claim int64

const (
	merging   claim = 0
	finishing claim = 1 // a body of which a part is stored
	ordinary  claim = 2
)

func (l *ledger) tryHold(bytes int64, as claim) bool {
	ceiling := l.ceiling.Load() - l.mergeRoom.Load()/2*int64(as)
	if l.held.Add(bytes) <= ceiling {
		return true
	}
	l.held.Add(-bytes)
	return false
}

// spend ends a hold, and takes it to have been used up until the files are next measured.
func (l *ledger) spend(bytes int64) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.ceiling.Add(-bytes)
	l.held.Add(-bytes)
}

// Space is the folder's use of its disk budget, in bytes.
type Space struct {
	Used   int64 `json:"disk_bytes"`        // by every file in the folder
	Budget int64 `json:"disk_budget_bytes"` // less than was set, if the file system has less to give
	Free   int64 `json:"disk_free_bytes"`   // for records; negative when they have eaten into what is kept for other work

	MergeInputs int64 `json:"-"` // the most that a merge's files may add up to
	Squeezed    bool  `json:"-"` // the file system sets the budget
}

// SetDisk bounds the bytes of all the folder's files. With 0, the bound is only the file system's,
// less a reserve for the system.
func (s *Store) SetDisk(bytes int64) {
	if s.ledger.limit.Swap(bytes) != bytes {
		s.ledger.mutex.Lock()
		defer s.ledger.mutex.Unlock()
		s.ledger.ceiling.Store(0)
		s.ledger.last.Store(nil)
	}
}

// Space measures the folder.
func (s *Store) Space() Space {
	l := &s.ledger
	l.mutex.Lock()
	defer l.mutex.Unlock()
	settled, drafts, catalog := s.measureFiles()
	space := Space{Used: settled + drafts, Budget: l.limit.Load()}
	if spare, known := spareBytes(s.dir); known && (space.Budget == 0 || space.Used+spare < space.Budget) {
		space.Budget, space.Squeezed = max(0, space.Used+spare), true
	} else if space.Budget == 0 {
		space.Budget = 1 << 60
	}
	ceiling := space.Budget - settled - min(catalog, maxCatalogGrowth) - smallFilesRoom
	l.mergeRoom.Store(min(space.Budget/mergeShare, maxMergeRoom))
	l.ceiling.Store(ceiling)
	left := ceiling - l.held.Load()
	space.Free, space.MergeInputs = left-l.mergeRoom.Load(), (left-mergeCost(0))/5*4
	l.last.Store(new(space))
	return space
}

// LastSpace is Space as of the last seal, or later. It touches no file, unless none was measured yet.
func (s *Store) LastSpace() Space {
	if last := s.ledger.last.Load(); last != nil {
		return *last
	}
	return s.Space()
}

// mergeCost bounds what rewriting files of that size writes.
func mergeCost(fileBytes int64) int64 { return fileBytes/4*5 + 2*segmentOverhead }

// measureFiles sets apart the drafts of segments, for which room is held.
func (s *Store) measureFiles() (settled, drafts, catalog int64) {
	known := map[string]int64{}
	for _, seg := range s.currentSegments() {
		if seg.isLocal() {
			known[seg.ID.Path(s.files.dir)] = seg.FileBytes
		}
	}
	_ = fs.WalkDir(os.DirFS(s.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // what cannot be listed has just gone, or is not ours
		}
		size := known[filepath.Join(s.dir, name)]
		if size == 0 {
			if info, err := entry.Info(); err == nil {
				size = (info.Size() + disk.PageSize - 1) / disk.PageSize * disk.PageSize
			}
		}
		if name == catalogName {
			catalog = size
		}
		if strings.HasPrefix(name, segmentsName+"/") && strings.HasSuffix(name, disk.TempSuffix) {
			drafts += size
		} else {
			settled += size
		}
		return nil
	})
	return settled, drafts, catalog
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

func (s *Store) hold(bytes int64, as claim) bool {
	if s.ledger.tryHold(bytes, as) {
		return true
	}
	s.Space()
	return s.ledger.tryHold(bytes, as)
}

// Reserve takes room in the budget for something else that is kept in the folder, such as a cache.
// If there is room, write, then call done.
func (s *Store) Reserve(bytes int64) (done func(), ok bool) {
	if !s.hold(bytes, ordinary) {
		return nil, false
	}
	return func() { s.ledger.spend(bytes) }, true
}

// reserveMerge is Reserve for rewriting segments, which may use the room that is kept from writers.
func (s *Store) reserveMerge(fileBytes int64) (done func(), err error) {
	cost := mergeCost(fileBytes)
	if !s.hold(cost, merging) {
		return nil, s.Space().full("there is no room to rewrite segments")
	}
	return func() { s.ledger.spend(cost) }, nil
}
