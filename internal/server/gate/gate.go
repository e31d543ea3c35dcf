// Package gate lets a few requests at a time have something. The others queue.
package gate

import (
	"context"
	"time"
)

// A Gate has as many places as its capacity, and its length is how many are taken.
type Gate chan struct{}

// TryEnter takes a place if one is free.
func (g Gate) TryEnter() bool {
	select {
	case g <- struct{}{}:
		return true
	default:
		return false
	}
}

// Enter waits for a place.
func (g Gate) Enter(ctx context.Context) error {
	_, err := g.EnterBefore(ctx, nil)
	return err
}

// EnterBefore waits for a place until timeout receives.
func (g Gate) EnterBefore(ctx context.Context, timeout <-chan time.Time) (entered bool, err error) {
	select {
	case g <- struct{}{}:
		return true, nil
	case <-timeout:
		return false, nil
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

// Press waits for a place, and meanwhile calls makeRoom again and again.
func (g Gate) Press(ctx context.Context, every time.Duration, makeRoom func()) (err error) {
	for entered := g.TryEnter(); !entered && err == nil; {
		makeRoom()
		entered, err = g.EnterBefore(ctx, time.After(every))
	}
	return err
}

// Leave gives a place back.
func (g Gate) Leave() { <-g }
