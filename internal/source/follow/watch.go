package follow

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"

	"edgelog/internal/source/feed"
)

// aboutWatching is the key of a problem with the system's file events.
const aboutWatching = "\x00watch"

func (w *follower) startWatcher() {
	if w.source.Poll {
		return
	}
	var err error
	if w.watcher, err = fsnotify.NewWatcher(); err != nil {
		w.feed.Problem(aboutWatching, fmt.Errorf("cannot watch for changes, so looking every %s: %w", retryAfter, err))
	}
}

// watch subscribes to the events of every folder that matters. Where that fails, the follower polls.
func (w *follower) watch() {
	if w.watcher == nil || len(w.orphans) > 0 { // mounting a disk sends no event
		w.scanWithin(retryAfter)
	}
	if w.watcher == nil {
		return
	}
	wanted := map[string]bool{}
	for _, g := range w.globs {
		for _, folder := range g.folders() {
			if resolved, err := filepath.EvalSymlinks(folder); err == nil && len(wanted) < maxFiles {
				wanted[resolved] = true
			} else if err == nil {
				w.scanWithin(retryAfter)
			}
		}
	}
	for _, f := range w.files {
		wanted[filepath.Dir(f.path)] = true
	}
	for _, folder := range w.watcher.WatchList() {
		if !wanted[folder] {
			_ = w.watcher.Remove(folder) // it may have gone meanwhile
		}
		delete(wanted, folder)
	}
	var problem error
	for folder := range wanted {
		if err := w.watcher.Add(folder); err == nil {
			w.scanWithin(feed.Linger) // for what happened there just before
		} else if !errors.Is(err, fs.ErrNotExist) {
			problem = fmt.Errorf("cannot watch %s: %w", folder, err)
			w.scanWithin(retryAfter)
		}
	}
	w.feed.Problem(aboutWatching, problem)
}

// wait handles file events until something is due.
func (w *follower) wait() {
	var events <-chan fsnotify.Event
	var failures <-chan error
	if w.watcher != nil {
		events, failures = w.watcher.Events, w.watcher.Errors
	}
	due, byPath := w.scanDue, make(map[string][]*file, len(w.files))
	for _, f := range w.files {
		due, byPath[f.path] = sooner(due, f.due), append(byPath[f.path], f)
	}
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		due = sooner(due, w.scanDue)
		if due.IsZero() {
			timer.Stop()
		} else {
			timer.Reset(max(time.Until(due), 0))
		}
		select {
		case event := <-events:
			if event.Op != fsnotify.Write {
				w.scanWithin(feed.Linger)
			}
			for _, f := range byPath[event.Name] {
				f.due = sooner(f.due, time.Now().Add(feed.Linger))
				due = sooner(due, f.due)
			}
		case err := <-failures: // events were lost
			if !errors.Is(err, fsnotify.ErrEventOverflow) {
				w.feed.Warn("cannot watch for changes: %v", err)
			}
			w.scanWithin(feed.Linger)
		case <-w.portEnded:
			w.scanWithin(0)
		case <-timer.C:
			return
		case <-w.ctx.Done():
			return
		}
		if isDue(due) && time.Since(due) > feed.Linger { // a flood of events must not delay reading
			return
		}
	}
}
