// Package reader answers queries from every tier. It takes a snapshot of the folder, makes a source of
// each head and segment, and gives those to the scan engine. It holds no lock while a query runs.
package reader

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"

	"edgelog/internal/storage"
	"edgelog/internal/storage/head"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segment"
	"edgelog/store/record"
)

// A Reader is safe for concurrent use.
type Reader struct {
	folder *storage.Folder
	cold   Cold
	fleet  *Fleet
}

// New makes a reader of a folder. Without cold, answers that need cold data are incomplete.
// With a fleet, it answers from those objects, and the folder should be empty.
func New(folder *storage.Folder, cold Cold, fleet *Fleet) *Reader {
	return &Reader{folder: folder, cold: cold, fleet: fleet}
}

// Query calls emit for each record that matches, in order. The Record is reused, but its strings may be kept.
//
// Data that cannot be read is no error: the rest is returned, and the Result says what is missing.
func (r *Reader) Query(ctx context.Context, q scan.Query, emit func(*record.Record) error) (scan.Result, error) {
	return r.run(ctx, q, func(ctx context.Context, sources []scan.Source) (scan.Result, error) {
		return r.folder.Scans.Select(ctx, sources, q, emit)
	})
}

// Scan is Query for aggregates: it shows visitors the matching rows of each block, in columns and in
// no order. See scan.Engine.Each.
func (r *Reader) Scan(ctx context.Context, q scan.Query, newVisitor func() scan.Visitor) (scan.Result, error) {
	return r.run(ctx, q, func(ctx context.Context, sources []scan.Source) (scan.Result, error) {
		return r.folder.Scans.Each(ctx, sources, q, newVisitor)
	})
}

// A scanner runs one query on its sources.
type scanner func(context.Context, []scan.Source) (scan.Result, error)

func (r *Reader) run(ctx context.Context, q scan.Query, query scanner) (scan.Result, error) {
	ctx, leave := r.folder.Scans.Admit(ctx, &q)
	defer leave()
	gaps := r.folder.Gaps()
	snap := r.folder.Snapshot()
	defer snap.Release()
	isLater := func(seg *manifest.Segment) bool { return seg.Head > q.AfterHead }
	result, err := r.runOn(ctx, Selection{snap.Version, snap.Heads.Parts, isLater, q.AfterHead}, q, query)
	result.Incomplete = slices.Concat(result.Incomplete, gaps)
	return result, err
}

// A Selection is the part of a snapshot that a query is to read.
type Selection struct {
	Version *manifest.Version
	Parts   []head.Part
	Wants   func(*manifest.Segment) bool // nil for no segments

	// FirstHead says that no segment of only earlier heads is wanted, which saves going through years of them.
	FirstHead uint32
}

// QueryIn is Query on a part of a snapshot that the caller holds.
func (r *Reader) QueryIn(ctx context.Context, from Selection, q scan.Query, emit func(*record.Record) error) (scan.Result, error) {
	return r.runOn(ctx, from, q, func(ctx context.Context, sources []scan.Source) (scan.Result, error) {
		return r.folder.Scans.Select(ctx, sources, q, emit)
	})
}

// ScanIn is Scan on a part of a snapshot that the caller holds.
func (r *Reader) ScanIn(ctx context.Context, from Selection, q scan.Query, newVisitor func() scan.Visitor) (scan.Result, error) {
	return r.runOn(ctx, from, q, func(ctx context.Context, sources []scan.Source) (scan.Result, error) {
		return r.folder.Scans.Each(ctx, sources, q, newVisitor)
	})
}

func (r *Reader) runOn(ctx context.Context, from Selection, q scan.Query, query scanner) (scan.Result, error) {
	deleted, err := from.Version.TombstoneFilters()
	if err != nil {
		return scan.Result{}, err
	}
	session := &coldSession{cold: r.cold, limit: q.ColdLimit}
	sources := r.fleet.sources(session, q.Object)
	for i := range from.Parts {
		sources = append(sources, from.Parts[i].Source())
	}
	if from.Wants != nil {
		sources = r.appendSegments(sources, from, &q, deleted, session)
	}
	result, err := query(ctx, sources)
	result.Stats.Downloaded, result.Stats.ReachedColdLimit = session.downloaded, session.spent
	return result, cmp.Or(err, context.Cause(ctx))
}

