package cold

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/manifest"
)

const (
	// maxDownloads bounds a tier's requests in flight, and so their buffers.
	maxDownloads = 8
	// A read that fails within retryWithin, as on a passing 503, is tried once more.
	retryWithin = time.Second
)

// A tier is a bucket with the state that all its readers share.
type tier struct {
	url    string
	bucket backend
	folder *watchedFolder // if the bucket is one
	link   *link          // if it is not
	slots  *semaphore.Weighted
	outage atomic.Pointer[outage]
}

// closeIdle ends the tier's idle connections, and the others once their requests are done.
func (t *tier) closeIdle() {
	if t.link != nil {
		t.link.transport.CloseIdleConnections()
	}
}

// An outage fails reads at once, or each of a query's objects would wait to learn the same.
// It lasts as long as it took to find.
type outage struct {
	err   error
	until time.Time
}

// download waits its turn and reads a range. It counts the bytes that failed tries cost too.
func (t *tier) download(ctx context.Context, object manifest.Object, offset, length int64) (data []byte, downloaded int64, err error) {
	if t.slots.Acquire(ctx, 1) != nil {
		return nil, 0, context.Cause(ctx)
	}
	defer t.slots.Release(1)
	start := time.Now()
	if down := t.outage.Load(); down != nil && start.Before(down.until) {
		return nil, 0, down.err
	}
	data = make([]byte, length)
	downloaded, err = t.bucket.Read(ctx, object.Name, object.Size, data, offset)
	if errors.Is(err, fault.ErrUnreachable) && time.Since(start) < retryWithin {
		wasted := downloaded
		downloaded, err = t.bucket.Read(ctx, object.Name, object.Size, data, offset)
		downloaded += wasted
	}
	if errors.Is(err, fault.ErrUnreachable) {
		t.outage.Store(&outage{err: err, until: time.Now().Add(min(time.Since(start), defaultTimeouts.answer))})
	}
	return data, downloaded, err
}
