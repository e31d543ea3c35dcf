package cold

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/segment"
)

const (
	// maxRequestBytes bounds what Fetch asks for at once, and so its buffers.
	maxRequestBytes = 512 << 10
	// maxGapBytes of unwanted bytes cost the uplink no more than another request's headers.
	maxGapBytes = 1 << 10
)

// A remote is one query's use of an object in S3 or OSS.
type remote struct {
	ctx        context.Context
	tiers      *Tiers
	object     manifest.Object
	cached     *cacheFile
	downloaded atomic.Int64
	uncachable atomic.Bool // the disk or the cache's budget is full
	release    sync.Once

	mu       sync.Mutex
	deferred map[segment.Extent]bool // given to Fetch while uncachable, and downloaded when first read
}

func (r *remote) ReadAt(p []byte, offset int64) (int, error) {
	wanted := segment.Extent{Offset: offset, Length: int64(len(p))}
	if err := r.check(wanted); err != nil {
		return 0, err
	}
	for !r.cached.read(p, offset) && !r.tiers.overflow.read(r, p, offset) {
		wide := r.widen(wanted)
		data, err := r.download(r.ctx, wide)
		if err != nil {
			return 0, err
		}
		if data != nil {
			return copy(p, data[offset-wide.Offset:]), nil
		}
	}
	return len(p), nil
}

// check keeps ranges exact, since OSS answers one that is too long with the whole object.
func (r *remote) check(extent segment.Extent) error {
	if extent.Offset < 0 || extent.Length < 0 || extent.Length > r.object.Size-extent.Offset {
		return fmt.Errorf("object %s has %d bytes, so not %d from offset %d", r.object.Name, r.object.Size, extent.Length, extent.Offset)
	}
	return nil
}

func (r *remote) Fetch(extents []segment.Extent) error {
	for _, extent := range extents {
		if err := r.check(extent); err != nil {
			return err
		}
	}
	group, ctx := errgroup.WithContext(r.ctx)
	group.SetLimit(maxDownloads)
	requests := r.requests(extents)
	r.tiers.cache.countLookup(len(requests) == 0)
	for _, request := range requests {
		group.Go(func() error { return r.fetch(ctx, request) })
	}
	err := group.Wait()
	if r.uncachable.Load() {
		r.deferExtents(extents)
	}
	return err
}

// fetch downloads what the cache lacks of a range by now, since another reader may be fetching it too.
func (r *remote) fetch(ctx context.Context, extent segment.Extent) error {
	for !r.uncachable.Load() {
		lacks := r.cached.missing([]segment.Extent{extent})
		if len(lacks) == 0 {
			break
		}
		rest := segment.Extent{Offset: lacks[0].Offset, Length: end(lacks[len(lacks)-1]) - lacks[0].Offset}
		if data, err := r.download(ctx, rest); data != nil || err != nil {
			return err
		}
	}
	return nil
}

func (r *remote) Missing(extents []segment.Extent) (bytes int64) {
	for _, request := range r.requests(extents) {
		bytes += request.Length
	}
	return bytes
}

// requests covers what the cache lacks of the extents with few ranges of bounded size.
func (r *remote) requests(extents []segment.Extent) []segment.Extent {
	var ranges []segment.Extent
	for _, lack := range r.cached.missing(extents) {
		if n := len(ranges) - 1; n >= 0 && lack.Offset >= ranges[n].Offset &&
			lack.Offset-end(ranges[n]) <= maxGapBytes && end(lack)-ranges[n].Offset <= maxRequestBytes {
			ranges[n].Length = max(ranges[n].Length, end(lack)-ranges[n].Offset)
			continue
		}
		for at := lack.Offset; at < end(lack); at += maxRequestBytes {
			ranges = append(ranges, segment.Extent{Offset: at, Length: min(maxRequestBytes, end(lack)-at)})
		}
	}
	return slices.DeleteFunc(ranges, func(request segment.Extent) bool { return r.tiers.overflow.find(r, request) != nil })
}

// download returns a range, and keeps it for later reads. If another reader is downloading some of
// it, it waits for that and returns nil.
func (r *remote) download(ctx context.Context, extent segment.Extent) ([]byte, error) {
	tier, err := r.tiers.tier(r.object.Tier)
	if err != nil {
		return nil, err
	}
	land, err := r.tiers.flights.start(ctx, r.cached, extent)
	if land == nil {
		return nil, err
	}
	defer land()
	data, downloaded, err := tier.download(ctx, r.object, extent.Offset, extent.Length)
	r.downloaded.Add(downloaded)
	if err != nil {
		return nil, err
	}
	if !r.cached.write(data, extent.Offset) {
		r.uncachable.Store(true)
		r.tiers.overflow.add(r, data, extent.Offset)
	}
	return data, nil
}

func (r *remote) deferExtents(extents []segment.Extent) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.deferred == nil {
		r.deferred = map[segment.Extent]bool{}
	}
	for _, extent := range extents {
		r.deferred[extent] = true
	}
}

// widen grows a read to the deferred extent around it, so a block costs one request, not one a column.
func (r *remote) widen(wanted segment.Extent) segment.Extent {
	r.mu.Lock()
	defer r.mu.Unlock()
	for extent := range r.deferred {
		if contains(extent, wanted) && extent.Length <= maxOverflowBytes {
			wanted = extent
		}
	}
	return wanted
}

func (r *remote) IsCaching() bool { return !r.uncachable.Load() }

func (r *remote) Downloaded() int64 { return r.downloaded.Load() }

func (r *remote) Forget() {
	r.cached.clear()
	r.tiers.overflow.drop(r)
}

func (r *remote) Close() error {
	r.release.Do(func() {
		r.tiers.overflow.drop(r)
		r.tiers.cache.release(r.cached)
	})
	return nil
}

func end(extent segment.Extent) int64 { return extent.Offset + extent.Length }

func contains(outer, inner segment.Extent) bool {
	return outer.Offset <= inner.Offset && end(inner) <= end(outer)
}
