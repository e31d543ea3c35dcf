package cold

import (
	"context"
	"slices"
	"sync"

	"edgelog/internal/storage/segment"
)

// flights are the ranges being downloaded, so that readers who want the same bytes share one request.
type flights struct {
	mu  sync.Mutex
	all []*flight
}

type flight struct {
	cached *cacheFile // stands for the object
	extent segment.Extent
	landed chan struct{}
}

// start returns the function that ends the caller's flight. If another has some of the range, it waits
// for that one instead and returns nil: the caller should then look in the cache again.
func (f *flights) start(ctx context.Context, cached *cacheFile, extent segment.Extent) (land func(), err error) {
	f.mu.Lock()
	if at := slices.IndexFunc(f.all, func(other *flight) bool {
		return other.cached == cached && other.extent.Offset < end(extent) && extent.Offset < end(other.extent)
	}); at >= 0 {
		landed := f.all[at].landed
		f.mu.Unlock()
		select {
		case <-landed:
			return nil, nil
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	defer f.mu.Unlock()
	own := &flight{cached, extent, make(chan struct{})}
	f.all = append(f.all, own)
	return func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.all = slices.DeleteFunc(f.all, func(other *flight) bool { return other == own })
		close(own.landed)
	}, nil
}
