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
	sent  atomic.Int64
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
	b.sent.Add(int64(n))
	return n, err
}

// A meteredBucket counts a bucket's traffic and paces its uploads.
type meteredBucket struct {
	bucket backend
	url    string
	meter  *meter
}

func (b meteredBucket) count(traffic store.Traffic) {
	if budgets := b.meter.budgets.Load(); budgets != nil {
		traffic.Tier = b.url
		budgets.Ledger.CountTraffic(traffic)
	}
}

func (b meteredBucket) Probe(ctx context.Context, prefix string) error {
	b.count(store.Traffic{Lists: 1})
	return b.bucket.Probe(ctx, prefix)
}

func (b meteredBucket) Put(ctx context.Context, name string, body io.Reader, size int64, sum []byte) error {
	paced := &pacedBody{ctx: ctx, body: body, meter: b.meter}
	err := b.bucket.Put(ctx, name, paced, size, sum)
	b.count(store.Traffic{Puts: 1, Uploaded: paced.sent.Load()})
	return err
}

func (b meteredBucket) Size(ctx context.Context, name string) (int64, error) {
	b.count(store.Traffic{Gets: 1})
	return b.bucket.Size(ctx, name)
}

func (b meteredBucket) Read(ctx context.Context, name string, size int64, p []byte, offset int64) (int64, error) {
	downloaded, err := b.bucket.Read(ctx, name, size, p, offset)
	b.count(store.Traffic{Gets: 1, Downloaded: downloaded})
	return downloaded, err
}

func (b meteredBucket) List(ctx context.Context, prefix string, visit func(name string, size int64, modified time.Time)) error {
	const namesInReply = 1000
	var names int64
	err := b.bucket.List(ctx, prefix, func(name string, size int64, modified time.Time) {
		names++
		visit(name, size, modified)
	})
	b.count(store.Traffic{Lists: 1 + names/namesInReply})
	return err
}

func (b meteredBucket) Delete(ctx context.Context, name string) error {
	b.count(store.Traffic{Deletes: 1})
	return b.bucket.Delete(ctx, name)
}
