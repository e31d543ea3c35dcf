package port

import (
	"context"
	"time"

	"golang.org/x/sync/semaphore"
)

// Slots bound how many requests of one kind run at a time. Each request takes one.
type Slots = *semaphore.Weighted

// NewSlots makes that many, all free.
func NewSlots(count int64) Slots { return semaphore.NewWeighted(count) }

// acquireEvicting waits for a slot, and meanwhile calls evict at intervals to have one freed.
func acquireEvicting(ctx context.Context, slots Slots, every time.Duration, evict func()) error {
	if slots.TryAcquire(1) {
		return nil
	}
	defer repeat(every, evict)()
	return slots.Acquire(ctx, 1)
}

// repeat calls do now, and then at intervals until stop.
func repeat(every time.Duration, do func()) (stop func()) {
	stopped := make(chan struct{})
	go func() {
		for {
			do()
			select {
			case <-stopped:
				return
			case <-time.After(every):
			}
		}
	}()
	return func() { close(stopped) }
}
