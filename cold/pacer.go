package cold

import (
	"context"
	"io"
	"math"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// chunksPerSecond keeps a slow upload sending often enough that it is never taken for a dead one.
const chunksPerSecond = 4

// A Pacer keeps the uploads that share it to one rate. A nil Pacer sets no limit.
type Pacer struct {
	bytesPerSecond func() int64

	mutex   sync.Mutex // keeps the limiter's settings together with the reservation that they are for
	limiter rate.Limiter
}

// NewPacer takes a function that gives the present limit, or 0 for none. It is asked again for
// each chunk, so a change applies to uploads that are under way.
func NewPacer(bytesPerSecond func() int64) *Pacer { return &Pacer{bytesPerSecond: bytesPerSecond} }

// pace returns a body that is read no faster than the rate.
func (p *Pacer) pace(ctx context.Context, body io.Reader) io.Reader {
	if p == nil {
		return body
	}
	return pacedBody{ctx, body, p}
}

// reserve says how long to wait before sending at most one chunk.
func (p *Pacer) reserve(bytes int, limit int64) time.Duration {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.limiter.SetLimit(rate.Limit(limit))
	p.limiter.SetBurst(chunkBytes(limit))
	return p.limiter.ReserveN(time.Now(), bytes).Delay()
}

func chunkBytes(limit int64) int { return int(min(limit/chunksPerSecond+1, math.MaxInt32)) }

type pacedBody struct {
	ctx   context.Context
	body  io.Reader
	pacer *Pacer
}

func (b pacedBody) Read(p []byte) (int, error) {
	limit := b.pacer.bytesPerSecond()
	if limit <= 0 {
		return b.body.Read(p)
	}
	n, err := b.body.Read(p[:min(len(p), chunkBytes(limit))])
	select {
	case <-time.After(b.pacer.reserve(n, limit)):
		return n, err
	case <-b.ctx.Done():
		return 0, context.Cause(b.ctx)
	}
}
