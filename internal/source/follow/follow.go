// Package follow reads the files that match some globs as they grow, across rotation, truncation and
// restarts. It reads serial ports and named pipes too.
package follow

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"edgelog/internal/api"
	"edgelog/internal/config"
	"edgelog/internal/parse"
	"edgelog/internal/source/feed"
	"edgelog/internal/wake"
	"edgelog/store"
)

const (
	// maxFiles bounds the descriptors and positions of one source. Each file takes about 3 KiB.
	maxFiles = 1024
	// retryAfter is the pause before another look at what failed, and between polls.
	retryAfter = 2 * time.Second
)

type follower struct {
	ctx    context.Context
	feed   *feed.Feed
	source config.FileSource
	globs  []glob
	data   string // our own folder, which must not feed itself

	files    []*file              // of those with one origin, the older comes first
	orphans  []position           // positions whose files are not found yet
	unsaved  []store.Position     // placeholders, and positions to forget
	copies   map[fileID]time.Time // when each possible copy was first seen
	reported map[string]error
	buffers  sync.Pool

	watcher *fsnotify.Watcher // nil when polling
	scanDue time.Time

	ports       map[string]*port // by path
	portReaders sync.WaitGroup
	portEnded   wake.Signal
}

// Run follows the files of one of cfg's sources until ctx ends.
func Run(ctx context.Context, f *feed.Feed, source config.FileSource, cfg *config.Config) {
	w := &follower{ctx: ctx, feed: f, source: source, ports: map[string]*port{}, portEnded: wake.NewSignal(), scanDue: time.Now()}
	w.buffers.New = func() any { return new([store.MaxBatchBytes]byte) }
	w.data, _ = filepath.Abs(cfg.Data)
	if resolved, err := filepath.EvalSymlinks(w.data); err == nil {
		w.data = resolved
	}
	for _, path := range source.Paths {
		w.globs = append(w.globs, newGlob(path))
	}
	w.loadPositions(cfg.Sources.File)
	w.startWatcher()
	defer w.close()
	for ctx.Err() == nil {
		if isDue(w.scanDue) {
			w.scan()
			w.showState()
		}
		if w.readDue() != nil {
			return
		}
		w.wait()
	}
}

// loadPositions loads this source's positions, and those that a removed source left for files which this
// one matches. So renaming a source, or changing its globs, reads nothing twice.
func (w *follower) loadPositions(all []config.FileSource) {
	stored := w.feed.Positions(positionPrefix)
	for _, name := range slices.Sorted(maps.Keys(stored)) {
		p, err := decodePosition(name, stored[name])
		isOthers := p.owner != w.source.Title() && slices.ContainsFunc(all, func(s config.FileSource) bool { return s.Title() == p.owner })
		if err == nil && !isOthers && !isExcluded(p.origin, w.source.Exclude) &&
			slices.ContainsFunc(w.globs, func(g glob) bool { return g.matches(p.origin) }) {
			w.orphans = append(w.orphans, p)
		}
	}
	slices.SortStableFunc(w.orphans, func(a, b position) int { return cmp.Compare(b.offset, a.offset) })
}

func isDue(when time.Time) bool { return !when.IsZero() && time.Until(when) <= 0 }

// sooner takes the zero time for never.
func sooner(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

func (w *follower) scanWithin(wait time.Duration) {
	w.scanDue = sooner(w.scanDue, time.Now().Add(wait))
}

func (w *follower) showState() {
	open, detail := len(w.files), ""
	for _, p := range w.ports {
		if p.ended.Load() == nil {
			open++
		}
	}
	if open == 0 {
		detail = "no file matches yet"
	}
	w.feed.Count(func(s *api.Source) { s.Open = int64(open) })
	w.feed.Running(detail)
}

// readDue reads one batch from each file that is due. It fails only if the feed is abandoned.
func (w *follower) readDue() error {
	if err := w.savePositions(); err != nil {
		return err
	}
	behind := map[string]bool{} // origins of which an older file has more
	for _, f := range slices.Clone(w.files) {
		if !isDue(f.due) || behind[f.origin] || w.ctx.Err() != nil {
			continue
		}
		if err := w.read(f); err != nil {
			return err
		}
		behind[f.origin] = isDue(f.due)
	}
	return w.savePositions()
}

func (w *follower) read(f *file) error {
	buffer := w.buffers.Get().(*[store.MaxBatchBytes]byte)
	defer w.buffers.Put(buffer)
	batch := w.newBatch(f.origin, f.device)
	ended := f.closeAfterIdle > 0 && time.Since(f.lastGrowth) >= f.closeAfterIdle
	records, next, atEnd, err := f.next(buffer[:], &batch.Options, ended)
	f.due = (time.Time{})
	if errors.Is(err, errTruncated) {
		w.scanWithin(0)
		return nil
	}
	w.feed.Problem(f.problemKey(), cannotFollow(f.path, err))
	if len(records) > 0 {
		batch.Lines, batch.Positions = bytes.TrimLeft(records, "\x00"), f.advance(records, next)
		if err := w.feed.Write(batch, nil); err != nil {
			return err
		}
	}
	switch {
	case ended && (err != nil || f.ignored || atEnd && f.offset == f.size):
		w.forget(f)
		w.drop(f)
		w.scanWithin(0) // another may have been waiting for room
	case err != nil && !f.ignored:
		f.due = time.Now().Add(retryAfter)
	case !atEnd:
		f.due = time.Now()
	case f.closeAfterIdle == renamedIdleTime:
		f.due = f.lastGrowth.Add(f.closeAfterIdle)
	case f.closeAfterIdle == deletedIdleTime, f.offset < f.size && time.Since(f.lastGrowth) < 2*quietAfter: // a deleted file sends no events
		f.due = time.Now().Add(quietAfter)
	case f.offset < f.size && f.wasSavedWhole() && time.Since(f.lastGrowth) < savedAfter+quietAfter:
		f.due = f.lastGrowth.Add(savedAfter + quietAfter)
	}
	return nil
}

func (w *follower) newBatch(origin, device string) store.Batch {
	reading := w.feed.Reading()
	reading.IsDeviceDefault = device == "" && reading.Device == ""
	reading.Device = cmp.Or(device, reading.Device, w.feed.Sender(filepath.Base(origin)))
	return store.Batch{Options: reading.Options, Stream: reading.Stream}
}

// deviceOf returns the id that a glob's {device} gives.
func (w *follower) deviceOf(origin string) string {
	for _, g := range w.globs {
		if device := g.deviceOf(origin); g.matches(origin) && len(device) <= parse.MaxDeviceBytes {
			return device
		}
	}
	return ""
}

func (w *follower) drop(f *file) {
	_ = f.Close() // it was only read
	w.feed.Problem(f.problemKey(), nil)
	w.files = slices.DeleteFunc(w.files, func(other *file) bool { return other == f })
}

// close reads a deleted file to its end, since no later run can. The others keep their positions.
func (w *follower) close() {
	if len(w.ports) == 0 { // a scan opens them
		w.scan()
	}
	_ = w.savePositions() // the feed has reported any failure
	for _, f := range slices.Clone(w.files) {
		for size, offset := f.size, int64(-1); f.closeAfterIdle == deletedIdleTime && offset < f.offset && f.offset <= size; {
			offset, f.lastGrowth = f.offset, (time.Time{})
			if w.read(f) != nil || !slices.Contains(w.files, f) {
				break
			}
		}
		_ = f.Close()
	}
	if w.watcher != nil {
		_ = w.watcher.Close()
	}
	w.portReaders.Wait()
	w.feed.Count(func(s *api.Source) { s.Open = 0 })
}
