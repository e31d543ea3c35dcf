package compact

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"edgelog/store"
)

// ample is the room that the background keeps free where that loses nothing, so that writers need not wait.
func ample(space store.Space) int64 { return min(space.Budget/4, 64<<20) }

// relieve makes room for a writer that has none. It frees more than is needed, or each of the next
// heads would be smaller than the last.
func (c *Compactor) relieve(ctx context.Context, need int64) error {
	spare := ample(c.store.Space())
	err := c.free(ctx, need+spare/2)
	if stopped(ctx, err) {
		return cmp.Or(err, context.Cause(ctx))
	}
	opts := c.options.Load()
	if opts.DropOldest && c.store.Space().Free < need+spare/8 {
		if err := c.dropUnconfirmedCopies(need + spare/2); err != nil {
			return err
		}
	}
	free := c.store.Space().Free
	if droppable := c.local().fileBytes(); opts.DropOldest && free < need+spare/8 && free+droppable >= need {
		dropped, err := c.store.DropOldest(need + spare/2 - free)
		if err != nil {
			return err
		}
		if dropped.Records > 0 {
			opts.Log.Warn("the disk budget is used up, so the oldest records were dropped", "records", dropped.Records,
				"from", dropped.Oldest, "to", dropped.Newest)
			return nil
		}
	}
	if free >= need {
		return nil
	}
	return cmp.Or(err, errors.New("no records are left that a cold tier could take"))
}

// free works towards that much room without losing a record, by the cheapest means first.
func (c *Compactor) free(ctx context.Context, want int64) (failure error) {
	lacking := func() int64 { return want - c.store.Space().Free }
	if _, err := c.store.Expire(ctx); err != nil || lacking() <= 0 || c.tiers == nil {
		return err
	}
	c.tiers.ShrinkCache(lacking())
	opts := c.options.Load()
	var stuck run
	for lacking() > 0 {
		movable := c.local().where(func(seg store.Segment) bool {
			if stuck.has(seg.ID) {
				return false
			}
			url := opts.earlyTier(seg)
			down := c.outages.of(url)
			failure = cmp.Or(failure, down)
			return url != "" && down == nil && (verified(seg) || !seg.Damaged)
		})
		if len(movable) == 0 {
			return failure
		}
		if copied := movable.where(verified); len(copied) > 0 {
			movable = copied
		}
		oldest := slices.MinFunc(movable, byNewest)
		if err := c.moveEarly(ctx, oldest, opts); stopped(ctx, err) {
			return err
		} else if err != nil {
			failure, stuck = fmt.Errorf("uploading failed: %w", err), append(stuck, oldest)
		}
	}
	return nil
}

// earlyTier is the tier that has to answer before a segment can leave the gateway, or "" if it has none.
func (o *Options) earlyTier(seg store.Segment) string {
	if seg.Object != nil && (verified(seg) || o.stream(seg.Stream).ColdURL == "") {
		return seg.Object.Tier
	}
	return o.stream(seg.Stream).ColdURL
}

func (c *Compactor) moveEarly(ctx context.Context, seg store.Segment, opts *Options) (err error) {
	url, start := opts.earlyTier(seg), time.Now()
	defer func() {
		if errors.Is(err, store.ErrUnreachable) {
			c.outages.add(url, fmt.Errorf("uploading failed: %w", err), time.Since(start))
		}
	}()
	// A copy need not wait for another's upload. If its object has gone, move sees to it in its turn.
	if verified(seg) {
		if err := c.tiers.Confirm(ctx, *seg.Object); err == nil {
			return c.dropCopy(seg)
		} else if !isGone(err) {
			return err
		}
	}
	uploader, err := c.tiers.Uploader(ctx, c.store, url, opts.Gateway)
	if err == nil {
		_, err = c.move(ctx, uploader, seg.ID, true)
	}
	return err
}

// dropCopy does not mind if the segment has left the gateway by other means.
func (c *Compactor) dropCopy(seg store.Segment) error {
	if err := c.store.DropLocal(seg.ID); err != nil && c.local().has(seg.ID) {
		return err
	}
	return nil
}

// dropUnconfirmedCopies is for when records would be dropped otherwise. Their loss is certain, while an object
// that was verified once is very likely still there.
func (c *Compactor) dropUnconfirmedCopies(want int64) error {
	copies := c.local().where(verified)
	slices.SortFunc(copies, byNewest)
	for _, seg := range copies {
		if c.store.Space().Free >= want {
			break
		}
		if err := c.dropCopy(seg); err != nil {
			return err
		}
		c.options.Load().Log.Warn("the disk budget is used up, so a local copy was dropped though its object could not be confirmed",
			"records", seg.Records, "object", seg.Object.Name)
	}
	return nil
}

func byNewest(a, b store.Segment) int { return cmp.Compare(a.Newest, b.Newest) }

// outages spare each writer the wait to learn that a tier is still down.
type outages struct{ byURL sync.Map }

type outage struct {
	err   error
	until time.Time
}

// add holds an outage for ten times as long as it took to find, so writers wait a tenth of the time.
func (o *outages) add(url string, err error, took time.Duration) {
	o.byURL.Store(url, outage{err, time.Now().Add(min(max(10*took, retryPolicy.First), retryPolicy.Max))})
}

func (o *outages) of(url string) error {
	if known, ok := o.byURL.Load(url); ok && time.Now().Before(known.(outage).until) {
		return known.(outage).err
	}
	return nil
}

func (o *outages) clear() { o.byURL.Clear() }
