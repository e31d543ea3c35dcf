package port

import (
	"context"
	"fmt"
	"sync"

	"edgelog/internal/server/gate"
	"edgelog/internal/storage/reader"
	"edgelog/store/strain"
)

// An errand is a reading request, and the places that it holds. Before its first download it gives
// them up for places that only such requests use, so that a slow uplink delays no other.
type errand struct {
	ctx  context.Context
	port *Port // nil on the folder's socket

	answer gate.Gate // of the port: its answers, or its cold answers
	inner  gate.Gate // of the route, or the annex
	annex  gate.Gate

	moving sync.Once
	err    error // of moving
}

type errandKey struct{}

// RunErrand answers a request that reads records, in its turn. While it reads the cold tier, it may
// trade its place at a route's gate for one in the annex.
func RunErrand(ctx context.Context, annex gate.Gate, answer func(context.Context) error) error {
	e := &errand{ctx: ctx, port: of(ctx), annex: annex}
	if e.port != nil {
		if err := e.await(e.port.answers); err != nil {
			return err
		}
	}
	defer e.stepAside()
	defer e.stay()
	return answer(reader.BeforeDownload(context.WithValue(ctx, errandKey{}, e), e.moveToCold))
}

// Enter queues at a route's gate, whether or not the request is an errand.
func Enter(ctx context.Context, g gate.Gate) (leave func(), err error) {
	if e, ok := ctx.Value(errandKey{}).(*errand); ok {
		return e.enter(g)
	}
	return g.Leave, g.Enter(ctx)
}

func (e *errand) await(g gate.Gate) error {
	if g == nil {
		return nil
	}
	err := e.port.awaitAnswer(e.ctx, g)
	if err == nil {
		e.answer = g
	}
	return err
}

func (e *errand) stepAside() (left gate.Gate) {
	if left, e.answer = e.answer, nil; left != nil {
		left.Leave()
	}
	return left
}

// stay keeps a download that outlives the answer from moving it.
func (e *errand) stay() { e.moving.Do(func() {}) }

// enter holds no place of the port while it queues at a route's gate.
func (e *errand) enter(g gate.Gate) (leave func(), err error) {
	if !g.TryEnter() {
		left := e.stepAside()
		if err := g.Enter(e.ctx); err != nil {
			return nil, err
		}
		if err := e.await(left); err != nil {
			g.Leave()
			return nil, err
		}
	}
	if e.inner != nil {
		return g.Leave, nil
	}
	e.inner = g
	return func() {
		e.stay()
		e.inner.Leave()
		e.inner = nil
	}, nil
}

func (e *errand) moveToCold() error {
	e.moving.Do(func() {
		if e.inner != nil && e.annex.TryEnter() {
			e.inner.Leave()
			e.inner = e.annex
		}
		if e.port == nil {
			return
		}
		// One that waits keeps the head that it began with, however many are sealed meanwhile.
		if waiting := len(e.port.coldQueue); waiting >= strainedAnswers && strain.Severe() || !e.port.coldQueue.TryEnter() {
			e.err = fmt.Errorf("%d other queries are waiting for the cold tier: try again", waiting)
			return
		}
		defer e.port.coldQueue.Leave()
		e.stepAside()
		e.err = e.await(e.port.coldAnswers)
	})
	return e.err
}
