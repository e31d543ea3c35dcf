package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/segment"
	"edgelog/internal/vfs"
)

const (
	maxOpenFiles = 64
	// retiredSuffix marks a segment that was replaced while a query still needed it.
	retiredSuffix = ".old"
)

// hotFiles keeps the segment files that were used last open, and deletes replaced ones when no
// query needs them.
type hotFiles struct {
	dir         string
	budget      int64 // for the readers' memory, and as much again for the headers of their blocks
	headerBytes atomic.Int64
	onDamage    func() // must not wait

	mutex   sync.Mutex
	readers map[segment.ID]*hotReader
	pins    map[segment.ID]int
	retired map[segment.ID]bool
	damaged map[segment.ID]error
	uses    uint64
	closed  bool
}

// A hotReader is an open segment file. Each user closes it.
type hotReader struct {
	*segment.Reader
	files   *hotFiles
	file    *os.File
	users   int // the cache is one
	lastUse uint64

	headers     []atomic.Pointer[block.Block]
	headerBytes atomic.Int64
}

// Block keeps the headers that it reads while there is room, since they are a third of a scan's work.
func (r *hotReader) Block(number int) (*block.Block, error) {
	if b := r.headers[number].Load(); b != nil {
		return b, nil
	}
	b, err := r.Reader.Block(number)
	if err == nil && r.files.headerBytes.Load() < r.files.budget && r.headers[number].CompareAndSwap(nil, b) {
		r.headerBytes.Add(b.Retained())
		r.files.headerBytes.Add(b.Retained())
	}
	return b, err
}

func newHotFiles(dir string, budget int64) *hotFiles {
	return &hotFiles{dir: dir, budget: budget, readers: map[segment.ID]*hotReader{}, pins: map[segment.ID]int{},
		retired: map[segment.ID]bool{}, damaged: map[segment.ID]error{}}
}

func (h *hotFiles) open(seg *stored) (*hotReader, error) {
	if r := h.use(seg.ID, nil); r != nil {
		return r, nil
	}
	file, err := os.Open(seg.ID.Path(h.dir))
	if errors.Is(err, fs.ErrNotExist) {
		if file, err = os.Open(seg.ID.Path(h.dir) + retiredSuffix); errors.Is(err, fs.ErrNotExist) {
			err = pack.Damaged("the file is missing")
		}
	}
	if err != nil {
		return nil, h.noteFailure(seg.ID, vfs.AsDamage(err))
	}
	reader, err := segment.OpenReader(vfs.Reader{File: file}, seg.Index)
	if errors.Is(err, pack.ErrDamaged) {
		_ = h.noteFailure(seg.ID, err)
		reader, err = segment.Salvage(vfs.Reader{File: file}, seg.FileBytes, seg.Info), nil
	} else if err == nil && reader.ID != seg.ID {
		err = pack.Damaged("the file holds another segment")
	}
	if err != nil {
		_ = file.Close()
		return nil, h.noteFailure(seg.ID, err)
	}
	return h.use(seg.ID, &hotReader{Reader: reader, files: h, file: file, headers: make([]atomic.Pointer[block.Block], len(reader.Blocks))}), nil
}

// use adds a user to the cached reader, or else to opened, which it caches.
func (h *hotFiles) use(id segment.ID, opened *hotReader) *hotReader {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	r := h.readers[id]
	switch {
	case r == nil && opened == nil:
		return nil
	case r == nil:
		if r = opened; !h.closed {
			h.readers[id], r.users = r, 1
		}
	case opened != nil:
		_ = opened.file.Close()
	}
	h.uses++
	r.users, r.lastUse = r.users+1, h.uses
	return r
}

// Close ends one use.
func (r *hotReader) Close() {
	h := r.files
	h.mutex.Lock()
	defer h.mutex.Unlock()
	r.leave()
	for len(h.readers) > 0 {
		var retained int64
		var idlest *hotReader
		for _, cached := range h.readers {
			if retained += cached.Retained(); idlest == nil || cached.lastUse < idlest.lastUse {
				idlest = cached
			}
		}
		if retained <= h.budget && len(h.readers) <= maxOpenFiles {
			return
		}
		h.evict(idlest.ID)
	}
}

func (r *hotReader) leave() {
	if r.users--; r.users == 0 {
		_ = r.file.Close() // only read
		r.files.headerBytes.Add(-r.headerBytes.Load())
	}
}

func (h *hotFiles) evict(id segment.ID) {
	if r := h.readers[id]; r != nil {
		delete(h.readers, id)
		r.leave()
	}
}

func (h *hotFiles) forget(id segment.ID) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.evict(id)
}

func (h *hotFiles) pin(segments []*stored, by int) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for _, seg := range segments {
		if !seg.isLocal() {
			continue
		}
		if h.pins[seg.ID] += by; h.pins[seg.ID] > 0 {
			continue
		}
		if delete(h.pins, seg.ID); h.retired[seg.ID] {
			delete(h.retired, seg.ID)
			h.evict(seg.ID)
			_ = vfs.Remove(seg.ID.Path(h.dir) + retiredSuffix) // or else the next Open does
		}
	}
}

// retire deletes the files of segments that left the catalog. One that a query needs is renamed for
// now, so that no later Open can take it for live.
func (h *hotFiles) retire(ids ...segment.ID) (err error) {
	for _, id := range ids {
		path := id.Path(h.dir)
		h.mutex.Lock()
		delete(h.damaged, id)
		pinned := h.pins[id] > 0
		if pinned {
			h.retired[id], err = true, errors.Join(err, vfs.Rename(path, path+retiredSuffix))
		} else {
			h.evict(id)
		}
		if h.mutex.Unlock(); !pinned {
			err = errors.Join(err, vfs.Remove(path))
		}
	}
	return err
}

// noteFailure remembers a segment as damaged if that is what err says, and names the file in it.
func (h *hotFiles) noteFailure(id segment.ID, err error) error {
	if err = fmt.Errorf("%s: %w", id.Path(h.dir), err); errors.Is(err, pack.ErrDamaged) {
		h.mutex.Lock()
		defer h.mutex.Unlock()
		if h.damaged[id] = err; h.onDamage != nil && !h.closed {
			h.onDamage()
		}
	}
	return err
}

// clear forgets a failure that reading the whole file did not repeat.
func (h *hotFiles) clear(id segment.ID) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	delete(h.damaged, id)
}

func (h *hotFiles) damage(id segment.ID) error {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.damaged[id]
}

func (h *hotFiles) close() {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.closed = true
	for id := range h.readers {
		h.evict(id)
	}
}
