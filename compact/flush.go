package compact

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"edgelog/cold"
	"edgelog/store"
)

var errNoTiers = fmt.Errorf("%w: this program was set up without cold tiers", store.ErrInvalid)

// FlushOptions override the compactor's options for one flush.
type FlushOptions struct {
	ColdURL   string         // else Options.ColdURL, else the tier last used
	OlderThan *time.Duration // the hot window if nil; 0 is everything, even records stamped in the future
}

// A FlushResult counts what has left the gateway, also when the flush then failed.
type FlushResult struct {
	ColdURL  string `json:"cold_url"`
	Segments int    `json:"segments"`
	Records  int64  `json:"records"`
	Bytes    int64  `json:"bytes"` // of the objects
}

// Flush moves exactly the records older than the limit to the cold tier, and finishes interrupted
// uploads. If some cannot move, the rest still do.
func (c *Compactor) Flush(ctx context.Context, opts FlushOptions) (FlushResult, error) {
	current := c.options.Load()
	age := *cmp.Or(opts.OlderThan, &current.HotWindow)
	if age < 0 {
		return FlushResult{}, fmt.Errorf("%w: cannot flush records older than %v: the age is negative", store.ErrInvalid, age)
	}
	plan := flushPlan{url: cmp.Or(opts.ColdURL, current.ColdURL), horizon: afterAll, seal: true}
	if age > 0 {
		plan.horizon = current.Now().UnixNano() - int64(age)
	}
	if plan.url == "" {
		homes := c.store.Homes()
		if len(homes) == 0 {
			return FlushResult{}, fmt.Errorf("%w: no cold tier is known yet: name one with --cold URL", store.ErrInvalid)
		}
		plan.url = homes[len(homes)-1].Tier
	}
	relistErr := c.Relist(ctx)
	result, err := c.flush(ctx, plan)
	if err != nil {
		return result, err
	}
	if relistErr != nil {
		return result, fmt.Errorf("moved %d records, but others may wait for the lost catalog to be rebuilt: %w", result.Records, relistErr)
	}
	c.flusher.hurry() // the tier may be back
	stuck := c.local().where(func(seg store.Segment) bool { return seg.Damaged && seg.Oldest < plan.horizon })
	if len(stuck) > 0 {
		return result, fmt.Errorf("moved %d records, but damaged segments %v stay on the gateway: run edgelog check", result.Records, stuck.ids())
	}
	return result, nil
}

// A flushPlan says what one flush moves.
type flushPlan struct {
	url     string
	horizon int64 // segments wholly before it move
	grace   int64 // how far before it a segment may reach without being split
	seal    bool  // the head first
}

// splits reports whether the segment's older records are to be parted from its newer ones.
func (p flushPlan) splits(seg store.Segment) bool {
	return seg.Oldest < p.horizon-p.grace && seg.Newest >= p.horizon
}

// nextMerge splits the segments that reach past the horizon, then joins what is before it.
func (p flushPlan) nextMerge(segments []store.Segment) merge {
	if i := slices.IndexFunc(segments, p.splits); i >= 0 {
		return merge{inputs: segments[i : i+1], cut: time.Unix(0, p.horizon)}
	}
	joins := policy{pace: thorough, horizon: p.horizon}
	return joins.next(run(segments).where(func(seg store.Segment) bool { return seg.Newest < p.horizon }))
}

// due lists the local segments wholly before the horizon, and those whose upload was interrupted.
func (c *Compactor) due(horizon int64) run {
	return c.local().where(func(seg store.Segment) bool {
		interrupted := seg.Object != nil && !verified(seg)
		return (!seg.Damaged || verified(seg)) && (seg.Newest < horizon || interrupted)
	})
}

func verified(seg store.Segment) bool { return seg.Object != nil && seg.Object.Size > 0 }

func (c *Compactor) flush(ctx context.Context, plan flushPlan) (result FlushResult, err error) {
	if result.ColdURL, err = cold.ParseURL(plan.url); err != nil {
		return result, fmt.Errorf("%w: %w", store.ErrInvalid, err)
	}
	if c.tiers == nil {
		return result, errNoTiers
	}
	if err := c.flushing.Acquire(ctx, 1); err != nil {
		return result, err
	}
	defer c.flushing.Release(1)
	// First of all, so that nothing is written while the tier is down.
	uploader, err := c.tiers.Uploader(ctx, c.store, result.ColdURL, c.options.Load().Gateway)
	if err != nil {
		return result, err
	}
	// On a full disk this fails, and then moving what is ready matters most.
	leaving, prepareErr := c.prepare(ctx, plan)
	defer c.leaving.Store(nil)
	for _, seg := range leaving {
		size, err := c.move(ctx, uploader, seg)
		if err != nil {
			if !stopped(ctx, err) && !c.due(plan.horizon).has(seg.ID) {
				continue // it was found damaged, which the store reports
			}
			return result, err
		}
		result.Segments++
		result.Records += seg.Records
		result.Bytes += size
	}
	if prepareErr != nil {
		return result, fmt.Errorf("moved %d records, but could not get all the others ready: %w", result.Records, prepareErr)
	}
	return result, nil
}

// prepare brings the records that are to move into few segments, and reserves those.
func (c *Compactor) prepare(ctx context.Context, plan flushPlan) (leaving run, err error) {
	if err := c.merging.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer c.merging.Release(1)
	if plan.seal {
		err = c.store.Seal(ctx)
	}
	lastHead := c.local().head()
	_, mergeErr := c.mergeAll(ctx, lastHead, plan.nextMerge)
	leaving = c.due(plan.horizon).where(func(seg store.Segment) bool { return seg.Head <= lastHead })
	c.leaving.Store(new(leaving))
	return leaving, errors.Join(err, mergeErr)
}

// move uploads a segment, drops the local copy, and returns the object's size.
func (c *Compactor) move(ctx context.Context, uploader *cold.Uploader, seg store.Segment) (int64, error) {
	if !verified(seg) {
		object, err := uploader.Upload(ctx, seg)
		if err != nil {
			return 0, err
		}
		seg.Object = &object
	}
	return seg.Object.Size, c.store.DropLocal(seg.ID)
}
