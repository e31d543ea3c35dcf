// Package erase deletes the records that match a filter, in two steps. Begin stores a tombstone, and from
// then on no query sees them. Finish rewrites the segments that hold them, and then drops the tombstone.
package erase

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"edgelog/compact/merge"
	"edgelog/internal/storage"
	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/reader"
	"edgelog/internal/storage/segment"
	"edgelog/internal/text/remedy"
)

var errBorrowed = fmt.Errorf("some objects were restored but not taken over: %s lets this gateway change them", remedy.ATakeOver)

// Begin takes the records that match a filter out of every answer, durably and with no network.
// Records that arrive later are not affected.
func Begin(ctx context.Context, folder *storage.Folder, filter string) error {
	q, err := folder.Manifest.Current().ReadFilter(filter)
	if err != nil {
		return err
	}
	if folder.Manifest.Current().NeedsListing {
		return fmt.Errorf("%w: nothing can be deleted until it has been listed, since the catalog was rebuilt", fault.ErrUnreachable)
	}
	if err := folder.Commits.Seal(ctx); err != nil {
		return err
	}
	folder.Commits.ForgetRetries(ctx)
	return folder.Manifest.Apply(ctx, func(e *manifest.Edit) error {
		t := &manifest.Tombstone{Filter: filter}
		for seg := range e.Base.Matching(&q) {
			t.Segments, t.Head = append(t.Segments, seg.ID), max(t.Head, seg.Head)
		}
		if len(t.Segments) > 0 {
			slices.Sort(t.Segments)
			e.Tombstones = append(e.Tombstones, t)
		}
		return nil
	})
}

// A pass is one call of Finish.
type pass struct {
	folder   *storage.Folder
	reader   *reader.Reader
	deleted  manifest.TombstoneFilters
	replaced func(old *manifest.Segment) error

	clean   map[segment.ID][]string // segments that have nothing to erase, with the filters that were tried
	whole   map[segment.ID]bool     // segments that have nothing else
	failure error
}

// Finish rewrites or discards the segments that hold deleted records, local ones first, and does all
// that it can reach. What is left of a cold segment is a local one, and its object becomes a pending
// deletion. After each such, Finish calls replaced, which can upload it so that the disk need not hold them all.
// Calls must not overlap.
func Finish(ctx context.Context, folder *storage.Folder, records *reader.Reader, replaced func(old *manifest.Segment) error) error {
	deleted, err := folder.Manifest.Current().TombstoneFilters()
	if err != nil || len(deleted) == 0 {
		return err
	}
	p := pass{folder: folder, reader: records, deleted: deleted, replaced: replaced, clean: map[segment.ID][]string{}, whole: map[segment.ID]bool{}}
	for _, localOnly := range []bool{true, false} {
		for seg := range folder.Manifest.Current().Within(func(*manifest.Chunk) bool { return !localOnly }) {
			isDone := p.clean[seg.ID] != nil || p.whole[seg.ID] || deleted.For(seg.ID) == nil
			if !isDone && (seg.IsLocal() || !localOnly) && ctx.Err() == nil {
				err := p.erase(ctx, seg)
				p.failure = cmp.Or(p.failure, err)
			}
		}
		if err := p.discardWhole(ctx); err != nil {
			return err
		}
		if err := p.trimTombstones(ctx); err != nil {
			return err
		}
	}
	return cmp.Or(context.Cause(ctx), p.failure)
}

func (p *pass) erase(ctx context.Context, seg *manifest.Segment) error {
	matching, err := p.count(ctx, seg)
	switch {
	case err != nil:
		return err
	case matching == 0:
		for t := range p.deleted {
			if t.AppliesTo(seg.ID) {
				p.clean[seg.ID] = append(p.clean[seg.ID], t.Filter)
			}
		}
		return nil
	case seg.Object != nil && seg.Object.Borrowed:
		return errBorrowed
	case p.folder.Manifest.Current().MayHaveObject(seg):
		return fmt.Errorf("%w: it has not been listed since the catalog was rebuilt", fault.ErrUnreachable)
	case matching == seg.Records:
		p.whole[seg.ID] = true
		return nil
	}
	err = p.rewrite(ctx, seg)
	if errors.Is(err, errChanged) {
		if current, err := p.folder.Manifest.Current().Find(seg.ID); err == nil {
			return p.erase(ctx, current)
		}
		return nil
	}
	if err != nil || seg.Object == nil {
		return err
	}
	return p.replaced(seg)
}

