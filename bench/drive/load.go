package drive

import (
	"context"
	"iter"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"edgelog/bench/workload"
)

// Times are the durations of many requests.
type Times []time.Duration

// Quantile is in milliseconds, and 0 if there are no times.
func (t Times) Quantile(q float64) float64 {
	if len(t) == 0 {
		return 0
	}
	return float64(slices.Sorted(slices.Values(t))[int(q*float64(len(t)-1))].Microseconds()) / 1000
}

// Each calls do for every item, from that many goroutines, and times the calls. It stops at the first error.
func Each[T any](ctx context.Context, items iter.Seq[T], workers int, do func(context.Context, T) error) (Times, error) {
	group, running := errgroup.WithContext(ctx)
	queue := make(chan T, workers)
	times := make([]Times, workers)
	for worker := range workers {
		group.Go(func() error {
			for item := range queue {
				start := time.Now()
				if err := do(running, item); err != nil {
					return err
				}
				times[worker] = append(times[worker], time.Since(start))
			}
			return nil
		})
	}
	for item := range items {
		select {
		case queue <- item:
			continue
		case <-running.Done():
		}
		break
	}
	close(queue)
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.Concat(times...), ctx.Err()
}

// Encoded gives w's batches as s takes them. With ahead they are all made now and held in memory,
// so that making them takes no CPU from the store.
func Encoded(s Store, w workload.Workload, ahead bool) iter.Seq[workload.Batch] {
	batches := func(yield func(workload.Batch) bool) {
		for batch := range w.Batches() {
			if !yield(s.Encode(batch)) {
				return
			}
		}
	}
	if ahead {
		return slices.Values(slices.Collect(batches))
	}
	return batches
}
