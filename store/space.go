package store

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"

	"edgelog/internal/storage/ledger"
	"edgelog/internal/vfs"
)

// MinDisk is the smallest budget in which the largest record can be logged and sealed.
const MinDisk = 8 << 20

const (
	// smallFilesRoom is for what is written without asking: the start of a log, and the lists beside the catalog.
	smallFilesRoom = 512 << 10
	// bbolt doubles a file, or adds this much.
	maxCatalogGrowth = 16 << 20
)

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
func (s *Store) SetDisk(bytes int64) { s.ledger.SetLimit(bytes) }

// Space measures the folder.
func (s *Store) Space() Space { return spaceOf(s.ledger.Measure()) }

// LastSpace is Space as of the last seal, or later. It touches no file, unless none was measured yet.
func (s *Store) LastSpace() Space { return spaceOf(s.ledger.Last()) }

func spaceOf(b ledger.Balance) Space {
	return Space{Used: b.Used, Budget: b.Budget, Free: b.Free, MergeInputs: (b.Left - mergeCost(0)) / 5 * 4, Squeezed: b.Squeezed}
}

// Problem is nil while there is room for records.
func (s Space) Problem() error {
	if s.Free > 0 {
		return nil
	}
	return s.full("the folder's files take " + humanize.IBytes(uint64(s.Used)))
}

func (s Space) full(cause string) error {
	if s.Squeezed {
		return fmt.Errorf("the disk is full but for the system's reserve, and %s; free some space", cause)
	}
	return fmt.Errorf("the disk budget of %s is used up, and %s; raise it with --disk", humanize.IBytes(uint64(s.Budget)), cause)
}

// mergeCost bounds what rewriting files of that size writes.
func mergeCost(fileBytes int64) int64 { return fileBytes/4*5 + 2*segmentOverhead }

func (s *Store) measureFiles() ledger.Files {
	files := ledger.Files{Growth: smallFilesRoom}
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
				size = (info.Size() + vfs.PageSize - 1) / vfs.PageSize * vfs.PageSize
			}
		}
		if name == catalogName {
			files.Growth += min(size, maxCatalogGrowth)
		}
		if strings.HasPrefix(name, segmentsName+"/") && strings.HasSuffix(name, vfs.TempSuffix) {
			files.Drafts += size
		} else {
			files.Settled += size
		}
		return nil
	})
	return files
}

// Reserve takes room in the budget for something else that is kept in the folder, such as a cache.
// If there is room, write, then call done.
func (s *Store) Reserve(bytes int64) (done func(), ok bool) {
	if !s.ledger.Hold(bytes, ledger.Ordinary) {
		return nil, false
	}
	return func() { s.ledger.Spend(bytes) }, true
}

// reserveMerge is Reserve for rewriting segments, which may use the room that is kept from writers.
func (s *Store) reserveMerge(fileBytes int64) (done func(), err error) {
	cost := mergeCost(fileBytes)
	if !s.ledger.Hold(cost, ledger.Merging) {
		return nil, s.Space().full("there is no room to rewrite segments")
	}
	return func() { s.ledger.Spend(cost) }, nil
}
