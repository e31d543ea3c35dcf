package strain

import (
	"context"
	"sync/atomic"
	"time"
)

// stuckAfter is far longer than a long record takes, so a holder as still as that waits for something else.
const stuckAfter = 2 * time.Second

// A Reserve is memory that one holder at a time may use. It passes from one that is stuck to the next.
type Reserve struct {
	queue  chan struct{} // held by the first who waits
	holder atomic.Pointer[Hold]
}

// A Hold is one's use of a Reserve.
type Hold struct {
	moved atomic.Pointer[time.Time]
	ended chan struct{}
}

// NewReserve makes one that is free.
func NewReserve() *Reserve { return &Reserve{queue: make(chan struct{}, 1)} }

// Take waits, in order of arrival, until the reserve is free or ctx ends.
func (r *Reserve) Take(ctx context.Context) *Hold {
	own := &Hold{ended: make(chan struct{})}
	select {
	case r.queue <- struct{}{}:
		defer func() { <-r.queue }()
	case <-ctx.Done():
		return own
	}
	for h := r.holder.Load(); h.left() > 0; {
		select {
		case <-h.ended:
		case <-time.After(h.left()):
		case <-ctx.Done():
			return own
		}
	}
	own.Moved()
	r.holder.Store(own)
	return own
}

// IsHeld reports whether Take would wait.
func (r *Reserve) IsHeld() bool { return r.holder.Load().left() > 0 }

// left is how long the hold lasts unless it moves.
func (h *Hold) left() time.Duration {
	if h == nil {
		return 0
	}
	select {
	case <-h.ended:
		return 0
	default:
		return stuckAfter - time.Since(*h.moved.Load())
	}
}

// Moved says that the holder is not stuck.
func (h *Hold) Moved() { h.moved.Store(new(time.Now())) }

// End frees the reserve.
func (h *Hold) End() { close(h.ended) }

var longWork = NewReserve()

// Alone waits for the turn to parse, store or read a long record, any of which holds it about eight times
// over. Drop those buffers before leaving.
func Alone() (leave func()) {
	hold := longWork.Take(context.Background())
	return func() {
		Ease()
		hold.End()
	}
}
