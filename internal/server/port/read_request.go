package port

import (
	"context"
	"fmt"
	"sync"

	"edgelog/internal/storage/reader"
)

// A readRequest is a request that reads records, and the slots that it holds. Before its first download
// it trades them for slots that only such requests use, so that a slow uplink delays no other.
type readRequest struct {
	ctx  context.Context
	port *Port // nil on the folder's socket

	portSlot   Slots // the port's answers or cold answers, while it holds one
	routeSlot  Slots // a route's slots or coldRoutes, while it holds one
	coldRoutes Slots

	trading sync.Once
	err     error // of trading
}

type readRequestKey struct{}

// RunRead answers a request that reads records, in its turn. While it reads the cold tier, it may
// trade the slot that it has from Queue for one of coldRoutes.
func RunRead(ctx context.Context, coldRoutes Slots, answer func(context.Context) error) error {
	r := &readRequest{ctx: ctx, port: of(ctx), coldRoutes: coldRoutes}
	if r.port != nil {
		if err := r.takePortSlot(r.port.answers); err != nil {
			return err
		}
	}
	defer r.releasePortSlot()
	defer r.forbidTrading()
	return answer(reader.BeforeDownload(context.WithValue(ctx, readRequestKey{}, r), r.tradeForColdSlots))
}

// Queue waits for one of a route's slots, inside RunRead or not.
func Queue(ctx context.Context, slots Slots) (release func(), err error) {
	if r, ok := ctx.Value(readRequestKey{}).(*readRequest); ok {
		return r.queue(slots)
	}
	return func() { slots.Release(1) }, slots.Acquire(ctx, 1)
}

// takePortSlot does nothing if slots is nil.
func (r *readRequest) takePortSlot(slots Slots) error {
	if slots == nil {
		return nil
	}
	err := r.port.awaitAnswer(r.ctx, slots)
	if err == nil {
		r.portSlot = slots
	}
	return err
}

func (r *readRequest) releasePortSlot() (released Slots) {
	if released, r.portSlot = r.portSlot, nil; released != nil {
		released.Release(1)
	}
	return released
}

// forbidTrading keeps a download that outlives the answer from taking slots for it.
func (r *readRequest) forbidTrading() { r.trading.Do(func() {}) }

// queue holds no slot of the port while it waits for the route's.
func (r *readRequest) queue(slots Slots) (release func(), err error) {
	if !slots.TryAcquire(1) {
		released := r.releasePortSlot()
		if err := slots.Acquire(r.ctx, 1); err != nil {
			return nil, err
		}
		if err := r.takePortSlot(released); err != nil {
			slots.Release(1)
			return nil, err
		}
	}
	if r.routeSlot != nil {
		return func() { slots.Release(1) }, nil
	}
	r.routeSlot = slots
	return func() {
		r.forbidTrading()
		r.routeSlot.Release(1)
		r.routeSlot = nil
	}, nil
}

func (r *readRequest) tradeForColdSlots() error {
	r.trading.Do(func() {
		if r.routeSlot != nil && r.coldRoutes.TryAcquire(1) {
			r.routeSlot.Release(1)
			r.routeSlot = r.coldRoutes
		}
		if r.port == nil {
			return
		}
		if !r.port.coldQueue.TryAcquire(1) {
			r.err = fmt.Errorf("%d other queries are waiting for the cold tier: try again", r.port.maxColdQueue)
			return
		}
		defer r.port.coldQueue.Release(1)
		r.releasePortSlot()
		r.err = r.takePortSlot(r.port.coldAnswers)
	})
	return r.err
}