// count gives the most records that any one tombstone deletes from a segment.
func (p *pass) count(ctx context.Context, seg *manifest.Segment) (most int64, err error) {
	for _, q := range p.deleted.For(seg.ID) {
		if len(q.Devices) == 0 && q.TakesWhole(new(seg.Source())) {
			return seg.Records, nil
		}
		matching, err := p.reader.CountInSegment(ctx, seg.ID, *q)
		if err != nil {
			return 0, err
		}
		most = max(most, matching)
	}
	return most, nil
}

var errChanged = errors.New("the segment has changed since the pass listed it")

// rewrite downloads first, so that no other edit of the manifest waits for the uplink.
func (p *pass) rewrite(ctx context.Context, seg *manifest.Segment) error {
	var source *segment.Reader
	if seg.IsLocal() && (!seg.IsUploaded() || p.folder.Files.Damage(seg.ID) == nil) {
		file, err := p.folder.OpenLocal(seg.ID)
		if errors.Is(err, manifest.ErrNoSegment) { // it has been merged, or has moved to the cold tier
			return errChanged
		} else if err != nil {
			return err
		}
		defer file.Close()
		if file.Salvaged() {
			return fmt.Errorf("segment %s is damaged: %s", seg.ID, remedy.Repair)
		}
		source = file.Reader
	} else {
		object, err := p.reader.OpenObject(ctx, *seg.Object)
		if err != nil {
			return err
		}
		defer object.Close()
		if err := object.FetchAll(); err != nil {
			return err
		}
		source, object.Arrived = object.Reader, seg.Arrived // the object's may be by another folder's clock
	}
	err := p.folder.Manifest.Rewrite(ctx, []segment.ID{seg.ID}, func(v *manifest.Version, current []*manifest.Segment) (out manifest.Rewritten, err error) {
		out.Files, err = merge.Write(ctx, p.folder, v, []merge.Input{{Segment: current[0], Reader: source}}, time.Time{})
		return out, err
	})
	if errors.Is(err, manifest.ErrNoSegment) { // a merge has done it
		return nil
	}
	return err
}

func (p *pass) discardWhole(ctx context.Context) error {
	_, err := p.folder.Manifest.Discard(ctx, manifest.Erased, func(v *manifest.Version) (whole []*manifest.Segment) {
		for seg := range v.All() {
			if p.whole[seg.ID] {
				whole = append(whole, seg)
			}
		}
		return whole
	})
	return err
}

// trimTombstones takes the segments that are done out of each tombstone. One that has none left goes, unless
// a log could still bring its records back.
func (p *pass) trimTombstones(ctx context.Context) error {
	return p.folder.Manifest.Apply(ctx, func(e *manifest.Edit) error {
		if e.NeedsListing {
			return nil
		}
		isLive := map[segment.ID]bool{}
		for seg := range e.Base.All() {
			isLive[seg.ID] = true
		}
		e.Tombstones = nil
		for _, t := range e.Base.Tombstones {
			log, err := p.folder.Commits.LogUpTo(t.Head)
			if err != nil {
				return err
			} else if log != "" {
				p.failure = cmp.Or(p.failure, fmt.Errorf("%s could not be removed", log))
			}
			if rest := p.restOf(t, isLive); len(rest.Segments) > 0 || log != "" {
				e.Tombstones = append(e.Tombstones, rest)
			} else {
				deleteNotices(e, t)
			}
		}
		return nil
	})
}

// restOf leaves out the segments that are done. If there are none, it returns t itself.
func (p *pass) restOf(t *manifest.Tombstone, isLive map[segment.ID]bool) *manifest.Tombstone {
	rest := *t
	rest.Segments = slices.DeleteFunc(slices.Clone(t.Segments), func(id segment.ID) bool {
		return !isLive[id] || slices.Contains(p.clean[id], t.Filter)
	})
	if len(rest.Segments) == len(t.Segments) {
		return t
	}
	return &rest
}
