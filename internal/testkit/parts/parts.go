// Package parts connects the parts of a database for a test, as store.Open does. The test can reach each
// of them, can stand in for the cold tier, and decides itself when upkeep runs.
package parts

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"edgelog/cold"
	"edgelog/compact"
	"edgelog/compact/erase"
	"edgelog/compact/merge"
	"edgelog/compact/upload"
	"edgelog/internal/repair"
	"edgelog/internal/storage"
	"edgelog/internal/storage/ingest"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/reader"
	"edgelog/internal/storage/rules"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segment"
	"edgelog/internal/vfs"
)

// Options are those of the parts.
type Options struct {
	FS     vfs.FS // of the folder and of the tiers
	Memory int64
	Now    func() time.Time
	Log    *slog.Logger

	Streams    map[string]rules.Stream
	Routes     []rules.Route
	Keywords   []string
	Restrict   func(q *scan.Query, condition string, now time.Time) error
	ReadFilter func(filter string) (scan.Query, error)

	Policy compact.Options
	Tiers  cold.Options // its budgets are filled in
	Cold   reader.Cold  // if set, it is read in place of any real tier, and nothing can be uploaded
	Fleet  *reader.Fleet
}

// Rules are the streams'.
func (o Options) Rules() rules.Options {
	return rules.Options{Streams: o.Streams, Routes: o.Routes, Keywords: o.Keywords, Restrict: o.Restrict}
}

// A DB is an open folder. Nothing runs in its background but sealing and healing.
type DB struct {
	*reader.Reader
	*ingest.Ingester
	*repair.Repairer
	Folder    *storage.Folder
	Tiers     *cold.Tiers
	Compactor *compact.Compactor
	Uploads   upload.Steps

	stopHealing func()
}

// Open opens a folder.
func Open(dir string, o Options) (*DB, error) {
	folder, err := storage.Open(dir, storage.Options{FS: o.FS, Memory: o.Memory, Now: o.Now, Log: o.Log, Rules: o.Rules(), ReadFilter: o.ReadFilter})
	if err != nil {
		return nil, err
	}
	db := &DB{Folder: folder, Uploads: upload.Steps{Folder: folder}}
	if o.Cold == nil {
		o.Tiers.FS, o.Tiers.Reserve, o.Tiers.CountTraffic = o.FS, folder.Disk.Reserve, folder.Manifest.CountTraffic
		o.Tiers.KeysDir = folder.Path(storage.KeysName)
		db.Tiers = cold.New(o.Tiers)
		o.Cold = db.Tiers
	}
	db.Reader = reader.New(folder, o.Cold, o.Fleet)
	db.Compactor = compact.New(folder, db.Reader, db.Tiers, o.Policy)
	db.Ingester, db.Repairer = ingest.New(folder, db.Compactor), repair.New(folder, db.Reader, o.Cold)

	ctx, cancel := context.WithCancel(context.Background())
	var healing sync.WaitGroup
	healing.Go(func() { db.Repairer.Run(ctx) })
	db.stopHealing = func() {
		cancel()
		healing.Wait()
	}
	return db, nil
}

// Close releases the folder.
func (db *DB) Close() error {
	db.stopHealing()
	db.Compactor.Close()
	return db.Folder.Close()
}

// Version is the manifest's current one.
func (db *DB) Version() *manifest.Version { return db.Folder.Manifest.Current() }

// Segments lists them by stream, then by oldest time.
func (db *DB) Segments() []*manifest.Segment { return db.Version().Sorted() }

// Seal turns all the records so far into segments.
func (db *DB) Seal(ctx context.Context) error { return db.Folder.Commits.Seal(ctx) }

// Positions returns those whose names start with prefix.
func (db *DB) Positions(prefix string) map[string][]byte { return db.Folder.Commits.Positions(prefix) }

// Merge merges local segments.
func (db *DB) Merge(ctx context.Context, ids []segment.ID, cut time.Time) error {
	return merge.Segments(ctx, db.Folder, ids, cut)
}

// Discard discards segments.
func (db *DB) Discard(ctx context.Context, ids ...segment.ID) error {
	_, err := db.Folder.Manifest.Discard(ctx, manifest.Erased, func(v *manifest.Version) []*manifest.Segment {
		return slices.DeleteFunc(v.Sorted(), func(seg *manifest.Segment) bool { return !slices.Contains(ids, seg.ID) })
	})
	return err
}

// Erase stores a tombstone.
func (db *DB) Erase(ctx context.Context, filter string) error {
	return erase.Begin(ctx, db.Folder, filter)
}

// FinishErasing rewrites the segments that hold deleted records.
func (db *DB) FinishErasing(ctx context.Context, replaced func(*manifest.Segment) error) error {
	return erase.Finish(ctx, db.Folder, db.Reader, replaced)
}
