// Package backoff spaces the attempts at something that keeps failing.
package backoff

import (
	"context"
	"math/rand/v2"
	"time"
)

// A Policy makes each pause twice the one before, from First up to Max.
type Policy struct {
	First, Max time.Duration
	// EarlyMax, if set, stands in for Max until the pauses add up to more than Early.
	EarlyMax, Early time.Duration
}

// A Backoff is the state of one series of failures.
type Backoff struct {
	policy       Policy
	pause, total time.Duration
}

// New starts a series.
func New(policy Policy) Backoff { return Backoff{policy: policy} }

// Reset starts the series again, after a success.
func (b *Backoff) Reset() { *b = New(b.policy) }

// Next returns how long to pause now. It takes up to a quarter off at random, so that a fleet
// which lost its uplink together does not come back together.
func (b *Backoff) Next() time.Duration {
	limit := b.policy.Max
	if b.policy.EarlyMax > 0 && b.total <= b.policy.Early {
		limit = b.policy.EarlyMax
	}
	b.pause = min(max(2*b.pause, b.policy.First), limit)
	b.total += b.pause
	return b.pause - rand.N(b.pause/4+1)
}

// Wait pauses, and reports whether ctx is still live.
func (b *Backoff) Wait(ctx context.Context) bool { return Sleep(ctx, b.Next()) }

// Sleep pauses for a span or until ctx ends, and reports whether ctx is still live.
func Sleep(ctx context.Context, span time.Duration) bool {
	select {
	case <-time.After(span):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
