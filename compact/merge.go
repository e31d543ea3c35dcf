package compact

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"edgelog/compact/expire"
	"edgelog/compact/merge"
	"edgelog/internal/storage/quota"
)

// A merger plans and does one merge at a time, so that no two plans count on the same segment.
type merger struct {
	*shared
	busy    *semaphore.Weighted
	leaving atomic.Pointer[run] // what the running flush will upload; merges keep off
}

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
func (c *Compactor) Compact(ctx context.Context) (CompactResult, error) { return c.merger.compact(ctx) }

func (m *merger) compact(ctx context.Context) (result CompactResult, err error) {
	if m.busy.Acquire(ctx, 1) != nil {
		return result, context.Cause(ctx)
	}
	defer m.busy.Release(1)
	result.SealedRecords = m.folder.Unsealed().Records()
	if err := m.folder.Commits.Seal(ctx); err != nil {
		return CompactResult{}, err
	}
	if _, err := expire.Due(ctx, m.folder); err != nil {
		return CompactResult{}, err
	}
	before := m.local()
	result.Merges, err = m.mergeAll(ctx, before.head(), func(segments run) mergePlan { return m.nextMerge(thorough, segments) })
	after := m.local()
	result.SegmentsBefore, result.BytesBefore = len(before), before.fileBytes()
	result.SegmentsAfter, result.BytesAfter = len(after), after.fileBytes()
	return result, err
}

// joinSmall merges the segments whose files are largely overhead, which makes room and loses nothing.
func (m *merger) joinSmall(ctx context.Context) error {
	pick := func(segments run) mergePlan {
		// One that is too wide would be split, which takes more room.
		return m.nextMerge(thorough, segments.where(func(seg entry) bool { return seg.Bytes <= 2*quota.SegmentOverhead && !tooWide(seg) }))
	}
	if pick(m.candidates()).inputs == nil {
		return nil
	}
	if m.busy.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer m.busy.Release(1)
	_, err := m.mergeAll(ctx, m.local().head(), pick)
	return err
}

// nextWithRoom measures the disk only if there is something to merge.
func (m *merger) nextWithRoom(p policy, segments run) mergePlan {
	if p.next(segments).inputs == nil {
		return mergePlan{}
	}
	p.room = max(1, m.folder.Disk.Measure().MergeInputs)
	return p.next(segments)
}

// nextMerge looks at each stream with its own hot window.
func (m *merger) nextMerge(pace pace, segments run) mergePlan {
	for _, stream := range segments.byStream() {
		p := policy{pace: pace, horizon: m.options.Load().horizon(stream[0].Stream)}
		if next := m.nextWithRoom(p, stream); next.inputs != nil {
			return next
		}
	}
	return mergePlan{}
}

// mergeAll does the merges that pick finds among the segments of heads up to lastHead.
func (m *merger) mergeAll(ctx context.Context, lastHead uint32, pick func(run) mergePlan) (merges int, err error) {
	for {
		next := pick(m.candidates().where(func(seg entry) bool { return seg.Head <= lastHead }))
		if next.inputs == nil {
			return merges, nil
		}
		if err := m.merge(ctx, next); err != nil {
			return merges, err
		}
		merges++
	}
}

// candidates are the segments that a merge may take.
func (m *merger) candidates() run {
	leaving := m.leaving.Load()
	return m.local().where(func(seg entry) bool {
		return mergeable(seg) && (leaving == nil || !leaving.has(seg.ID)) && !m.version().MayHaveObject(seg.Segment)
	})
}

// merge passes over a failure that took an input out of the running, such as damage. The store
// reports that, and the next plan does without it.
func (m *merger) merge(ctx context.Context, plan mergePlan) error {
	err := merge.Segments(ctx, m.folder, plan.inputs.ids(), plan.cut)
	if err == nil || stopped(ctx, err) {
		return err
	}
	left := m.candidates().where(func(seg entry) bool { return plan.inputs.has(seg.ID) })
	if len(left) == len(plan.inputs) {
		return err
	}
	m.folder.Log.Warn("left a segment out of a merge", "error", err)
	return nil
}

// release lets merges have the segments that prepare reserved.
func (m *merger) release() { m.leaving.Store(nil) }
