package compact

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"edgelog/cold"
	"edgelog/internal/storage/segment"
	"edgelog/store"
)

// A flushPlan says what one flush moves of one stream.
type flushPlan struct {
	stream string
	Stream
	horizon  int64         // segments wholly before it move
	grace    int64         // how far before it a segment may reach without being split
	expiring time.Duration // segments that arrived before this stay where they are
	copies   bool          // the local files stay
	asked    bool          // by a user: the head is sealed first, and the schedule does not pause it
}

// splits reports whether the segment's older records are to be parted from its newer ones.
func (p flushPlan) splits(seg store.Segment) bool {
	return seg.Oldest < p.horizon-p.grace && seg.Newest >= p.horizon
}

// due picks from the local segments those wholly before the horizon, and those whose upload was interrupted.
func (p flushPlan) due(local run) run {
	return local.of(p.stream).where(func(seg store.Segment) bool {
		if verified(seg) {
			return seg.Newest < p.horizon && !p.copies
		}
		return !seg.Damaged && (seg.Newest < p.horizon && seg.Arrived >= p.expiring || seg.Object != nil)
	})
}

// drops reports whether the local file of a segment that is due goes.
func (p flushPlan) drops(seg store.Segment) bool {
	return !p.copies && (seg.Newest < p.horizon || p.UploadAfter == 0)
}

func verified(seg store.Segment) bool { return seg.Object != nil && seg.Object.Size > 0 }

func (c *Compactor) flush(ctx context.Context, plan flushPlan, result *FlushResult) error {
	if c.tiers == nil {
		return errNoTiers
	}
	if err := c.flushing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer c.flushing.Release(1)
	// First of all, so that nothing is written while the tier is down.
	uploader, err := c.tiers.Uploader(ctx, c.store, plan.ColdURL, c.options.Load().Gateway)
	if err != nil {
		return err
	}
	c.outages.clear()
	c.suggestRestore(ctx, plan.ColdURL)
	// On a full disk this fails, and then moving what is ready matters most.
	leaving, prepareErr := c.prepare(ctx, plan)
	defer c.leaving.Store(nil)
	down := map[string]bool{} // earlier tiers, which must not hold up the moves to this one
	var downErr error
	for _, seg := range leaving {
		if rates, _ := c.options.Load().rates(); rates.Upload == Paused && !plan.asked {
			return nil
		}
		inEarlierTier := verified(seg) && seg.Object.Tier != plan.ColdURL
		if inEarlierTier && down[seg.Object.Tier] {
			continue
		}
		size, err := c.move(ctx, uploader, seg.ID, plan.drops(seg))
		if inEarlierTier && errors.Is(err, store.ErrUnreachable) {
			down[seg.Object.Tier], downErr = true, fmt.Errorf("some records stay on the gateway until their copies can be confirmed: %w; "+
				"if it is gone for good, run: edgelog forget '%s'", err, seg.Object.Tier)
			continue
		}
		if err != nil && (stopped(ctx, err) || plan.due(c.local()).has(seg.ID)) { // else it was found damaged, which the store reports
			return err
		}
		if size > 0 {
			result.Segments, result.Records, result.Bytes = result.Segments+1, result.Records+seg.Records, result.Bytes+size
		}
	}
	if prepareErr != nil {
		return fmt.Errorf("moved %s, but could not get all the others ready: %w", segment.Records(result.Records), prepareErr)
	}
	return downErr
}

// prepare brings the records that are to move into few segments, and reserves those.
func (c *Compactor) prepare(ctx context.Context, plan flushPlan) (leaving run, err error) {
	if err := c.merging.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer c.merging.Release(1)
	if plan.asked {
		err = c.store.Seal(ctx)
	}
	lastHead := c.local().head()
	_, mergeErr := c.mergeAll(ctx, lastHead, func(segments run) merge {
		segments = segments.of(plan.stream)
		if i := slices.IndexFunc(segments, plan.splits); i >= 0 {
			return merge{inputs: segments[i : i+1], cut: time.Unix(0, plan.horizon)}
		}
		due := segments.where(func(seg store.Segment) bool { return seg.Newest < plan.horizon })
		return c.nextWithRoom(policy{pace: thorough, horizon: plan.horizon}, due)
	})
	leaving = plan.due(c.local()).where(func(seg store.Segment) bool { return seg.Head <= lastHead })
	c.leaving.Store(new(leaving))
	return leaving, errors.Join(err, mergeErr)
}

// move uploads a segment, drops the local copy if asked, and returns the object's size. That is 0 if
// the segment has left the gateway by other means.
func (c *Compactor) move(ctx context.Context, uploader *cold.Uploader, id segment.ID, drop bool) (size int64, err error) {
	err = c.withoutUploads(ctx, func() error {
		seg, isLocal := c.local().find(id)
		if isLocal && verified(seg) && drop {
			if err := c.confirmObject(ctx, seg); err != nil {
				return err
			}
			seg, isLocal = c.local().find(id) // no longer verified, if the object has gone
		}
		if !isLocal {
			return nil
		}
		if !verified(seg) {
			object, err := uploader.Upload(ctx, seg)
			if err != nil {
				return err
			}
			seg.Object = &object
		}
		if size = seg.Object.Size; drop {
			return c.store.DropLocal(id)
		}
		return nil
	})
	if err == nil {
		return size, nil
	} else if !stopped(ctx, err) && !c.local().has(id) {
		return 0, nil
	}
	return 0, err
}
