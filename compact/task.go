package compact

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"edgelog/store"
)

const (
	// A task that fails waits firstRetry, then twice as long each time, up to lastRetry.
	firstRetry = time.Second
	lastRetry  = 5 * time.Minute

	untilWoken = time.Duration(math.MaxInt64)
)

// A task is one kind of background work.
type task struct {
	name    string
	urgent  chan struct{}
	problem atomic.Pointer[string] // why its last step failed
}

// A step does some work, and says how long to sleep unless woken.
type step func(context.Context) (sleep time.Duration, err error)

func newTask(name string) *task { return &task{name: name, urgent: make(chan struct{}, 1)} }

// hurry ends the task's sleep, even one after a failure.
func (t *task) hurry() { signal(t.urgent) }

func signal(ch chan<- struct{}) {
	select {
	case ch <- struct{}{}:
	default:
	}
}

// repeat runs a task's step until the context or the store ends. It logs only the first of a
// series of failures, since its own log may be on the flash.
func (c *Compactor) repeat(ctx context.Context, t *task, wake <-chan struct{}, do step) {
	for retry := firstRetry; ; {
		sleep, err := do(ctx)
		if stopped(ctx, err) {
			return
		}
		log, woken := c.options.Load().Log, wake
		if err == nil {
			retry = firstRetry
			if t.problem.Swap(nil) != nil {
				log.Info(t.name + " works again")
			}
		} else {
			if t.problem.Swap(new(fmt.Sprintf("%s failed: %v", t.name, err))) == nil {
				log.Warn(t.name+" failed and will be retried", "error", err)
			}
			// Spread out, or a fleet that lost its uplink together comes back together.
			sleep, woken, retry = retry-rand.N(retry/4), nil, min(2*retry, lastRetry)
		}
		select {
		case <-ctx.Done():
			return
		case <-woken:
		case <-t.urgent:
		case <-time.After(sleep):
		}
	}
}

func stopped(ctx context.Context, err error) bool {
	return ctx.Err() != nil || errors.Is(err, store.ErrClosed)
}
