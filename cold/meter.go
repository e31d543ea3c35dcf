package cold

import (
	"context"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"edgelog/store"
)

// A Ledger is the part of a store.Store that keeps the accounts of the disk and the uplink.
type Ledger interface {
	Reserve(bytes int64) (done func(), ok bool)
	CountTraffic(store.Traffic)
}

// Budgets tie the tiers to a gateway's limits.
type Budgets struct {
	Ledger Ledger
	// UploadRate gives the bytes a second that all uploads together may take now, or 0 for any.
	UploadRate func() int64
}

// SetBudgets makes the cache ask for its room, and has requests counted and uploads paced.
func (t *Tiers) SetBudgets(budgets Budgets) { t.meter.budgets.Store(&budgets) }

// A meter applies the budgets, if there are any.
type meter struct {
	budgets atomic.Pointer[Budgets]

	mu   sync.Mutex
	paid time.Time // when the bytes sent so far will have been earned
}

func (m *meter) reserve(bytes int64) (done func(), ok bool) {
	if b := m.budgets.Load(); b != nil {
		return b.Ledger.Reserve(bytes)
	}
	return func() {}, true
}

func (m *meter) rate() int64 {
	if b := m.budgets.Load(); b != nil && b.UploadRate != nil {
		return b.UploadRate()
	}
	return 0
}

// earn waits until bytes may be sent. Nothing is saved up while idle, so there are no bursts.
func (m *meter) earn(ctx context.Context, bytes int, rate int64) error {
	const slack = 20 * time.Millisecond // a timer that fires late must not slow the upload
	m.mu.Lock()
	if idle := time.Now().Add(-slack); m.paid.Before(idle) {
		m.paid = idle
	}
	m.paid = m.paid.Add(time.Duration(bytes) * time.Second / time.Duration(rate))
	wait := time.Until(m.paid)
	m.mu.Unlock()
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// A pacedBody is read no faster than the upload rate.
type pacedBody struct {
	ctx   context.Context
	body  io.Reader
	meter *meter
}

func (b *pacedBody) Read(p []byte) (int, error) {
	const stepsASecond = 4 // so that a slow upload is never taken for a silent one
	rate := b.meter.rate()
	if rate > 0 {
		p = p[:min(int64(len(p)), rate/stepsASecond+1)]
	}
	n, err := b.body.Read(p)
	if rate > 0 && n > 0 {
		if err := b.meter.earn(b.ctx, n, rate); err != nil {
			return 0, err
		}
	}
	return n, err
}

// A pacedBucket keeps its uploads to the rate.
type pacedBucket struct {
	backend
	meter *meter
}

func (b pacedBucket) Put(ctx context.Context, name string, body io.Reader, size int64, sum []byte) error {
	return b.backend.Put(ctx, name, &pacedBody{ctx: ctx, body: body, meter: b.meter}, size, sum)
}
