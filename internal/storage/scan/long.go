package scan

import (
	"context"
	"time"

	"edgelog/internal/storage/block"
	"edgelog/store/strain"
)

// A query that has met long records keeps a few of them until it ends: in its page, its answer or its
// visitors. So one such runs at a time, and reads one such block at a time.

const (
	// LongRowBytes is what a long record takes at least. A block of them counts once it takes longBytes.
	LongRowBytes = 8 << 10
	longBytes    = 128 << 10
	// BulkyBytes is what a record takes at least if it fills heads and blocks many times faster than usual ones.
	BulkyBytes = 512
	// longLull is the pause after which long records are no longer arriving.
	longLull = 2 * time.Second
)

// isLong also holds for bulky records while they arrive, when seals and merges take much of the memory.
func (e *Engine) isLong(b *block.Block) bool {
	return b.Decoded >= longBytes && b.Decoded/BulkyBytes >= b.Rows() &&
		(b.Decoded/LongRowBytes >= b.Rows() || e.expectsLong())
}

func (e *Engine) expectsLong() bool {
	arrived := e.longArrived.Load()
	return arrived != nil && time.Since(*arrived) < longLull
}

type admissionKey struct{}

// ExpectLong says that a long record has just arrived.
func (e *Engine) ExpectLong() { e.longArrived.Store(new(time.Now())) }

// Admit has a query wait its turn if long records are arriving, or if memory is short and another reads them.
// Call it before taking the sources: a query that waits with them keeps a head that is sealed meanwhile.
func (e *Engine) Admit(ctx context.Context, q *Query) (_ context.Context, end func()) {
	if q.Nested || !e.expectsLong() && (!e.longReader.IsHeld() || !strain.High()) {
		e.running.Add(1)
		return ctx, func() { e.running.Add(-1) }
	}
	hold := e.longReader.Take(ctx)
	e.running.Add(1)
	return context.WithValue(ctx, admissionKey{}, hold), func() {
		e.running.Add(-1)
		hold.End()
	}
}

// Running counts the queries that were admitted and have not ended.
func (e *Engine) Running() int { return int(e.running.Load()) }

// beginLong gives up its core while it waits. The end keeps none of the buffers that the block made grow.
func (r *run) beginLong(buf *buffers) (end func()) {
	<-r.turns
	r.admitting.Do(func() {
		if r.admission, _ = r.ctx.Value(admissionKey{}).(*strain.Hold); r.admission == nil && !r.Nested {
			r.admission = r.longReader.Take(r.ctx)
			r.endAdmission = r.admission.End
		}
	})
	leave := strain.Alone()
	r.turns <- struct{}{}
	return func() {
		if *buf = (buffers{}); r.admission != nil {
			r.admission.Moved()
		}
		leave()
	}
}
