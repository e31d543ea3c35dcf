package server

import (
	"context"
	"fmt"
	"net/http"
	"sync"

	"edgelog/store"
	"edgelog/store/strain"
)

// An errand is a reading request, and the places that it holds. Before its first download it gives
// them up for places that only such requests use, so that a slow uplink delays no other.
type errand struct {
	ctx  context.Context
	port *Port // nil on the folder's socket

	answer gate // of the port: its answers, or its cold answers
	inner  gate // of the route, or the annex
	annex  gate

	moving sync.Once
	err    error // of moving
}

type errandKey struct{}

// errandOf gives nil for a request that is not one.
func errandOf(r *http.Request) *errand {
	e, _ := r.Context().Value(errandKey{}).(*errand)
	return e
}

func (e *errand) run(answer route, w http.ResponseWriter, r *http.Request) error {
	if e.port != nil {
		if err := e.await(e.port.answers); err != nil {
			return err
		}
	}
	defer e.stepAside()
	defer e.stay()
	return answer(w, r.WithContext(store.BeforeDownload(context.WithValue(e.ctx, errandKey{}, e), e.moveToCold)))
}

func (e *errand) await(g gate) error {
	if g == nil {
		return nil
	}
	err := e.port.awaitAnswer(e.ctx, g)
	if err == nil {
		e.answer = g
	}
	return err
}

func (e *errand) stepAside() (left gate) {
	if left, e.answer = e.answer, nil; left != nil {
		left.leave()
	}
	return left
}

// stay keeps a download that outlives the answer from moving it.
func (e *errand) stay() { e.moving.Do(func() {}) }

// enter holds no place of the port while it queues at a route's gate.
func (e *errand) enter(g gate) (leave func(), err error) {
	if !g.tryEnter() {
		left := e.stepAside()
		if err := g.wait(e.ctx); err != nil {
			return nil, err
		}
		if err := e.await(left); err != nil {
			g.leave()
			return nil, err
		}
	}
	if e.inner != nil {
		return g.leave, nil
	}
	e.inner = g
	return func() {
		e.stay()
		e.inner.leave()
		e.inner = nil
	}, nil
}

func (e *errand) moveToCold() error {
	e.moving.Do(func() {
		if e.inner != nil && e.annex.tryEnter() {
			e.inner.leave()
			e.inner = e.annex
		}
		if e.port == nil {
			return
		}
		// One that waits keeps the head that it began with, however many are sealed meanwhile.
		if waiting := len(e.port.coldQueue); waiting >= strainedAnswers && strain.Severe() || !e.port.coldQueue.tryEnter() {
			e.err = fmt.Errorf("%d other queries are waiting for the cold tier: try again", waiting)
			return
		}
		defer e.port.coldQueue.leave()
		e.stepAside()
		e.err = e.await(e.port.coldAnswers)
	})
	return e.err
}
