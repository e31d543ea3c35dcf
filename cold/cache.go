package cold

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"edgelog/internal/lru"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/vfs"
)

const (
	cacheSuffix = ".ranges"
	// pageBytes is the unit in which a file takes up the disk.
	pageBytes = 4 << 10
	// touchEvery spares the flash: a file's time orders eviction after a restart, and may be this stale.
	touchEvery = time.Hour
)

// The cache keeps a file for each object, within a budget, and evicts the one least recently used.
// It never fails a read: what it cannot do, it declines.
type cache struct {
	fs     vfs.FS
	dir    string
	budget int64
	meter  *meter // for the folder's budget, of which this one is a part

	hits, misses atomic.Int64

	mu     sync.Mutex
	loaded bool                         // the folder is read at the first use
	inUse  map[string]*cacheEntry       // by path; these have readers, and are not evicted
	idle   lru.Map[string, *cacheEntry] // by path
	bytes  int64
}

type cacheEntry struct {
	bytes   int64
	readers int
	file    *cacheFile // while it has readers
	dropped bool       // its readers may add nothing more
}

func newCache(fsys vfs.FS, dir string, budget int64, meter *meter) *cache {
	if dir == "" {
		budget = -1
	}
	return &cache{fs: fsys, dir: dir, budget: budget, meter: meter, inUse: map[string]*cacheEntry{}}
}

// load finds the files of earlier runs, unless it has done so, and evicts if the budget has shrunk.
func (c *cache) load() {
	if c.loaded {
		return
	}
	c.loaded = true
	listed, _ := os.ReadDir(c.dir) // a folder that cannot be read is empty
	var files []os.FileInfo
	for _, file := range listed {
		if info, err := file.Info(); err == nil && strings.HasSuffix(file.Name(), cacheSuffix) {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b os.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	for _, file := range files {
		entry := &cacheEntry{}
		c.idle.Put(filepath.Join(c.dir, file.Name()), entry)
		c.charge(entry, file.Size())
	}
	c.evictTo(c.budget)
}

// acquire returns the object's file, which all its readers share. End each use with release.
func (c *cache) acquire(object manifest.Object) *cacheFile {
	key := sha256.Sum256([]byte(object.Tier + "\n" + object.Name))
	path := filepath.Join(c.dir, fmt.Sprintf("%x%s", key[:16], cacheSuffix))

	c.mu.Lock()
	defer c.mu.Unlock()
	c.load()
	entry := c.inUse[path]
	if entry == nil {
		var isCached bool
		if entry, isCached = c.idle.Remove(path); !isCached {
			entry = &cacheEntry{}
		}
		c.inUse[path], entry.file = entry, &cacheFile{cache: c, path: path}
		if isCached {
			c.charge(entry, entry.file.open())
		}
	}
	entry.readers++
	return entry.file
}

func (c *cache) release(file *cacheFile) {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry := c.inUse[file.path]
	entry.readers--
	if entry.readers > 0 {
		return
	}
	file.close()
	entry.file = nil
	delete(c.inUse, file.path)
	if entry.bytes > 0 {
		c.idle.Put(file.path, entry)
	}
}

// resize reports whether a file may have the size, and counts it so if it may.
func (c *cache) resize(file *cacheFile, size int64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry := c.inUse[file.path]
	if entry == nil {
		return false // its last reader has closed
	}
	if growth := onDisk(size) - entry.bytes; growth > 0 && (entry.dropped || onDisk(size) > c.budget || !c.evictTo(c.budget-growth)) {
		return false
	}
	c.charge(entry, size)
	return true
}

func (c *cache) charge(entry *cacheEntry, size int64) {
	c.bytes += onDisk(size) - entry.bytes
	entry.bytes = onDisk(size)
}

// drop deletes an object's file.
func (c *cache) drop(object manifest.Object) error {
	file := c.acquire(object)
	c.mu.Lock()
	entry := c.inUse[file.path]
	cached := entry.bytes > 0
	entry.dropped = true
	c.mu.Unlock()
	file.clear()
	c.release(file)
	if !cached {
		return nil
	}
	return errors.Join(c.fs.Remove(file.path), c.fs.SyncFolder(c.dir))
}

func (c *cache) shrink(bytes int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.load()
	c.evictTo(max(0, c.bytes-bytes))
}

// reserve takes room in the folder's budget, if need be from the files that were used longest ago.
func (c *cache) reserve(bytes int64) (done func(), ok bool) {
	if done, ok = c.meter.reserve(bytes); !ok {
		c.shrink(bytes)
		done, ok = c.meter.reserve(bytes)
	}
	return done, ok
}

// evictTo reports whether it could shrink the cache to that size.
func (c *cache) evictTo(bytes int64) bool {
	for path, entry := range c.idle.OldestFirst() {
		if c.bytes <= bytes || c.fs.Remove(path) != nil {
			break
		}
		c.charge(entry, 0)
		c.idle.Remove(path)
	}
	return c.bytes <= bytes
}

func onDisk(size int64) int64 { return (size + pageBytes - 1) / pageBytes * pageBytes }
