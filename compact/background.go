package compact

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"edgelog/store"
)

const (
	// clockCheck bounds a sleep that waits for a record time, since the wall clock may be set meanwhile.
	clockCheck = 10 * time.Minute
	// earlySealAge is for a head with records that are already due in the cold tier.
	earlySealAge = 5 * time.Second
	// flushPause lets an import's segments gather between flushes, to make fewer and larger objects.
	flushPause = 3 * time.Second
)

// Run seals, merges and flushes as records arrive and age, until ctx ends. It retries what fails,
// and Status says why. Call it once.
func (c *Compactor) Run(ctx context.Context) {
	var tasks sync.WaitGroup
	var rhythm rhythm
	var earlySeals, tinyFlushes allowance
	segmentsChanged := make(chan struct{}, 1)
	tasks.Go(func() {
		c.repeat(ctx, c.tidier, c.store.Changed(), func(ctx context.Context) (time.Duration, error) {
			defer signal(segmentsChanged)
			sealIn, sealErr := c.sealStep(ctx, &earlySeals)
			mergeIn, mergeErr := c.mergeStep(ctx, &rhythm)
			return min(sealIn, mergeIn), errors.Join(sealErr, mergeErr)
		})
	})
	tasks.Go(func() {
		c.repeat(ctx, c.flusher, segmentsChanged, func(ctx context.Context) (time.Duration, error) { return c.flushStep(ctx, &tinyFlushes) })
	})
	tasks.Go(func() {
		c.repeat(ctx, c.relister, nil, func(ctx context.Context) (time.Duration, error) { return untilWoken, c.Relist(ctx) })
	})
	tasks.Wait()
}

// sealStep seals a head that is old, or that holds records which are due in the cold tier.
func (c *Compactor) sealStep(ctx context.Context, early *allowance) (time.Duration, error) {
	records, age, oldest := c.store.Unsealed()
	if records == 0 {
		return untilWoken, nil
	}
	opts := c.options.Load()
	left := min(day, max(opts.HotWindow, time.Second)) - age
	overdue := oldest.UnixNano() < opts.horizon() && age >= earlySealAge
	if left <= 0 || overdue && early.take(time.Now()) == 0 {
		return 0, c.store.Seal(ctx)
	}
	if opts.ColdURL == "" {
		return left, nil
	}
	// Nothing announces an old record in a head that has others, so look again, ever more rarely.
	return min(left, max(age, earlySealAge), clockCheck), nil
}

// mergeStep does one merge, if there is one to do.
func (c *Compactor) mergeStep(ctx context.Context, rhythm *rhythm) (time.Duration, error) {
	if err := c.merging.Acquire(ctx, 1); err != nil {
		return 0, err
	}
	defer c.merging.Release(1)
	unsealed, _, _ := c.store.Unsealed()
	pace, sleep := quiet, untilWoken
	if wait := rhythm.untilQuiet(time.Now(), run(c.store.Segments()).head(), unsealed); wait > 0 {
		pace, sleep = busy, wait
	}
	candidates := c.candidates()
	if wait := rhythm.untilBurstEnds(time.Now(), candidates); wait > 0 {
		return wait, nil
	}
	next := c.policy(pace).next(candidates)
	if next.inputs == nil {
		return sleep, nil
	}
	return 0, c.merge(ctx, next)
}

// flushStep moves the segments that have left the hot window. It splits only those whose oldest
// records are long overdue, since the others will soon move whole.
func (c *Compactor) flushStep(ctx context.Context, tiny *allowance) (time.Duration, error) {
	opts := c.options.Load()
	if opts.ColdURL == "" {
		return untilWoken, nil
	}
	plan := flushPlan{url: opts.ColdURL, horizon: opts.horizon(), grace: int64(min(opts.HotWindow, week))}
	due, candidates := c.due(plan.horizon), c.candidates()
	if !slices.ContainsFunc(candidates, plan.splits) {
		if len(due) == 0 {
			return plan.untilDue(candidates), nil
		}
		_, newest := due.times()
		retrying := c.flusher.problem.Load() != nil
		if onlyStrays := due.bytes() <= tinyBytes && newest < plan.horizon-maxSpan; onlyStrays && !retrying {
			if wait := tiny.take(time.Now()); wait > 0 {
				return min(wait, plan.untilDue(candidates.where(func(seg store.Segment) bool { return !due.has(seg.ID) }))), nil
			}
		}
	}
	result, err := c.flush(ctx, plan)
	if result.Segments > 0 {
		opts.Log.Info("moved records to the cold tier", "records", result.Records, "objects", result.Segments, "bytes", result.Bytes)
	}
	if err == nil {
		select {
		case <-ctx.Done():
		case <-time.After(flushPause):
		}
	}
	return 0, err
}

// untilDue says when the horizon will give the plan work among the segments.
func (p flushPlan) untilDue(segments []store.Segment) time.Duration {
	wait := clockCheck
	for _, seg := range segments {
		if due := min(seg.Newest, seg.Oldest+p.grace); due < p.horizon+int64(wait) {
			wait = time.Duration(due - p.horizon + 1)
		}
	}
	return wait
}
