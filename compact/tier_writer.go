package compact

import (
	"context"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
)

// A tierWriter makes this gateway's changes to its tiers, one at a time: a PUT that was under way beside
// the DELETE of its object could land after it.
type tierWriter struct {
	*shared
	busy      *semaphore.Weighted
	announced sync.Map     // the notices that this process has put and not deleted
	vanished  atomic.Int64 // records whose objects were found gone since the options were set
}

// inTurn calls do while no other change to a tier is under way.
func (w *tierWriter) inTurn(ctx context.Context, do func() error) error {
	if w.busy.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer w.busy.Release(1)
	return do()
}
