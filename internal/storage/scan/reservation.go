package scan

import (
	"context"
	"sync"
	"time"

	"edgelog/internal/memory"
)

// stallPatience is how long a query may wait for its reader or the cold tier and keep memory that others need.
const stallPatience = time.Second

// A reservation is the memory that one query keeps between blocks. It is safe for concurrent use.
//
// A query that is kept waiting from outside loses its reservation to those who need the memory, and queues
// for it again when it goes on. So a stalled reader holds up nobody, and neither does one that runs a query itself.
type reservation struct {
	accountant *memory.Accountant
	isNested   bool // it takes what it needs without waiting, since the outer query would keep it waiting

	mutex       sync.Mutex
	claim       memory.Claim
	rowBytes    int64 // for copies of the longest records so far, which stay until the query ends
	waits       int   // that are under way
	waitingFrom time.Time
	dropPage    func() // frees the page that the reader is taking, if there is one
	watchdog    *time.Timer
}

type reservationKey struct{}

func (e *Engine) newReservation(q *Query) *reservation {
	return &reservation{accountant: e.memory, isNested: q.Nested, claim: e.memory.Claim(memory.Answer)}
}

// Admit waits until there is memory for another query, which is then to run with the context that it returns.
// Call it before taking the sources: a query that waits with them keeps the heads that are sealed meanwhile.
func (e *Engine) Admit(ctx context.Context, q *Query) (_ context.Context, end func()) {
	reserved := e.newReservation(q)
	_ = reserved.ensure(ctx, smallPageBytes, 0) // it fails only if ctx has ended, which the query will notice
	return context.WithValue(ctx, reservationKey{}, reserved), reserved.release
}

// ensure waits until the reservation covers a page, and the copies of a record.
func (r *reservation) ensure(ctx context.Context, pageBytes, rowBytes int64) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.rowBytes = max(r.rowBytes, rowBytes)
	bytes := pageBytes + r.rowBytes
	if r.isNested {
		r.claim.Set(max(bytes, r.claim.Bytes()))
		return nil
	}
	return r.claim.Grow(ctx, bytes-r.claim.Bytes())
}

// tryResize makes the reservation fit a page of another size, if that needs no waiting.
func (r *reservation) tryResize(pageBytes int64) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	bytes := pageBytes + r.rowBytes
	if bytes > r.claim.Bytes() {
		return r.claim.TryGrow(bytes - r.claim.Bytes())
	}
	r.claim.Set(bytes)
	return true
}

// beginWait says that the query is about to wait for its reader or for the cold tier. DropPage may be nil.
func (r *reservation) beginWait(dropPage func()) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.waits++; r.waits > 1 {
		return
	}
	r.waitingFrom, r.dropPage = time.Now(), dropPage
	if r.watchdog == nil {
		r.watchdog = time.AfterFunc(stallPatience, r.giveWay)
	}
}

func (r *reservation) endWait() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.waits, r.dropPage = r.waits-1, nil
}

// giveWay is the watchdog. It runs again for as long as the query waits and keeps its memory.
func (r *reservation) giveWay() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	isNeeded := r.accountant.HasWaiters(memory.Answer) || r.accountant.ShouldShrink(memory.Answer)
	switch {
	case r.waits == 0:
		r.watchdog = nil
	case isNeeded && time.Since(r.waitingFrom) >= stallPatience:
		if r.dropPage != nil {
			r.dropPage()
		}
		r.claim.Release()
		fallthrough
	default:
		r.watchdog.Reset(stallPatience / 4)
	}
}

func (r *reservation) release() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.watchdog != nil {
		r.watchdog.Stop()
	}
	r.claim.Release()
}
