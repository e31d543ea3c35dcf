package segcache

import (
	"os"
	"sync/atomic"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/segment"
)

// A Reader is an open segment file, shared by all who use it at the time. It implements scan.Blocks.
type Reader struct {
	*segment.Reader
	cache *Cache
	file  *os.File
	users int // the cache counts as one

	headers     []atomic.Pointer[block.Block]
	headerBytes atomic.Int64
}

// Block keeps the headers that it reads while there is room, since parsing them is a third of a scan's work.
func (r *Reader) Block(number int) (*block.Block, error) {
	if b := r.headers[number].Load(); b != nil {
		return b, nil
	}
	b, err := r.Reader.Block(number)
	if err == nil && r.cache.headerBytes.Load() < r.cache.budget && r.headers[number].CompareAndSwap(nil, b) {
		r.headerBytes.Add(b.Retained())
		r.cache.headerBytes.Add(b.Retained())
	}
	return b, err
}

// Entries describes the blocks, which are in order of device.
func (r *Reader) Entries() (entries []segment.Entry, sorted bool) { return r.Blocks, true }

// Prefetch has nothing to do for a local file.
func (r *Reader) Prefetch([]int, bool) error { return nil }

// MayDownload is never true of a local file.
func (r *Reader) MayDownload(int) bool { return false }

// Failed notes damage. A second try would read the same bytes.
func (r *Reader) Failed(_ int, err error) (retry bool) {
	_ = r.cache.NoteFailure(r.ID, err)
	return false
}

// Path is the name under which the file was opened.
func (r *Reader) Path() string { return r.file.Name() }

// Close ends one use.
func (r *Reader) Close() { r.cache.release(r) }
