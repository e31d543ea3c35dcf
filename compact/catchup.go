package compact

import (
	"context"
	"log/slog"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	catchUpTimeout = 10 * time.Second
	catchUpPause   = time.Minute // after a failure, so that an outage does not slow every answer
)

// A catchUp is a short attempt to learn what the tiers hold, before an answer that would be incomplete without it.
type catchUp struct {
	busy    *semaphore.Weighted
	nextTry time.Time
}

// BeforeQuery finds the cold objects again if the catalog was rebuilt. If it cannot, answers say what they lack.
func (c *Compactor) BeforeQuery(ctx context.Context) {
	c.catchUp.try(ctx, c.folder.Log, func() bool { return c.version().NeedsListing }, c.Relist)
}

// BeforeDevices is BeforeQuery for an answer that needs the devices of every cold segment.
func (c *Compactor) BeforeDevices(ctx context.Context) {
	c.BeforeQuery(ctx)
	c.catchUp.try(ctx, c.folder.Log, func() bool { return c.version().UncountedRecords("") > 0 },
		func(ctx context.Context) error { return c.steps().Recount(ctx, c.reader) })
}

func (u *catchUp) try(ctx context.Context, log *slog.Logger, isBehind func() bool, do func(context.Context) error) {
	if !isBehind() || u.busy.Acquire(ctx, 1) != nil {
		return
	}
	defer u.busy.Release(1)
	if !isBehind() || time.Now().Before(u.nextTry) {
		return
	}
	inTime, cancel := context.WithTimeout(ctx, catchUpTimeout)
	defer cancel()
	if err := do(inTime); err != nil && ctx.Err() == nil { // a client's leaving says nothing of the tier
		log.Warn("cannot read the cold tier", "error", err)
		u.nextTry = time.Now().Add(catchUpPause)
	}
}
