package reader

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segment"
)

// A coldSession is one query's use of the cold tiers.
type coldSession struct {
	cold  Cold
	limit int64 // on the bytes downloaded; 0 for none, or scan.SkipCold
	room  int64 // for Warm: a limit on the bytes wanted, cached or not; 0 for a query

	mutex      sync.Mutex
	downloaded int64
	wanted     int64 // by Prefetch, cached or not; counted only against room
	spent      bool
}

// charge counts what a reader has downloaded, and fails from the first time that more would pass the limit.
func (c *coldSession) charge(r *Object, more int64) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if r != nil {
		total := r.remote.Downloaded()
		c.downloaded, r.counted = c.downloaded+total-r.counted, total
	}
	if c.spent && c.room != 0 {
		return c.noRoom()
	}
	if c.spent = c.spent || c.limit > 0 && c.downloaded+more > c.limit; c.spent {
		return scan.Errorf(scan.ColdLimited, "the query reached its limit of %s from the cold tier; narrow it or raise the cold limit", humanize.IBytes(uint64(c.limit)))
	}
	return nil
}

// An Object is an open object of a cold tier. It implements scan.Blocks.
type Object struct {
	*segment.Reader
	session *coldSession
	object  manifest.Object
	remote  Remote
	counted int64
	forgot  atomic.Bool

	beforeDownload func() error
}

func (c *coldSession) open(ctx context.Context, object manifest.Object) (*Object, error) {
	if c.limit == scan.SkipCold {
		return nil, scan.Errorf(scan.ColdSkipped, "the cold tier was skipped")
	}
	if c.cold == nil {
		return nil, scan.Errorf(scan.Unreachable, "this program has no access to the cold tier")
	}
	if err := c.charge(nil, 0); err != nil {
		return nil, err
	}
	remote, err := c.cold.Open(ctx, object)
	if err != nil {
		return nil, err
	}
	r := &Object{session: c, object: object, remote: remote}
	r.beforeDownload, _ = ctx.Value(downloadKey{}).(func() error)
	if err = r.readIndex(); r.Failed(0, err) {
		err = r.readIndex()
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *Object) readIndex() error {
	length := max(r.object.Index, 1)
	if err := r.announce(segment.Extent{Offset: r.object.Size - length, Length: length}); err != nil {
		return err
	}
	packed, err := r.remote.Index()
	if err != nil {
		return err
	}
	index, err := segment.ParseIndex(packed)
	if err != nil {
		return fmt.Errorf("object %s: %w", r.object.Name, err)
	}
	r.Reader = segment.NewReader(index, r)
	return nil
}

// IsEncrypted reports whether the tier holds the object encrypted.
func (r *Object) IsEncrypted() bool { return r.remote.IsEncrypted() }

func (r *Object) Entries() ([]segment.Entry, bool) { return r.Blocks, true }

func (r *Object) Prefetch(numbers []int, metaOnly bool) error {
	extents := make([]segment.Extent, len(numbers))
	for i, number := range numbers {
		if extents[i] = r.Blocks[number].Extent; metaOnly {
			extents[i].Length = r.Blocks[number].MetaLength
		}
	}
	if err := r.session.want(extents); err != nil {
		return err
	}
	// What is cached may always be read: the records of a page are, when it comes to writing them out.
	if missing := r.remote.Missing(extents); missing > 0 {
		if err := r.session.charge(r, missing); err != nil {
			return err
		}
		if err := r.announce(extents...); err != nil {
			return err
		}
		defer func() { _ = r.session.charge(r, 0) }()
	}
	return r.remote.Fetch(extents)
}

// MayDownload holds if the cache could not keep what was prefetched, or has dropped it as damaged.
func (r *Object) MayDownload(int) bool { return r.forgot.Load() || !r.remote.IsCaching() }

// FetchAll brings every block into the cache.
func (r *Object) FetchAll() error {
	numbers := make([]int, len(r.Blocks))
	for i := range numbers {
		numbers[i] = i
	}
	return r.Prefetch(numbers, false)
}

// announce precedes the reading of extents that the cache may lack.
func (r *Object) announce(extents ...segment.Extent) error {
	if r.beforeDownload == nil || r.remote.Missing(extents) == 0 {
		return nil
	}
	return r.beforeDownload()
}

// ReadAt announces a download of the summary or another part after the blocks. The blocks were prefetched.
func (r *Object) ReadAt(p []byte, offset int64) (int, error) {
	if last := len(r.Blocks) - 1; last >= 0 && offset >= r.Blocks[last].Offset+r.Blocks[last].Length {
		if err := r.announce(segment.Extent{Offset: offset, Length: int64(len(p))}); err != nil {
			return 0, err
		}
	}
	return r.remote.ReadAt(p, offset)
}

// Failed asks for another try after damage, and drops the cached copy the first time. The cache is not
// synced, so it is more likely to be damaged than the object.
func (r *Object) Failed(_ int, err error) bool {
	if !errors.Is(err, pack.ErrDamaged) {
		return false
	}
	if !r.forgot.Swap(true) {
		r.remote.Forget()
	}
	return true
}

func (r *Object) Close() {
	_ = r.session.charge(r, 0)
	_ = r.remote.Close() // only read
}

// Refetch downloads all of the object again, for when it is the tier's copy that matters and not the cache's.
func (r *Object) Refetch() error {
	r.remote.Forget()
	if err := r.readIndex(); err != nil {
		return err
	}
	return r.FetchAll()
}

// want counts the bytes that warming would keep at hand, against its room.
func (c *coldSession) want(extents []segment.Extent) error {
	if c.room == 0 {
		return nil
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	total := c.wanted
	for _, extent := range extents {
		total += extent.Length
	}
	if c.spent = total > c.room; c.spent {
		return c.noRoom()
	}
	c.wanted = total
	return nil
}

func (c *coldSession) noRoom() error {
	return scan.Errorf(scan.ColdLimited, "they would take what is kept at hand past %s; narrow the filters", humanize.IBytes(uint64(c.room)))
}
