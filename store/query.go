package store

import (
	"cmp"
	"context"
	"slices"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segment"
)

// Query calls emit for each record that matches, in order, from every tier. The Record is reused,
// but its strings may be kept. No lock is held during emit.
//
// Data that cannot be read is no error: the rest is returned, and the Result says what is missing.
func (s *Store) Query(ctx context.Context, q Query, emit func(*Record) error) (Result, error) {
	return s.run(ctx, q, func(ctx context.Context, sources []scan.Source) (Result, error) {
		return s.engine.Select(ctx, sources, q, emit)
	})
}

// Scan is Query for aggregates: it shows visitors the matching rows of each block, in columns and in
// no order. See scan.Engine.Each.
func (s *Store) Scan(ctx context.Context, q Query, newVisitor func() scan.Visitor) (Result, error) {
	return s.run(ctx, q, func(ctx context.Context, sources []scan.Source) (Result, error) {
		return s.engine.Each(ctx, sources, q, newVisitor)
	})
}

func inStream(stream string) func(*stored) bool {
	return func(seg *stored) bool { return stream == "" || seg.Stream == stream }
}

func (s *Store) run(ctx context.Context, q Query, query func(context.Context, []scan.Source) (Result, error)) (Result, error) {
	ctx, done := s.during(ctx)
	defer done()
	ctx, leave := s.engine.Admit(ctx, &q)
	defer leave()
	s.queries.Add(1)
	defer s.queries.Add(-1)
	gaps := s.gaps()
	snap := s.snapshot(func(seg *stored) bool { return inStream(q.Stream)(seg) && seg.Head > q.AfterHead })
	defer snap.release()
	result, err := s.runOn(ctx, snap, q, query)
	result.Incomplete = slices.Concat(result.Incomplete, gaps)
	return result, err
}

func (s *Store) runOn(ctx context.Context, snap *snapshot, q Query, query func(context.Context, []scan.Source) (Result, error)) (Result, error) {
	session := s.newColdSession(q.ColdLimit)
	v, err := s.newVeil(snap.erasures)
	if err != nil {
		return Result{}, err
	}
	sources := append(headSources(snap.streams), s.mountedSources(session, q.Object)...)
	openers := make([]segmentOpener, len(snap.segments))
	for i, seg := range snap.segments {
		openers[i] = segmentOpener{stored: seg, files: s.files, session: session}
		source := seg.source()
		source.Hidden, source.Opener = v.over(seg.ID), &openers[i]
		sources = append(sources, source)
	}
	result, err := query(ctx, sources)
	result.Stats.Downloaded, result.Stats.ReachedColdLimit = session.downloaded, session.spent
	return result, cmp.Or(err, context.Cause(ctx))
}

// gaps are what every answer may lack.
func (s *Store) gaps() (gaps []Gap) {
	for _, loss := range s.evidence.Losses() {
		gaps = append(gaps, Gap{Cause: scan.Damaged, Detail: loss})
	}
	if s.homesLost() {
		gaps = append(gaps, Gap{Cause: scan.Unlisted, Detail: errHomesLost.Error()})
	} else if s.Unlisted() {
		gaps = append(gaps, scan.Gapf(scan.Unlisted, "the catalog was rebuilt and the cold tier has not been listed since, so its records were not read"))
	}
	return gaps
}

func (r *hotReader) Entries() ([]segment.Entry, bool) { return r.Blocks, true }
func (r *hotReader) Prefetch([]int, bool) error       { return nil }

func (r *hotReader) Failed(_ int, err error) bool {
	_ = r.files.noteFailure(r.ID, err)
	return false
}

func headSources(streams []headStream) (sources []scan.Source) {
	for i := range streams {
		stream := &streams[i]
		sources = append(sources, scan.Source{Stream: stream.name, Records: stream.records, Oldest: stream.oldest, Newest: stream.newest, Opener: stream})
	}
	return sources
}

func (s *headStream) Open(context.Context) (scan.Blocks, error) { return s, nil }
func (s *headStream) Entries() ([]segment.Entry, bool)          { return s.entries, false }
func (s *headStream) Summary() *segment.Summary                 { return nil }
func (s *headStream) Prefetch([]int, bool) error                { return nil }
func (s *headStream) Block(number int) (*block.Block, error)    { return s.blocks[number], nil }
func (s *headStream) Failed(int, error) bool                    { return false }
func (s *headStream) Close()                                    {}
