package compact

import (
	"context"

	"edgelog/store"
)

// A CompactResult counts the local segments and the bytes of their files, once the head is sealed.
type CompactResult struct {
	SealedRecords  int64 `json:"sealed_records"`
	Merges         int   `json:"merges"`
	SegmentsBefore int   `json:"segments_before"`
	SegmentsAfter  int   `json:"segments_after"`
	BytesBefore    int64 `json:"bytes_before"`
	BytesAfter     int64 `json:"bytes_after"`
}

// Compact seals the head, drops what has expired, and merges all that is worth merging. Records that arrive meanwhile are
// left for later, so it ends under any load.
func (c *Compactor) Compact(ctx context.Context) (result CompactResult, err error) {
	if err := c.merging.Acquire(ctx, 1); err != nil {
		return result, err
	}
	defer c.merging.Release(1)
	result.SealedRecords, _, _ = c.store.Unsealed()
	if err := c.store.Seal(ctx); err != nil {
		return CompactResult{}, err
	}
	if _, err := c.store.Expire(ctx); err != nil {
		return CompactResult{}, err
	}
	before := c.local()
	result.Merges, err = c.mergeAll(ctx, before.head(), func(segments run) merge { return c.nextMerge(thorough, segments) })
	after := c.local()
	result.SegmentsBefore, result.BytesBefore = len(before), before.fileBytes()
	result.SegmentsAfter, result.BytesAfter = len(after), after.fileBytes()
	return result, err
}

// nextWithRoom measures the disk only if there is something to merge.
func (c *Compactor) nextWithRoom(p policy, segments run) merge {
	if p.next(segments).inputs == nil {
		return merge{}
	}
	p.room = max(1, c.store.Space().MergeInputs)
	return p.next(segments)
}

// nextMerge looks at each stream with its own hot window.
func (c *Compactor) nextMerge(pace pace, segments run) merge {
	for _, stream := range segments.byStream() {
		p := policy{pace: pace, horizon: c.options.Load().horizon(stream[0].Stream)}
		if next := c.nextWithRoom(p, stream); next.inputs != nil {
			return next
		}
	}
	return merge{}
}

// mergeAll does the merges that pick finds among the segments of heads up to lastHead.
// The caller holds c.merging.
func (c *Compactor) mergeAll(ctx context.Context, lastHead uint32, pick func(run) merge) (merges int, err error) {
	for {
		next := pick(c.candidates().where(func(seg store.Segment) bool { return seg.Head <= lastHead }))
		if next.inputs == nil {
			return merges, nil
		}
		if err := c.merge(ctx, next); err != nil {
			return merges, err
		}
		merges++
	}
}

// candidates are the segments that a merge may take.
func (c *Compactor) candidates() run {
	leaving := c.leaving.Load()
	return c.local().where(func(seg store.Segment) bool {
		return mergeable(seg) && (leaving == nil || !leaving.has(seg.ID)) && !c.store.MayHaveObject(seg)
	})
}

// merge passes over a failure that took an input out of the running, such as damage. The store
// reports that, and the next plan does without it.
func (c *Compactor) merge(ctx context.Context, m merge) error {
	err := c.store.Merge(ctx, m.inputs.ids(), m.cut)
	if err == nil || stopped(ctx, err) {
		return err
	}
	left := c.candidates().where(func(seg store.Segment) bool { return m.inputs.has(seg.ID) })
	if len(left) == len(m.inputs) {
		return err
	}
	c.options.Load().Log.Warn("left a segment out of a merge", "error", err)
	return nil
}
