package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"edgelog/internal/backoff"
)

// patience is the most that one call waits between tries, in all. It covers a restart of serve.
const patience = 30 * time.Second

// reconnectPolicy spaces the tries after a broken connection.
var reconnectPolicy = backoff.Policy{First: time.Millisecond, Max: 250 * time.Millisecond}

// A brokenError is a connection that ended before the reply did.
type brokenError struct{ error }

func (e brokenError) Error() string { return "the connection broke: " + e.error.Error() }

// retry repeats attempt while the connection breaks or the server is busy, and with
// awaitRepair also while the server is unavailable.
func (c *Client) retry(ctx context.Context, awaitRepair bool, attempt func() error) error {
	told, pauses := false, backoff.New(reconnectPolicy)
	for waited := time.Duration(0); ; {
		err := attempt()
		pause, again := pauseAfter(err, &pauses, awaitRepair)
		if !again {
			return err
		}
		if waited += pause; waited > patience {
			return fmt.Errorf("gave up after %v: %w", patience, err)
		}
		if waited > 2*time.Second && !told && c.OnWait != nil {
			c.OnWait(err)
			told = true
		}
		if !backoff.Sleep(ctx, pause) {
			return ctx.Err()
		}
	}
}

func pauseAfter(err error, pauses *backoff.Backoff, awaitRepair bool) (pause time.Duration, again bool) {
	if refusal, ok := errors.AsType[*Error](err); ok {
		seconds, _ := strconv.Atoi(refusal.retryAfter)
		again = refusal.Status == http.StatusTooManyRequests || refusal.Status == http.StatusServiceUnavailable && awaitRepair
		return time.Duration(max(seconds, 1)) * time.Second, again
	}
	_, again = errors.AsType[brokenError](err)
	return pauses.Next(), again
}
