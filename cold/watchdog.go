package cold

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"edgelog/internal/vfs"
)

// A watchedFolder gives a folder the time-outs that a file system lacks. A call to a dead network
// share cannot be ended, so it is left behind, and the folder is unreachable until it returns.
type watchedFolder struct {
	folder   folderBucket
	timeouts timeouts
	writing  *semaphore.Weighted // one at a time, lest one that was left behind undo a later one
	stuck    atomic.Int32
}

func newWatchedFolder(fsys vfs.FS, place location, limits timeouts) *watchedFolder {
	return &watchedFolder{folder: folderBucket{fs: fsys, url: place.String(), root: place.path}, timeouts: limits, writing: semaphore.NewWeighted(1)}
}

// watched runs a call that says when it makes progress. The call must not touch its caller's memory.
func watched[T any](ctx context.Context, w *watchedFolder, limit time.Duration, call func(ctx context.Context, progress func()) (T, error)) (none T, err error) {
	if err := context.Cause(ctx); err != nil {
		return none, err
	}
	if w.stuck.Load() > 0 {
		return none, unreachable(w.folder.url, fmt.Errorf("%w, and still is: check its disk or share", errSilent))
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var moved pulse
	var value T
	var failure error
	done := make(chan struct{})
	moved.beat()
	go func() {
		defer close(done)
		value, failure = call(ctx, moved.beat)
	}()
	for left := limit; left > 0; left = limit - moved.age() {
		select {
		case <-done:
			return value, failure
		case <-ctx.Done():
			return none, context.Cause(ctx)
		case <-time.After(left):
		}
	}
	w.stuck.Add(1)
	go func() {
		<-done
		w.stuck.Add(-1)
	}()
	return none, unreachable(w.folder.url, fmt.Errorf("%w for %v: check its disk or share", errSilent, limit))
}

// write waits longest, since syncing an object to a slow stick shows no progress.
func (w *watchedFolder) write(ctx context.Context, call func(ctx context.Context, progress func()) error) error {
	_, err := watched(ctx, w, w.timeouts.folderWrite(), func(ctx context.Context, progress func()) (none struct{}, err error) {
		if w.writing.Acquire(ctx, 1) != nil {
			return none, context.Cause(ctx)
		}
		defer w.writing.Release(1)
		return none, call(ctx, progress)
	})
	return err
}

func (w *watchedFolder) create(ctx context.Context) error {
	return w.write(ctx, func(context.Context, func()) error { return w.folder.create() })
}

func (w *watchedFolder) Probe(ctx context.Context, _ string) error {
	_, err := watched(ctx, w, w.timeouts.folderRead(), func(context.Context, func()) (struct{}, error) { return struct{}{}, w.folder.checkMarker() })
	return err
}

func (w *watchedFolder) Put(ctx context.Context, name string, body io.Reader, size int64, sum []byte) error {
	return w.write(ctx, func(ctx context.Context, progress func()) error {
		return w.folder.Put(ctx, name, watchedBody{io.NopCloser(body), progress}, size, sum)
	})
}

func (w *watchedFolder) Delete(ctx context.Context, name string) error {
	return w.write(ctx, func(ctx context.Context, _ func()) error { return w.folder.Delete(ctx, name) })
}

func (w *watchedFolder) Size(ctx context.Context, name string) (int64, error) {
	return watched(ctx, w, w.timeouts.folderWrite(), func(ctx context.Context, _ func()) (int64, error) { return w.folder.Size(ctx, name) })
}

func (w *watchedFolder) Read(ctx context.Context, name string, size int64, p []byte, offset int64) (int64, error) {
	return 0, w.read(ctx, p, func(own []byte) error {
		_, err := w.folder.Read(ctx, name, size, own, offset)
		return err
	})
}

// read fills p by way of a buffer that a stuck call can keep.
func (w *watchedFolder) read(ctx context.Context, p []byte, fill func(own []byte) error) error {
	size := len(p)
	data, err := watched(ctx, w, w.timeouts.folderRead(), func(context.Context, func()) ([]byte, error) {
		own := make([]byte, size)
		return own, fill(own)
	})
	copy(p, data)
	return err
}

func (w *watchedFolder) List(ctx context.Context, prefix string, visit func(name string, size int64, modified time.Time)) error {
	type entry struct {
		name     string
		size     int64
		modified time.Time
	}
	entries, err := watched(ctx, w, w.timeouts.patient, func(ctx context.Context, progress func()) (entries []entry, err error) {
		err = w.folder.List(ctx, prefix, func(name string, size int64, modified time.Time) {
			progress()
			entries = append(entries, entry{name, size, modified})
		})
		return entries, err
	})
	for _, e := range entries {
		visit(e.name, e.size, e.modified)
	}
	return err
}
