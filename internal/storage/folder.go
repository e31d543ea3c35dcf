// Package storage opens a data folder, and connects the parts that keep its files. It holds no mechanism
// and no lock of its own: each is in a package below this one. CONTRIBUTING.md has the map.
package storage

import (
	"cmp"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"edgelog/internal/memory"
	"edgelog/internal/storage/arrival"
	"edgelog/internal/storage/clock"
	"edgelog/internal/storage/commit"
	"edgelog/internal/storage/dedupe"
	"edgelog/internal/storage/evidence"
	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/head"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/quota"
	"edgelog/internal/storage/rules"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segcache"
	"edgelog/internal/storage/segment"
	"edgelog/internal/vfs"
)

// DefaultMemory bounds a process's resident memory unless Options say otherwise.
const DefaultMemory = 64 << 20

// The folder's contents, beside the manifest's files.
const (
	lockName     = "lock"
	logsName     = "wal"
	segmentsName = "segments"
	arrivalsName = "arrivals"
	// CacheName is the folder for what has been read of cold objects.
	CacheName = "cache"
	// KeysName is the folder for the keys with which the gateway reads its encrypted objects.
	KeysName = "keys"
	// DamagedName is the folder for the files that were set aside.
	DamagedName = "damaged"
)

// Options configure a Folder. The zero value will do for one that deletes nothing.
type Options struct {
	FS     vfs.FS           // the real one unless a test replaces it
	Memory int64            // the resident size, in bytes, that buffers are sized for
	Now    func() time.Time // time.Now if nil
	Log    *slog.Logger     // silent if nil
	Rules  rules.Options

	// ReadFilter turns the filter of a tombstone into a query.
	ReadFilter func(filter string) (scan.Query, error)
}

// A Folder is the parts of an open data folder. Each is safe for concurrent use, and none is ever replaced.
type Folder struct {
	FS     vfs.FS
	Dir    string
	Budget Budget
	Memory *memory.Accountant
	Clock  *clock.Clock
	Log    *slog.Logger

	Manifest   *manifest.Manifest // which segments there are
	Files      *segcache.Cache    // those that are open
	Heads      *head.List         // the records that are in none yet
	Arrivals   *arrival.Orders    // of sealed heads, for subscribers
	Duplicates *dedupe.Filter
	Commits    *commit.Pipeline // the log, and sealing
	Builder    *segment.Builder // writes segments, for seals and merges
	Scans      *scan.Engine
	Disk       *quota.Disk
	Evidence   *evidence.Folder // damaged files, and notes of losses
	Problems   *fault.Problems

	rules atomic.Pointer[rules.Set]
	lock  io.Closer
}

// A Budget has the sizes, in bytes, that buffers may grow to while the accountant grants them the memory.
type Budget struct {
	Head    int // each of two, with what sealing it takes
	Window  int // of the rows that a seal or merge gathers at a time
	Page    int // of a large answer
	Indexes int // of open segments
}

func newBudget(resident int64) Budget {
	share := int(min(resident, 512<<20) / 64) // past that, larger buffers gain nothing
	return Budget{Head: 7 * share, Window: 4 * share, Page: 12 * share, Indexes: 3 * share}
}

// Open opens a folder, which it creates if need be, and finishes any work that was interrupted.
// What is damaged it sets aside and reports. It fails with vfs.ErrLocked while another process has the folder.
func Open(dir string, options Options) (*Folder, error) {
	if options.Now == nil {
		options.Now = time.Now
	}
	f := &Folder{FS: options.FS, Dir: dir, Budget: newBudget(cmp.Or(options.Memory, DefaultMemory)), Clock: clock.New(options.Now),
		Log: cmp.Or(options.Log, slog.New(slog.DiscardHandler))}
	if err := f.SetRules(options.Rules); err != nil {
		return nil, err
	}
	f.Memory = memory.New(max(cmp.Or(options.Memory, DefaultMemory), memory.MinBudget))
	f.Problems, f.Heads, f.Scans = fault.NewProblems(f.Log), head.NewList(f.Memory, f.Log), scan.NewEngine(f.Memory, f.Budget.Page)
	f.Files, f.Disk = segcache.New(f.Path(segmentsName), int64(f.Budget.Indexes)), quota.New(dir, f.measure)
	f.Builder = segment.NewBuilder(f.FS, f.Files.Dir(), f.Memory, f.Budget.Window, func(stream string) segment.Settings { return f.Rules().Of(stream).Settings })

	for _, name := range []string{logsName, segmentsName} {
		if err := f.FS.MakeFolder(f.Path(name)); err != nil {
			return nil, err
		}
	}
	var err error
	if f.lock, err = f.FS.Lock(f.Path(lockName)); err != nil {
		return nil, err
	}
	if err := f.recover(options); err != nil {
		return nil, errors.Join(err, f.lock.Close())
	}
	return f, nil
}

// recover brings the manifest, the segment files and the logs into agreement.
func (f *Folder) recover(options Options) error {
	if err := f.FS.CheckMapping(f.Path(lockName)); err != nil {
		return err
	}
	logs, err := commit.ListLogs(f.Path(logsName))
	if err != nil {
		return err
	}
	f.Evidence = evidence.Open(f.FS, f.Path(DamagedName), f.Log)
	f.Manifest, err = manifest.Open(manifest.Options{FS: f.FS, Dir: f.Dir, Files: f.Files, Evidence: f.Evidence, Problems: f.Problems,
		Clock: f.Clock, Log: f.Log, ReadFilter: options.ReadFilter}, logs)
	if err != nil {
		return err
	}
	f.removeDrafts(f.Path(logsName))
	f.removeDrafts(f.Path(DamagedName))
	f.Duplicates = dedupe.New(f.Heads, f.Manifest, f.Files)
	f.Arrivals = arrival.New(f.FS, f.Path(arrivalsName), f.Disk, f.Log)
	f.Commits, err = commit.Open(commit.Options{FS: f.FS, Dir: f.Path(logsName), HeadMemory: f.Budget.Head, Memory: f.Memory, Heads: f.Heads, Duplicates: f.Duplicates,
		Arrivals: f.Arrivals, Manifest: f.Manifest, Builder: f.Builder, Disk: f.Disk, Evidence: f.Evidence, Problems: f.Problems, Clock: f.Clock, Log: f.Log}, logs, f.Rules())
	if err != nil {
		return errors.Join(err, f.Manifest.Close())
	}
	return nil
}

// removeDrafts deletes the files that were half written, which only take room.
func (f *Folder) removeDrafts(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), vfs.TempSuffix) {
			_ = f.FS.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// Path is that of a file in the folder.
func (f *Folder) Path(name string) string { return filepath.Join(f.Dir, name) }

// Rules returns the streams' current ones.
func (f *Folder) Rules() *rules.Set { return f.rules.Load() }

// SetRules replaces them, unless one is wrong. They count for the records and segments that are written from now on.
func (f *Folder) SetRules(options rules.Options) error {
	set, err := rules.Compile(options)
	if err == nil {
		f.rules.Store(set)
	}
	return err
}

// Close releases the folder. All that was acknowledged is already on flash; Close seals a large head
// only so that the next Open is quick.
func (f *Folder) Close() error {
	err := f.Commits.Close()
	if errors.Is(err, fault.ErrClosed) {
		return err
	}
	f.Arrivals.Close()
	err = errors.Join(err, f.Manifest.Close())
	f.Files.Close()
	f.Builder.Close()
	return errors.Join(err, f.lock.Close())
}
