package cold

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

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

	mu      sync.Mutex
	entries map[string]*cacheEntry // by path; nil until first used
	bytes   int64
	uses    int64 // a count and not a time, since the clock may jump
}

type cacheEntry struct {
	bytes   int64
	lastUse int64      // negative for those not used since the start
	readers int        // while it has any, it is not evicted
	file    *cacheFile // while it has readers
	dropped bool       // its readers may add nothing more
}

func newCache(fsys vfs.FS, dir string, budget int64, meter *meter) *cache {
	if dir == "" {
		budget = -1
	}
	return &cache{fs: fsys, dir: dir, budget: budget, meter: meter}
}

// load enters the files of earlier runs, and evicts if the budget has shrunk.
func (c *cache) load() {
	c.entries = map[string]*cacheEntry{}
	files, _ := os.ReadDir(c.dir) // a folder that cannot be read is empty
	for _, file := range files {
		if info, err := file.Info(); err == nil && strings.HasSuffix(file.Name(), cacheSuffix) {
			entry := &cacheEntry{lastUse: info.ModTime().Unix() - 1<<62}
			c.entries[filepath.Join(c.dir, file.Name())] = entry
			c.charge(entry, info.Size())
		}
	}
	c.evictTo(c.budget)
}

// acquire returns the object's file, which all its readers share. End each use with release.
func (c *cache) acquire(object manifest.Object) *cacheFile {
	key := sha256.Sum256([]byte(object.Tier + "\n" + object.Name))
	path := filepath.Join(c.dir, fmt.Sprintf("%x%s", key[:16], cacheSuffix))

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil {
		c.load()
	}
	entry := c.entries[path]
	if entry == nil {
		entry = &cacheEntry{}
		c.entries[path] = entry
	}
	if entry.readers++; entry.readers == 1 {
		entry.file = &cacheFile{cache: c, path: path}
		if entry.bytes > 0 {
			c.charge(entry, entry.file.open())
		}
	}
	return entry.file
}

func (c *cache) release(file *cacheFile) {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry := c.entries[file.path]
	c.uses++
	entry.lastUse = c.uses
	if entry.readers--; entry.readers > 0 {
		return
	}
	file.close()
	entry.file = nil
	if entry.bytes == 0 {
		delete(c.entries, file.path)
	}
}

// resize reports whether a file may have the size, and counts it so if it may.
func (c *cache) resize(file *cacheFile, size int64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry := c.entries[file.path]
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
	entry := c.entries[file.path]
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
	if c.entries == nil {
		c.load()
	}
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

func (c *cache) evictTo(bytes int64) bool {
	for c.bytes > bytes {
		var victim string
		for path, entry := range c.entries {
			if entry.readers == 0 && (victim == "" || entry.lastUse < c.entries[victim].lastUse) {
				victim = path
			}
		}
		if victim == "" || c.fs.Remove(victim) != nil {
			return false
		}
		c.charge(c.entries[victim], 0)
		delete(c.entries, victim)
	}
	return true
}

func onDisk(size int64) int64 { return (size + pageBytes - 1) / pageBytes * pageBytes }
