// Package arrival keeps the order in which records arrived, for as long as a subscriber needs it.
//
// Sealing sorts a head's records by device and time. A subscriber that had read a part of the head could
// then not tell which records are left. So the seal of such a head also writes an order file: the places
// of its records, in order of arrival. The file is removed once no subscriber is in that head.
package arrival

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"edgelog/internal/storage/head"
	"edgelog/internal/storage/quota"
	"edgelog/internal/vfs"
)

// recentHeads is how many of the newest sealed heads keep their files in any case, for a tail that reconnects.
const recentHeads = 2

// Orders is a folder of order files. It is safe for concurrent use.
type Orders struct {
	fs   vfs.FS
	dir  string
	disk *quota.Disk
	log  *slog.Logger

	mutex    sync.Mutex // guards what follows, and is never held for I/O
	watchers map[*Watcher]uint32
	watched  map[uint32]bool // the heads, unsealed or recent, that a watcher has been in
	decided  uint32          // the newest head whose seal has decided whether to write a file
}

// New touches no file. The folder is made when it is first needed.
func New(fsys vfs.FS, dir string, disk *quota.Disk, log *slog.Logger) *Orders {
	return &Orders{fs: fsys, dir: dir, disk: disk, log: log, watchers: map[*Watcher]uint32{}, watched: map[uint32]bool{}}
}

func (o *Orders) path(serial uint32) string {
	return filepath.Join(o.dir, fmt.Sprintf("%010d", serial))
}

// A Watcher stands for a running subscriber, and keeps the order of the head that it is in.
type Watcher struct{ orders *Orders }

// NewWatcher makes one that is in no head yet. Close it when done.
func (o *Orders) NewWatcher() *Watcher { return &Watcher{o} }

// MoveTo asks for the order of a head to be kept. It reports false if that is too late, because the
// head's seal has begun without it.
func (w *Watcher) MoveTo(serial uint32) bool {
	o := w.orders
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.watchers[w] = serial
	if serial > o.decided {
		o.watched[serial] = true
	}
	return o.watched[serial]
}

// Close lets the next seal remove the file that the watcher needed.
func (w *Watcher) Close() {
	w.orders.mutex.Lock()
	defer w.orders.mutex.Unlock()
	delete(w.orders.watchers, w)
}

// Keep is called for a frozen head before it is sealed, with the stored positions of all subscriptions.
// It writes the head's order if a subscriber may be in the middle of it, and removes the files that nobody needs.
//
// A failure does not stop the seal. A subscriber that finds no file reads its head again from the start.
func (o *Orders) Keep(frozen head.Snapshot, positions map[string][]byte) {
	serial := frozen.Serials[0]
	inUse, isWanted := o.decide(serial, positions, o.hasFile(serial))
	err := o.removeUnused(serial, inUse)
	if isWanted {
		err = errors.Join(err, o.write(frozen))
	}
	if err != nil {
		o.log.Warn("cannot keep the order of arrival, so a subscriber may get some records twice", "error", err)
	}
}

func (o *Orders) hasFile(serial uint32) bool {
	_, err := os.Stat(o.path(serial))
	return err == nil
}

// Close leaves an empty file for each unsealed head that a subscriber has entered. The process that seals
// the head then keeps its order, so a tail that reconnects after a restart misses nothing.
func (o *Orders) Close() {
	o.mutex.Lock()
	watched, decided := slices.Collect(maps.Keys(o.watched)), o.decided
	o.mutex.Unlock()
	for _, serial := range watched {
		if serial > decided && !o.hasFile(serial) && o.fs.MakeFolder(o.dir) == nil {
			_ = o.fs.WriteFile(o.path(serial), nil) // without it, the tail says that it lost its place
		}
	}
}

func (o *Orders) decide(serial uint32, positions map[string][]byte, wasWatched bool) (inUse map[uint32]bool, isWanted bool) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	inUse = map[uint32]bool{}
	for _, position := range positions {
		if b, ok := DecodeBookmark(position); ok && b.Rows > 0 {
			inUse[b.Head] = true
		}
	}
	if inUse[serial] || wasWatched {
		o.watched[serial] = true
	}
	for _, at := range o.watchers {
		inUse[at] = true
	}
	for earlier := range o.watched {
		if earlier < serial {
			delete(o.watched, earlier)
		}
	}
	o.decided = serial
	return inUse, o.watched[serial]
}

// removeUnused also removes drafts, and any file of the head that is being sealed: that is of a seal which did not finish.
func (o *Orders) removeUnused(sealing uint32, inUse map[uint32]bool) (err error) {
	isKept := map[string]bool{}
	for serial := range inUse {
		isKept[o.path(serial)] = serial != sealing
	}
	for back := uint32(1); back < recentHeads; back++ {
		isKept[o.path(sealing-back)] = true
	}
	entries, _ := os.ReadDir(o.dir) // there may be no folder yet
	for _, entry := range entries {
		if path := filepath.Join(o.dir, entry.Name()); !isKept[path] {
			err = errors.Join(err, o.fs.Remove(path))
		}
	}
	return err
}
