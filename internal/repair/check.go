// Package repair finds damage in a folder and its objects, and mends what can be mended.
package repair

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"golang.org/x/sync/semaphore"

	"edgelog/internal/storage"
	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/head"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/reader"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segment"
)

// A Repairer is safe for concurrent use.
type Repairer struct {
	folder  *storage.Folder
	objects *reader.Reader
	cold    reader.Cold

	// turn is held while segments are healed or repaired. Nothing else waits for it.
	turn     *semaphore.Weighted
	hopeless []segment.ID // their objects are damaged too, and not worth another download
}

// New starts nothing: see Run.
func New(folder *storage.Folder, objects *reader.Reader, cold reader.Cold) *Repairer {
	return &Repairer{folder: folder, objects: objects, cold: cold, turn: semaphore.NewWeighted(1)}
}

// A Result counts what was verified.
type Result struct {
	Segments int      `json:"segments"`
	Blocks   int      `json:"blocks"`
	Records  int64    `json:"records"`
	Problems []string `json:"problems"` // each names the devices and times lost

	// Repair fills these, and leaves in Problems only what it could not mend.
	Repaired []string `json:"repaired,omitempty"`
	Lost     []string `json:"lost,omitempty"`
}

// findings are the result of one check, and where the damage is.
type findings struct {
	Result
	badHead              bool
	badLogs              []string
	badFiles, badObjects map[segment.ID]bool
}

// report lists a failure, if there is one, and says whether it is damage.
func (f *findings) report(where string, err error) (damaged bool) {
	if err != nil {
		f.Problems = append(f.Problems, fmt.Sprintf("%s: %v", where, err))
	}
	return fault.IsLoss(err)
}

func (f *findings) count(seg *segment.Reader) {
	f.Segments, f.Blocks, f.Records = f.Segments+1, f.Blocks+len(seg.Blocks), f.Records+seg.Records
}

// Check verifies the logs and the catalog, and decodes every local record. With coldData it downloads
// and decodes every object too.
func (r *Repairer) Check(ctx context.Context, coldData bool) (Result, error) {
	return r.check(ctx, coldData).Result, context.Cause(ctx)
}

func (r *Repairer) check(ctx context.Context, coldData bool) *findings {
	f := &findings{Result: Result{Problems: scan.Explain(r.folder.Gaps())}, badFiles: map[segment.ID]bool{}, badObjects: map[segment.ID]bool{}}
	snap := r.folder.Snapshot()
	defer snap.Release()
	if err := r.folder.Manifest.CheckCatalog(); err != nil {
		f.Problems = append(f.Problems, err.Error())
	}
	r.checkHeads(ctx, f, snap.Heads)
	for seg := range snap.Version.Within(func(*manifest.Chunk) bool { return coldData }) {
		if seg.IsLocal() && ctx.Err() == nil {
			f.badFiles[seg.ID] = r.checkFile(ctx, f, seg)
		}
		if !coldData || !seg.IsUploaded() || ctx.Err() != nil {
			continue
		}
		before := len(f.Problems)
		f.badObjects[seg.ID] = r.checkObject(ctx, f, seg)
		if f.badObjects[seg.ID] && !r.folder.Manifest.Current().Has(seg.ID) { // it has expired or been erased meanwhile
			f.Problems = f.Problems[:before]
		}
	}
	return f
}

func (r *Repairer) checkHeads(ctx context.Context, f *findings, heads head.Snapshot) {
	for _, serial := range heads.Serials {
		if path, err := r.folder.Commits.CheckLog(serial); f.report(path, err) {
			f.badLogs = append(f.badLogs, path)
		}
	}
	for _, part := range heads.Parts {
		f.Blocks, f.Records = f.Blocks+len(part.Blocks), f.Records+part.Records
		for i := 0; i < len(part.Blocks) && ctx.Err() == nil; i++ {
			if err := segment.CheckBlock(part.Blocks[i]); err != nil {
				entry := &part.Index[i]
				f.report(fmt.Sprintf("%s not yet sealed, %s", segment.Records(entry.Rows), segment.Span(entry.Oldest, entry.Newest)), err)
				f.badHead = true
			}
		}
	}
}

func (r *Repairer) checkFile(ctx context.Context, f *findings, seg *manifest.Segment) (damaged bool) {
	files := r.folder.Files
	files.Evict(seg.ID) // so that the index is read again
	file, err := files.Open(seg.File())
	if err != nil {
		return f.report(seg.Describe(), err)
	}
	defer file.Close()
	f.count(file.Reader)
	path, before := files.Path(seg.ID), len(f.Problems)
	file.Check(ctx, func(err error) {
		file.Failed(0, err)
		damaged = f.report(path, err) || damaged
	})
	if file.Salvaged() {
		return f.report(path, pack.Damaged("its index, which holds no records"))
	}
	if err := segment.CheckTree(file.Path()); err != nil && !errors.Is(err, fs.ErrNotExist) { // or just merged
		damaged = f.report(path, fmt.Errorf("its bbolt pages, which hold no records: %w", err)) || damaged
	}
	if len(f.Problems) == before && ctx.Err() == nil {
		files.ClearDamage(seg.ID)
	}
	return damaged
}

func (r *Repairer) checkObject(ctx context.Context, f *findings, seg *manifest.Segment) (damaged bool) {
	object, err := r.objects.OpenObject(ctx, *seg.Object)
	if err != nil {
		return f.report(seg.Describe(), err)
	}
	defer object.Close()
	if err := object.Refetch(); err != nil {
		return f.report(seg.Describe(), err)
	}
	if !seg.IsLocal() {
		f.count(object.Reader)
	}
	object.Check(ctx, func(err error) { damaged = f.report("object "+seg.Object.Name, err) || damaged })
	return damaged
}
