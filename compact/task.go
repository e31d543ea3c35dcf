package compact

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"edgelog/internal/backoff"
	"edgelog/internal/storage/fault"
	"edgelog/internal/wake"
)

const untilWoken = time.Duration(math.MaxInt64)

// retryPolicy spaces the attempts of a task that fails.
var retryPolicy = backoff.Policy{First: time.Second, Max: 5 * time.Minute}

// A task is one kind of background work.
type task struct {
	name    string
	urgent  wake.Signal
	problem atomic.Pointer[Retry] // why its last step failed
}

// A Retry is work that has failed, and will be tried again. Its cause may have been mended since the last try.
type Retry struct {
	Problem string    `json:"problem"`
	Since   time.Time `json:"since"`
	LastTry time.Time `json:"last_try,omitzero"`
	NextTry time.Time `json:"next_try,omitzero"`
}

// A step does some work, and says how long to sleep unless woken.
type step func(context.Context) (sleep time.Duration, err error)

func newTask(name string) *task { return &task{name: name, urgent: wake.NewSignal()} }

// hurry ends the task's sleep, even one after a failure.
func (t *task) hurry() { t.urgent.Notify() }

// repeat runs a task's step until the context or the store ends. It logs only the first of a
// series of failures, since its own log may be on the flash.
func (s *shared) repeat(ctx context.Context, t *task, changed <-chan struct{}, do step) {
	for pauses := backoff.New(retryPolicy); ; {
		t.urgent.Clear() // this step meets what was asked before it
		sleep, err := do(ctx)
		if stopped(ctx, err) {
			return
		}
		log, woken := s.folder.Log, changed
		if err == nil {
			pauses.Reset()
			if t.problem.Swap(nil) != nil {
				log.Info(t.name + " works again")
			}
		} else {
			sleep, woken = pauses.Next(), nil
			now := s.folder.Clock.Wall().UTC()
			retry := &Retry{Problem: fmt.Sprintf("%s failed: %v", t.name, err), Since: now, LastTry: now, NextTry: now.Add(sleep)}
			if earlier := t.problem.Load(); earlier != nil {
				retry.Since = earlier.Since
			} else {
				log.Warn(t.name+" failed and will be retried", "error", err)
			}
			t.problem.Store(retry)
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
	return ctx.Err() != nil || errors.Is(err, fault.ErrClosed)
}

func (t *task) isFailing() bool { return t.problem.Load() != nil }
