package feed

import (
	"context"
	"errors"
	"fmt"
	"net"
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

// withAdvice says what to check if a server could not be dialled.
func withAdvice(err error) error {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return fmt.Errorf("%w; check the host's name, and this machine's DNS", err)
	}
	if operation, ok := errors.AsType[*net.OpError](err); ok && operation.Op == "dial" {
		return fmt.Errorf("%w; check that the server runs, and its host and port", err)
	}
	return err
}
