package compact

import (
	"context"
	"time"

	"edgelog/internal/backoff"
)

const (
	// A head of burstRecords or more that fills within burstTime is sealed once none come for lull.
	burstRecords = 20_000
	lull         = 10 * time.Millisecond
)

// sealAfterBursts gets an import's last records out of the head, where one device's lie in a hundred
// blocks, before anyone asks for them. It rests after each seal, in case the lull was only a sender's pace.
func (c *Compactor) sealAfterBursts(ctx context.Context, headBegun <-chan struct{}) {
	for {
		select {
		case <-headBegun:
		case <-ctx.Done():
			return
		}
		if c.awaitLull(ctx) {
			_ = c.folder.Commits.Seal(ctx) // the store reports a failure, and tries again
			backoff.Sleep(ctx, quietTime)
		}
	}
}

// awaitLull reports false if the head turns out to be no burst's.
func (c *Compactor) awaitLull(ctx context.Context) bool {
	for before := int64(0); backoff.Sleep(ctx, lull); {
		unsealed := c.folder.Unsealed()
		records := unsealed.Records()
		// By running time, or a wall clock that was set back would keep this polling.
		if records == 0 || c.folder.Clock.Now()-unsealed.Parts[0].Since.Running > burstTime {
			return false
		}
		if records == before && records >= burstRecords {
			return true
		}
		before = records
	}
	return false
}
