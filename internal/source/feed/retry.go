package feed

import (
	"context"
	"time"

	"edgelog/internal/backoff"
)

// A broker on the gateway is back within seconds, and queues little. Only a long outage earns long pauses.
var retryPolicy = backoff.Policy{First: 100 * time.Millisecond, EarlyMax: 2 * time.Second, Early: 2 * time.Minute, Max: 30 * time.Second}

// Retry calls run until ctx ends, and shows each failure in the status.
func (m *Meter) Retry(ctx context.Context, run func(context.Context) error) {
	pauses := backoff.New(retryPolicy)
	for {
		started := time.Now()
		err := run(ctx)
		if ctx.Err() != nil {
			return
		}
		m.Down(err)
		if time.Since(started) > retryPolicy.Max {
			pauses.Reset()
		}
		if !pauses.Wait(ctx) {
			return
		}
	}
}
