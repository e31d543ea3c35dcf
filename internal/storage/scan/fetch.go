package scan

import (
	"context"
	"slices"
	"sync"
)

// maxAhead bounds the sources of other gateways that are fetched before their turn.
const maxAhead = 8

// Fetch downloads the blocks that a query could read, and decodes none.
func (e *Engine) Fetch(ctx context.Context, sources []Source, q Query) (Result, error) {
	q.Where = nil
	r := e.newRun(ctx, sources, q)
	defer r.finish()
	return r.fetchAll(), context.Cause(ctx)
}

func (r *run) fetchAll() Result {
	for _, t := range r.reach(&r.span) {
		if r.ctx.Err() != nil {
			break
		}
		if r.openTask(t) {
			r.blocks.Add(int64(len(t.wanted)))
			for batch := range slices.Chunk(t.wanted, maxBatch) {
				if !r.prefetch(t, batch) {
					break
				}
			}
		}
		r.closeSources()
	}
	return r.result()
}

// A lookahead fetches objects before the query comes to them, so that it does not wait for each round trip.
type lookahead struct {
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
	next    int // the first task that is not being fetched yet
}

// lookAhead starts to fetch the sources after the current one. A query with a limit may stop before
// them, so it looks no further ahead than the number of sources that it has already read.
func (r *run) lookAhead(current int, span *span) {
	a, depth := &r.ahead, maxAhead
	if r.Limit > 0 && r.newVisitor == nil {
		depth = min(depth, int(r.segments)-1)
	}
	if a.cancel == nil {
		a.ctx, a.cancel = context.WithCancel(r.ctx)
	}
	for a.next = max(a.next, current+1); a.next <= current+depth && a.next < len(r.order); a.next++ {
		if t := r.order[a.next]; t.Members == nil && span.overlaps(t.Oldest, t.Newest) {
			early := &run{Engine: r.Engine, Query: r.Query, ctx: a.ctx, span: *span, order: []*task{{Source: t.Source}}, allIsMeta: r.allIsMeta}
			early.reserved = r.newReservation(&r.Query) // which stays empty, since it decodes nothing
			early.Where = nil
			a.running.Go(func() {
				defer early.finish()
				early.fetchAll() // a failure recurs, and is reported, when the query gets there
			})
		}
	}
}

// finish releases all that the run holds, and waits for its goroutines.
func (r *run) finish() {
	if !r.isAdmitted {
		defer r.reserved.release()
	}
	if r.closeSources(); r.ahead.cancel != nil {
		r.ahead.cancel()
		r.ahead.running.Wait()
	}
}
