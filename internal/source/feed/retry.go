package feed

import (
	"context"
	"math/rand/v2"
	"time"
)

const (
	firstPause = 100 * time.Millisecond
	// A broker on the gateway is back within seconds, and queues little. Only a long outage earns long pauses.
	shortPause, shortOutage = 2 * time.Second, 2 * time.Minute
	longPause               = 30 * time.Second
)

// A Backoff spaces the attempts at something that keeps failing. The zero value is ready.
type Backoff struct{ pause, total time.Duration }

// Next returns how long to pause now.
func (b *Backoff) Next() time.Duration {
	limit := shortPause
	if b.total > shortOutage {
		limit = longPause
	}
	b.pause = min(max(2*b.pause, firstPause), limit)
	b.total += b.pause
	return b.pause - rand.N(b.pause/4) // so that a fleet does not return all at once
}

// Wait pauses, and reports whether ctx is still live.
func (b *Backoff) Wait(ctx context.Context) bool {
	select {
	case <-time.After(b.Next()):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// Retry calls run until ctx ends, and shows each failure in the status.
func (m *Meter) Retry(ctx context.Context, run func(context.Context) error) {
	var backoff Backoff
	for {
		started := time.Now()
		err := run(ctx)
		if ctx.Err() != nil {
			return
		}
		m.Down(err)
		if time.Since(started) > longPause {
			backoff = Backoff{}
		}
		if !backoff.Wait(ctx) {
			return
		}
	}
}
