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
	free, opts := c.store.Space().Free, c.options.Load()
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
			if stuck.has(seg.ID) || verified(seg) {
				return !stuck.has(seg.ID)
			}
			url := opts.stream(seg.Stream).ColdURL
			down := c.outages.of(url)
			failure = cmp.Or(failure, down)
			return url != "" && down == nil && !seg.Damaged
		})
		if len(movable) == 0 {
			return failure
		}
		if copied := movable.where(verified); len(copied) > 0 {
			movable = copied
		}
		oldest := slices.MinFunc(movable, func(a, b store.Segment) int { return cmp.Compare(a.Newest, b.Newest) })
		if err := c.moveEarly(ctx, oldest, opts); stopped(ctx, err) {
			return err
		} else if err != nil {
			failure, stuck = fmt.Errorf("uploading failed: %w", err), append(stuck, oldest)
		}
	}
	return nil
}

func (c *Compactor) moveEarly(ctx context.Context, seg store.Segment, opts *Options) error {
	if verified(seg) { // which need not wait for another's upload
		if err := c.store.DropLocal(seg.ID); err != nil && c.local().has(seg.ID) {
			return err
		}
		return nil
	}
	url, start := opts.stream(seg.Stream).ColdURL, time.Now()
	uploader, err := c.tiers.Uploader(ctx, c.store, url, opts.Gateway)
	if err == nil {
		_, err = c.move(ctx, uploader, seg.ID, true)
	}
	if errors.Is(err, store.ErrUnreachable) {
		c.outages.add(url, fmt.Errorf("uploading failed: %w", err), time.Since(start))
	}
	return err
}

// outages spare each writer the wait to learn that a tier is still down.
type outages struct{ byURL sync.Map }

type outage struct {
	err   error
	until time.Time
}

// add holds an outage for ten times as long as it took to find, so writers wait a tenth of the time.
func (o *outages) add(url string, err error, took time.Duration) {
	o.byURL.Store(url, outage{err, time.Now().Add(min(max(10*took, firstRetry), lastRetry))})
}

func (o *outages) of(url string) error {
	if known, ok := o.byURL.Load(url); ok && time.Now().Before(known.(outage).until) {
		return known.(outage).err
	}
	return nil
}

func (o *outages) clear() { o.byURL.Clear() }
