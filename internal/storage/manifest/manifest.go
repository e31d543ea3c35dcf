// Package manifest knows which segments a folder has, and where each one is.
//
// That knowledge is a [Version], which never changes. A reader takes the current one, and a writer
// makes the next with [Manifest.Apply] or, if it has files to write first, [Manifest.Rewrite].
//
// The manifest is stored in the catalog, a bbolt file, and in a few side files for what must outlive
// a lost catalog. For local segments their own files are the truth, and the catalog only saves opening
// them all: [Open] settles any difference. docs/internals/format/folder.md has the bytes.
package manifest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"edgelog/internal/storage/clock"
	"edgelog/internal/storage/evidence"
	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segcache"
	"edgelog/internal/storage/segment"
	"edgelog/internal/vfs"
	"edgelog/internal/wake"
)

// Options are what a manifest works with.
type Options struct {
	FS       vfs.FS
	Dir      string          // the data folder
	Files    *segcache.Cache // of the local segments
	Evidence *evidence.Folder
	Problems *fault.Problems
	Clock    *clock.Clock
	Log      *slog.Logger

	// ReadFilter turns the filter of a tombstone into a query.
	ReadFilter func(filter string) (scan.Query, error)
}

// A Manifest is safe for concurrent use.
type Manifest struct {
	options  Options
	versions versions
	counters counters
	changed  wake.Signal

	// rewriteTurn is held while a Rewrite runs. Rewrites go one at a time, which bounds their memory.
	rewriteTurn *semaphore.Weighted

	mutex             sync.Mutex // held for the whole of one edit, with its writes; guards what follows
	catalog           *catalog
	rewriting         []segment.ID // the inputs of the Rewrite that is running
	homesSaved        bool
	deletionsUnsynced bool // the file of pending deletions is in place, but a power cut could undo that
	closed            bool
}

func (m *Manifest) path(name string) string { return filepath.Join(m.options.Dir, name) }

// Changed receives after each edit that changed something. It is for one listener.
func (m *Manifest) Changed() <-chan struct{} { return m.changed }

// Apply makes the next version. It calls describe with an empty edit of the current one, stores what
// that has added to the edit, and only then shows it to readers.
//
// If the edit touches a segment that is being rewritten, Apply waits for the rewrite to end and calls
// describe again. So describe must do nothing but fill in the edit.
func (m *Manifest) Apply(ctx context.Context, describe func(*Edit) error) error {
	err := m.apply(describe, false)
	if !errors.Is(err, errBeingRewritten) {
		return err
	}
	if m.rewriteTurn.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer m.rewriteTurn.Release(1)
	return m.apply(describe, true)
}

var errBeingRewritten = errors.New("the segment is being rewritten")

func (m *Manifest) apply(describe func(*Edit) error, hasRewriteTurn bool) error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.closed {
		return fault.ErrClosed
	}
	e := newEdit(m.Current(), m.options.Clock.Now())
	if err := describe(e); err != nil {
		return err
	}
	if !hasRewriteTurn && slices.ContainsFunc(m.rewriting, e.touches) {
		return errBeingRewritten
	}
	if err := m.store(e); err != nil {
		return fmt.Errorf("%w: %w", fault.ErrUnavailable, err)
	}
	return nil
}

// store writes an edit's parts in the order that lets any start finish it. If one fails, those before it stand.
func (m *Manifest) store(e *Edit) error {
	next, changed := *e.Base, false
	defer func() {
		if changed {
			m.publish(&next, e.removedFiles(&next))
		}
	}()
	steps := [...]func(*Edit, *Version) (bool, error){m.storeMarks, m.storeDeletions, m.storeHomes, m.storeTombstones, m.storeSegments}
	for _, step := range steps {
		stored, err := step(e, &next)
		changed = changed || stored
		if err != nil {
			return err
		}
	}
	return nil
}

// storeSegments fails only for a change that nothing but the catalog would record. Any other is in
// the segments' files and the pending deletions already: the next edit saves it, or the next Open finds it.
func (m *Manifest) storeSegments(e *Edit, next *Version) (stored bool, err error) {
	if len(e.entries) == 0 && e.Sealed == next.Sealed && e.NeedsListing == next.NeedsListing && maps.Equal(e.Retentions, next.Retentions) {
		return false, nil
	}
	edited, failure := next.withEntries(e.entries, e.directories)
	if failure != nil && e.needsCatalog {
		return false, failure
	}
	edited.Sealed, edited.NeedsListing, edited.Retentions = e.Sealed, e.NeedsListing, e.Retentions
	edited.Expiries = next.Expiries.with(e.expiries)
	m.counters.addRemovals(e.expired, e.dropped)
	err = m.saveCatalog(edited, e.entries)
	if e.needsCatalog || e.NeedsListing != next.NeedsListing {
		if err != nil {
			return false, err
		}
	} else {
		m.options.Problems.Set("catalog", errors.Join(failure, err))
	}
	*next = *edited
	return true, nil
}

// saveCatalog stores a version that differs from the current one in the given entries.
func (m *Manifest) saveCatalog(v *Version, edited map[segment.ID]*Segment) error {
	for id := range edited {
		m.catalog.unsaved[id] = true
	}
	counters := m.counters.toSave(m.options.Clock.Read())
	counters.Retentions, counters.Expiries = v.Retentions, v.Expiries
	return m.catalog.save(v, m.versions.inUse(), counters)
}

func (m *Manifest) publish(next *Version, obsolete []segment.ID) {
	m.versions.set(next)
	if len(obsolete) > 0 {
		m.options.Problems.Set("remove", m.versions.deleteFiles(obsolete))
	}
	m.changed.Notify()
}

// RemoveFiles deletes segment files that were written for an edit which will not happen.
func (m *Manifest) RemoveFiles(files []segment.File) (err error) {
	for _, file := range files {
		err = errors.Join(err, m.options.FS.Remove(m.options.Files.Path(file.ID)))
	}
	return err
}

// Close waits for a Rewrite that is running, saves the counters, and refuses further edits.
func (m *Manifest) Close() error {
	_ = m.rewriteTurn.Acquire(context.Background(), 1)
	defer m.rewriteTurn.Release(1)
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if current := m.Current(); !m.closed && m.counters.areWorthSaving(m.options.Clock) {
		_ = m.saveCatalog(current, nil) // only counts are at stake
	}
	m.closed = true
	return m.catalog.file.close()
}
