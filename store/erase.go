package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segment"
	"edgelog/internal/storage/wal"
)

var errBorrowed = errors.New("some objects were restored but not taken over: 'edgelog restore --take-over' lets this gateway change them")

// An erasing is one call of FinishErasing.
type erasing struct {
	*Store
	ctx      context.Context
	veil     veil
	clean    map[segment.ID][]string // had nothing to erase, for these filters
	whole    []segment.ID            // had nothing else
	failure  error
	replaced func(old Segment) error
}

// FinishErasing rewrites or discards the segments that hold deleted records, local ones first, and
// does all that it can reach. What is left of a cold segment is a local one, and its object is doomed;
// replaced is called after each such, so that the disk need not hold them all. Calls must not overlap.
func (s *Store) FinishErasing(ctx context.Context, replaced func(old Segment) error) error {
	ctx, done := s.during(ctx)
	defer done()
	v, err := s.newVeil(s.currentErasures())
	if err != nil || v == nil {
		return err
	}
	e := erasing{Store: s, ctx: ctx, veil: v, clean: map[segment.ID][]string{}, replaced: replaced}
	for _, localOnly := range []bool{true, false} {
		for _, seg := range s.currentSegments() {
			if (seg.isLocal() || !localOnly) && e.clean[seg.ID] == nil && !slices.Contains(e.whole, seg.ID) && v.over(seg.ID) != nil && ctx.Err() == nil {
				err := e.erase(seg)
				e.failure = cmp.Or(e.failure, err)
			}
		}
		if err := e.settle(); err != nil {
			return err
		}
	}
	return cmp.Or(context.Cause(ctx), e.failure)
}

func (e *erasing) erase(seg *stored) error {
	matching, err := e.count(seg)
	switch {
	case err != nil:
		return err
	case matching == 0:
		for each := range e.veil {
			if each.appliesTo(seg.ID) {
				e.clean[seg.ID] = append(e.clean[seg.ID], each.Filter)
			}
		}
		return nil
	case seg.Object != nil && seg.Object.Borrowed:
		return errBorrowed
	case e.MayHaveObject(seg.Segment):
		return fmt.Errorf("%w: it has not been listed since the catalog was rebuilt", ErrUnreachable)
	case matching == seg.Records:
		e.whole = append(e.whole, seg.ID)
		return nil
	}
	if err := e.rewrite(seg); err != nil || seg.Object == nil {
		return err
	}
	return e.replaced(seg.Segment)
}

// count gives the most records that any one erasure matches in a segment.
func (e *erasing) count(seg *stored) (most int64, err error) {
	snap := e.snapshot(func(live *stored) bool { return live.ID == seg.ID })
	defer snap.release()
	snap.streams, snap.erasures = nil, nil
	for _, q := range e.veil.over(seg.ID) {
		if len(q.Devices) == 0 && q.TakesWhole(new(seg.source())) {
			return seg.Records, nil
		}
		var matching atomic.Int64
		counting := *q
		counting.Form, counting.ColdLimit = scan.Meta, 0
		result, err := e.runOn(e.ctx, snap, counting, func(ctx context.Context, sources []scan.Source) (Result, error) {
			return e.engine.Each(ctx, sources, counting, scan.Counting(&matching))
		})
		if err == nil && len(result.Incomplete) > 0 {
			err = errors.New(result.Incomplete[0].String())
		}
		if most = max(most, matching.Load()); err != nil {
			return 0, err
		}
	}
	return most, nil
}

// rewrite downloads first, so that no merge or seal waits for the uplink.
func (e *erasing) rewrite(seg *stored) error {
	var reader *segment.Reader
	if seg.isLocal() && (!seg.isUploaded() || e.files.damage(seg.ID) == nil) {
		local, err := e.files.open(seg)
		if err != nil {
			return err
		}
		defer local.Close()
		if reader = local.Reader; local.Salvaged() {
			return fmt.Errorf("segment %s is damaged: run 'edgelog check --repair'", seg.ID)
		}
	} else {
		remote, err := e.openObject(e.ctx, *seg.Object)
		if err != nil {
			return err
		}
		defer remote.Close()
		if err := remote.fetchAll(); err != nil {
			return err
		}
		reader, remote.Arrived = remote.Reader, seg.Arrived // the object's may be by another folder's clock
	}
	e.merging.Lock()
	defer e.merging.Unlock()
	if e.isGone(seg.ID) {
		return nil // a merge has done it
	}
	return e.merge(e.ctx, []*segment.Reader{reader}, max(seg.FileBytes, seg.Bytes), time.Time{})
}

// settle discards the whole segments, and forgets the erasures, or their parts, that are done.
func (e *erasing) settle() error {
	e.merging.Lock()
	defer e.merging.Unlock()
	if e.whole = slices.DeleteFunc(e.whole, e.isGone); len(e.whole) > 0 {
		if err := e.discard(change{removed: e.whole}); err != nil {
			return err
		}
	}
	logs, err := wal.List(e.path(logsName))
	if err != nil || e.Unlisted() {
		return err
	}
	var left []*erasure
	for _, old := range e.currentErasures() {
		rest, isLogged := e.restOf(old), len(logs) > 0 && logs[0] <= old.Head
		if isLogged {
			e.failure = cmp.Or(e.failure, fmt.Errorf("%s could not be removed", wal.Path(e.path(logsName), logs[0])))
		}
		if isLogged || len(rest.Segments) > 0 {
			left = append(left, rest)
		} else if err := e.doomNotices(rest.Notices); err != nil {
			return err
		}
	}
	if slices.Equal(left, e.currentErasures()) {
		return nil
	}
	return e.saveErasures(left)
}

// restOf leaves out the segments that are done. If there are none, it returns old itself.
func (e *erasing) restOf(old *erasure) *erasure {
	rest := *old
	rest.Segments = slices.DeleteFunc(slices.Clone(old.Segments), func(id segment.ID) bool {
		return slices.Contains(e.clean[id], old.Filter) || e.isGone(id)
	})
	if len(rest.Segments) == len(old.Segments) {
		return old
	}
	return &rest
}

func (e *erasing) isGone(id segment.ID) bool {
	_, err := e.find(id)
	return err != nil
}
