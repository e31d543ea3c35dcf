package store

import (
	"cmp"
	"context"
	"math"

	"github.com/dustin/go-humanize"

	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segment"
)

// Warm brings into the cache, newest first, the cold blocks that a query could read. Here ColdLimit
// also counts what the cache has already, so that the newest blocks are not pushed out by older ones.
func (s *Store) Warm(ctx context.Context, q Query) (Result, error) {
	ctx, done := s.during(ctx)
	defer done()
	snap := s.snapshot(func(seg *stored) bool { return !seg.isLocal() })
	defer snap.release()
	session := s.newColdSession(0)
	session.room = cmp.Or(q.ColdLimit, math.MaxInt64)
	sources := make([]scan.Source, len(snap.segments))
	for i, seg := range snap.segments {
		sources[i] = seg.source()
		sources[i].Opener = &segmentOpener{stored: seg, files: s.files, session: session}
	}
	q.Forward = false
	result, err := s.engine.Fetch(ctx, sources, q)
	result.Stats.Downloaded, result.Stats.Bytes = session.downloaded, session.wanted
	return result, err
}

func (c *coldSession) want(extents []segment.Extent) error {
	if c.room == 0 {
		return nil
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	total := c.wanted
	for _, extent := range extents {
		total += extent.Length
	}
	if c.spent = total > c.room; c.spent {
		return c.noRoom()
	}
	c.wanted = total
	return nil
}

func (c *coldSession) noRoom() error {
	return scan.Errorf(scan.ColdLimited, "they would take what is kept at hand past %s; narrow the filters", humanize.IBytes(uint64(c.room)))
}
