package compact

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"edgelog/compact/expire"
	"edgelog/internal/wake"
)

const (
	// clockCheck bounds a sleep that waits for a record time, since the wall clock may be set meanwhile.
	clockCheck = 10 * time.Minute
	// earlySealAge is for a head with records that are already due in the cold tier.
	earlySealAge = 5 * time.Second
	// flushPause lets an import's segments gather between flushes, to make fewer and larger objects.
	flushPause = 3 * time.Second
)

// Run seals, merges, flushes and expires as records arrive and age, until ctx ends. It retries what
// fails, and Status says why. Call it once.
func (c *Compactor) Run(ctx context.Context) {
	var tasks sync.WaitGroup
	var rhythm rhythm
	earlySeals, tinyFlushes := newSmallWorkLimiter(), newSmallWorkLimiter()
	toFlush, toExpire, toPurge := wake.NewSignal(), wake.NewSignal(), wake.NewSignal()
	toMerge, toWatch := wake.NewSignal(), wake.NewSignal()
	closed := make(chan struct{})
	tasks.Go(func() {
		for {
			select {
			case <-c.folder.Heads.Changed():
				toWatch.Notify()
			case <-c.folder.Manifest.Changed():
			case <-closed:
				return
			}
			toMerge.Notify()
			toExpire.Notify()
			toPurge.Notify()
		}
	})
	tasks.Go(func() {
		defer close(closed)
		c.repeat(ctx, c.mergeTask, toMerge, func(ctx context.Context) (time.Duration, error) {
			defer toFlush.Notify()
			sealIn, sealErr := c.sealStep(ctx, earlySeals)
			mergeIn, mergeErr := c.merger.mergeStep(ctx, &rhythm)
			return min(sealIn, mergeIn), errors.Join(sealErr, mergeErr)
		})
	})
	tasks.Go(func() {
		c.repeat(ctx, c.flushTask, toFlush, func(ctx context.Context) (time.Duration, error) { return c.flusher.flushStep(ctx, tinyFlushes) })
	})
	tasks.Go(func() {
		c.repeat(ctx, c.listTask, nil, func(ctx context.Context) (time.Duration, error) {
			return untilWoken, errors.Join(c.Relist(ctx), c.lister.tryNewTiers(ctx))
		})
	})
	watching, stopWatching := context.WithCancel(ctx)
	tasks.Go(func() { c.sealAfterBursts(watching, toWatch) })
	tasks.Go(func() {
		c.repeat(ctx, c.expireTask, toExpire, func(ctx context.Context) (time.Duration, error) { return expire.Due(ctx, c.folder) })
	})
	tasks.Go(func() { c.repeat(ctx, c.eraseTask, toPurge, c.eraser.purgeStep) })
	<-closed
	stopWatching()
	tasks.Wait()
}

// sealStep seals a head that is old, or that holds records which are due in the cold tier.
func (c *Compactor) sealStep(ctx context.Context, early *rate.Limiter) (time.Duration, error) {
	opts, wait := c.options.Load(), untilWoken
	for _, unsealed := range c.folder.Unsealed().Parts {
		stream := opts.stream(unsealed.Stream)
		// Whichever clock says that the head is older counts.
		age := max(c.folder.Clock.Wall().Sub(unsealed.Since.Wall), c.folder.Clock.Now()-unsealed.Since.Running)
		left := min(day, max(stream.HotWindow, time.Second)) - age
		if opts.uploads(unsealed.Stream) {
			// Nothing announces an old record in a head that has others, so look again, ever more rarely.
			wait, left = min(wait, max(age, earlySealAge), clockCheck), min(left, cmp.Or(stream.UploadAfter, day)-age)
		}
		overdue := unsealed.Oldest < opts.horizon(unsealed.Stream) && age >= earlySealAge
		if left <= 0 || overdue && early.Allow() {
			return 0, c.folder.Commits.Seal(ctx)
		}
		wait = min(wait, left)
	}
	return wait, nil
}

// mergeStep does one merge, if there is one to do.
func (m *merger) mergeStep(ctx context.Context, rhythm *rhythm) (time.Duration, error) {
	if m.busy.Acquire(ctx, 1) != nil {
		return 0, context.Cause(ctx)
	}
	defer m.busy.Release(1)
	unsealed := m.folder.Unsealed().Records()
	pace, sleep := quiet, untilWoken
	if wait := rhythm.untilQuiet(time.Now(), m.version().Sealed, unsealed); wait > 0 {
		pace, sleep = busy, wait
	}
	candidates := m.candidates()
	if wait := rhythm.untilBurstEnds(time.Now(), candidates); wait > 0 {
		return wait, nil
	}
	next := m.nextMerge(pace, candidates)
	if next.inputs == nil {
		return sleep, nil
	}
	rates, change := m.options.Load().rates()
	if rates.Merge == Paused {
		return change, nil
	}
	if limit := rates.Merge.limit(); limit > 0 {
		if wait := time.Until(rhythm.rested); wait > 0 {
			return min(wait, change), nil
		}
		rhythm.rested = time.Now().Add(time.Duration(next.inputs.fileBytes()) * time.Second / time.Duration(limit))
	}
	return 0, m.merge(ctx, next)
}
