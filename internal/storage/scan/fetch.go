package scan

import (
	"context"
	"slices"
	"sync"
)

// maxAhead bounds the sources of other gateways that are fetched before their turn.
const maxAhead = 8

// Fetch readies the blocks that a query could read, and decodes none.
func (e *Engine) Fetch(ctx context.Context, sources []Source, q Query) (Result, error) {
	q.Where = nil
	r := e.newRun(ctx, sources, q)
	return r.fetchAll(), context.Cause(ctx)
}

func (r *run) fetchAll() Result {
	for i := 0; i < len(r.tasks) && r.ctx.Err() == nil; i++ {
		t := &r.tasks[i]
		if r.openTask(t) {
			r.blocks.Add(int64(len(t.wanted)))
			for wave := range slices.Chunk(t.wanted, maxWave) {
				if !r.prefetch(t, wave) {
					break
				}
			}
		}
		r.closeSources()
	}
	return r.result()
}

// A lookahead hides the round trips of a query that reads many objects of a fleet's bucket.
type lookahead struct {
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
	next    int // task
}

// lookAhead starts to fetch the sources after the current one. A query with a limit may never come
// to them, so it looks only as far ahead as it has come.
func (r *run) lookAhead(current int, span *span) {
	a, depth := &r.ahead, maxAhead
	if r.Limit > 0 && r.newVisitor == nil {
		depth = min(depth, int(r.segments)-1)
	}
	if a.cancel == nil {
		a.ctx, a.cancel = context.WithCancel(r.ctx)
	}
	for a.next = max(a.next, current+1); a.next <= current+depth && a.next < len(r.tasks); a.next++ {
		if t := &r.tasks[a.next]; span.overlaps(t.Oldest, t.Newest) {
			early := &run{Engine: r.Engine, Query: r.Query, ctx: a.ctx, span: *span, tasks: []task{{Source: t.Source}}, metaOnly: r.metaOnly}
			early.Where = nil
			a.running.Go(func() { early.fetchAll() }) // what fails now will in its turn, and is reported then
		}
	}
}

// finish ends all that the run started.
func (r *run) finish() {
	if r.endAdmission != nil {
		r.endAdmission()
	}
	if r.closeSources(); r.ahead.cancel != nil {
		r.ahead.cancel()
		r.ahead.running.Wait()
	}
}
