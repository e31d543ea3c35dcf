package cold

import (
	"context"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"edgelog/internal/storage/manifest"
)

// SetUploadRate has uploads paced. The function gives the bytes a second that all together may take now, or 0 for any.
func (t *Tiers) SetUploadRate(rate func() int64) { t.meter.uploadRate.Store(&rate) }

// A meter applies the gateway's budgets.
type meter struct {
	reserveDisk  func(bytes int64) (done func(), ok bool)
	countTraffic func(manifest.Traffic)
	uploadRate   atomic.Pointer[func() int64]

	mu   sync.Mutex
	paid time.Time // when the bytes sent so far will have been earned
}

func (m *meter) reserve(bytes int64) (done func(), ok bool) {
	if m.reserveDisk != nil {
		return m.reserveDisk(bytes)
	}
	return func() {}, true
}

func (m *meter) rate() int64 {
	if rate := m.uploadRate.Load(); rate != nil {
		return (*rate)()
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
