// Package segcache keeps the local segments that were used last open, and remembers which were
// found damaged.
package segcache

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"sync/atomic"

	"edgelog/internal/lru"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/segment"
	"edgelog/internal/vfs"
	"edgelog/internal/wake"
)

const (
	maxOpenFiles = 64
	// ObsoleteSuffix marks the file of a segment that was replaced while a query still needed it.
	ObsoleteSuffix = ".old"
)

// A Cache is safe for concurrent use.
type Cache struct {
	dir         string
	budget      int64 // for the readers' indexes, and as much again for the headers of their blocks
	headerBytes atomic.Int64
	damageFound wake.Signal

	mutex   sync.Mutex // guards what follows and each Reader's users; never held while a file is read
	readers lru.Map[segment.ID, *Reader]
	damaged map[segment.ID]error
	closed  bool
}

// New makes a cache for the segments in dir. It opens nothing yet.
func New(dir string, budget int64) *Cache {
	return &Cache{dir: dir, budget: budget, damageFound: wake.NewSignal(), damaged: map[segment.ID]error{}}
}

// Dir is the folder of the segments.
func (c *Cache) Dir() string { return c.dir }

// Path is where a segment's file is.
func (c *Cache) Path(id segment.ID) string { return id.Path(c.dir) }

// Open returns a reader, which the caller must close. If the file's index is damaged, the reader
// has the blocks that can be found without it, and says that it is Salvaged.
func (c *Cache) Open(seg segment.File) (*Reader, error) {
	if r := c.use(seg.ID, nil); r != nil {
		return r, nil
	}
	file, err := os.Open(c.Path(seg.ID))
	if errors.Is(err, fs.ErrNotExist) {
		if file, err = os.Open(c.Path(seg.ID) + ObsoleteSuffix); errors.Is(err, fs.ErrNotExist) {
			err = pack.Damaged("the file is missing")
		}
	}
	if err != nil {
		return nil, c.NoteFailure(seg.ID, vfs.AsDamage(err))
	}
	reader, err := segment.OpenReader(vfs.Reader{File: file}, seg.Index)
	if errors.Is(err, pack.ErrDamaged) {
		_ = c.NoteFailure(seg.ID, err)
		reader, err = segment.Salvage(vfs.Reader{File: file}, seg.Size, seg.Info), nil
	} else if err == nil && reader.ID != seg.ID {
		err = pack.Damaged("the file holds another segment")
	}
	if err != nil {
		_ = file.Close()
		return nil, c.NoteFailure(seg.ID, err)
	}
	return c.use(seg.ID, &Reader{Reader: reader, cache: c, file: file, headers: make([]atomic.Pointer[block.Block], len(reader.Blocks))}), nil
}

// use adds a user to the cached reader. If there is none it caches opened, which may be nil.
func (c *Cache) use(id segment.ID, opened *Reader) *Reader {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	r, _ := c.readers.Get(id)
	switch {
	case r == nil && opened == nil:
		return nil
	case r == nil:
		r = opened
		if !c.closed {
			c.readers.Put(id, r)
			r.users = 1
		}
	case opened != nil: // another goroutine was quicker
		_ = opened.file.Close()
	}
	r.users++
	return r
}

// release ends one use, and evicts the least recently used readers until the rest fit.
func (c *Cache) release(r *Reader) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.dropUser(r)
	var retained int64
	for _, cached := range c.readers.OldestFirst() {
		retained += cached.Retained()
	}
	for id, oldest := range c.readers.OldestFirst() {
		if retained <= c.budget && c.readers.Len() <= maxOpenFiles {
			return
		}
		retained -= oldest.Retained()
		c.evictLocked(id)
	}
}

func (c *Cache) dropUser(r *Reader) {
	if r.users--; r.users == 0 {
		_ = r.file.Close() // it was only read
		c.headerBytes.Add(-r.headerBytes.Load())
	}
}

// Evict makes the next Open read the segment's file again.
func (c *Cache) Evict(id segment.ID) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.evictLocked(id)
}

func (c *Cache) evictLocked(id segment.ID) {
	if r, found := c.readers.Remove(id); found {
		c.dropUser(r)
	}
}

// Close closes the files that nobody is reading. The others are closed by their last user.
func (c *Cache) Close() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.closed = true
	for id := range c.readers.OldestFirst() {
		c.evictLocked(id)
	}
}

// NoteFailure adds the file's name to err, and remembers the segment as damaged if err says so.
func (c *Cache) NoteFailure(id segment.ID, err error) error {
	err = fmt.Errorf("%s: %w", c.Path(id), err)
	if !errors.Is(err, pack.ErrDamaged) {
		return err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.damaged[id] = err
	c.damageFound.Notify()
	return err
}

// DamageFound receives after each read that met damage. It is for one listener.
func (c *Cache) DamageFound() <-chan struct{} { return c.damageFound }

// Damage returns what is known to be wrong with a segment's file, or nil.
func (c *Cache) Damage(id segment.ID) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.damaged[id]
}

// ClearDamage is for a file that is gone, or that was read whole without a failure.
func (c *Cache) ClearDamage(id segment.ID) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	delete(c.damaged, id)
}