// appendSegments adds a source for each selected segment that may match. Those that are only cold come in groups.
func (r *Reader) appendSegments(sources []scan.Source, from Selection, q *scan.Query, deleted manifest.TombstoneFilters, session *coldSession) []scan.Source {
	matcher := from.Version.Matcher(q)
	add := func(sources []scan.Source, seg *manifest.Segment, opener scan.Opener) []scan.Source {
		source := seg.Source()
		source.Hidden, source.Opener = deleted.For(seg.ID), opener
		return append(sources, source)
	}
	for _, chunk := range from.Version.Chunks() {
		if chunk.Head < from.FirstHead || !matcher.MayMatchChunk(chunk) {
			continue
		}
		group := chunk.Source()
		group.Members = func() (members []scan.Source) {
			for number, seg := range chunk.Segments() {
				if from.Wants(seg) && matcher.MayMatch(seg) {
					members = add(members, seg, &chunkOpener{chunk: chunk, number: number, session: session})
				}
			}
			return members
		}
		sources = append(sources, group)
	}
	for _, seg := range from.Version.Local() {
		if from.Wants(seg) && matcher.MayMatch(seg) {
			sources = add(sources, seg, &segmentOpener{Segment: seg, files: r.folder.Files, session: session})
		}
	}
	return sources
}

// CountInSegment counts the records of one segment that match, deleted ones too. It fails unless it can read them all.
func (r *Reader) CountInSegment(ctx context.Context, id segment.ID, q scan.Query) (int64, error) {
	v := r.folder.Manifest.Acquire()
	defer r.folder.Manifest.Release(v)
	seg, err := v.Find(id)
	if err != nil {
		return 0, nil //nolint:nilerr // a segment that has left has no records
	}
	if !v.Matcher(&q).MayMatch(seg) {
		return 0, nil
	}
	source := seg.Source()
	source.Opener = &segmentOpener{Segment: seg, files: r.folder.Files, session: &coldSession{cold: r.cold}}
	q.Form = scan.Meta
	var matching atomic.Int64
	result, err := r.folder.Scans.Each(ctx, []scan.Source{source}, q, scan.Counting(&matching))
	if err = cmp.Or(err, context.Cause(ctx)); err == nil && len(result.Incomplete) > 0 {
		err = errors.New(result.Incomplete[0].String())
	}
	return matching.Load(), err
}

// Warm brings into the cache, newest first, the cold blocks that a query could read. Here ColdLimit
// also counts what the cache has already, so that the newest blocks are not pushed out by older ones.
func (r *Reader) Warm(ctx context.Context, q scan.Query) (scan.Result, error) {
	coldOnly := Selection{Version: r.folder.Manifest.Current(), Wants: func(seg *manifest.Segment) bool { return !seg.IsLocal() }}
	session := &coldSession{cold: r.cold, room: cmp.Or(q.ColdLimit, math.MaxInt64)}
	q.Forward = false
	result, err := r.folder.Scans.Fetch(ctx, r.appendSegments(nil, coldOnly, &q, nil, session), q)
	result.Stats.Downloaded, result.Stats.Bytes = session.downloaded, session.wanted
	return result, err
}

// OpenObject is for work other than a query, whose downloads have no limit. Close the result.
func (r *Reader) OpenObject(ctx context.Context, object manifest.Object) (*Object, error) {
	return (&coldSession{cold: r.cold}).open(ctx, object)
}

// Describe reads an object's index.
func (r *Reader) Describe(ctx context.Context, object manifest.Object) (segment.Info, error) {
	opened, err := r.OpenObject(ctx, object)
	if err != nil {
		return segment.Info{}, err
	}
	defer opened.Close()
	return opened.Info, nil
}

// Fleet returns the one that the reader answers from, or nil.
func (r *Reader) Fleet() *Fleet { return r.fleet }
