// Package inlet reads and unpacks requests' bodies within the store's memory budget, and cuts off a slow
// sender who keeps others waiting.
package inlet

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
	"weak"

	"golang.org/x/sync/semaphore"

	"edgelog/internal/memory"
	"edgelog/internal/source/unpack"
	"edgelog/store"
)

const (
	// A body waits for its end in chunks, so it holds no more than it has sent. If it is too long for that, or
	// there is no memory for a chunk, it is streamed: larger buffers then wait on the network with it.
	freeChunkBytes = 4 << 10
	chunkBytes     = 16 << 10
	chunksPerBody  = 64
	maxStreams     = 6 // so that senders on the network cannot hold all the store's buffers

	// A sender that falls this far behind this rate is cut off, but only if others wait for what it holds.
	slowBytesPerSecond = 8 << 10
	slowGrace          = time.Second
	slowPoll           = 100 * time.Millisecond

	// unpackerBytes is what gzip, deflate or snappy's stream format takes to read.
	unpackerBytes = 160 << 10
	// decoderBytes is what a decoder of a shipper's format takes beside the body.
	decoderBytes = 512 << 10

	// patience is how long a request waits for memory, or to be streamed, before it is refused.
	patience = 5 * time.Second
)

// An Inlet is what the bodies of all requests share.
type Inlet struct {
	memory *memory.Accountant
	budget int64 // of the whole process
	chunks sync.Pool

	streams       *semaphore.Weighted
	streamWaiters atomic.Int32

	lastLarge weak.Pointer[largeBuffers] // belongs to the one holder of memory.LargeBody
}

// New makes an inlet for a process with that budget of resident memory.
func New(accountant *memory.Accountant, budget int64) *Inlet {
	return &Inlet{memory: accountant, budget: budget, streams: semaphore.NewWeighted(maxStreams),
		chunks: sync.Pool{New: func() any { return new([chunkBytes]byte) }}}
}

// patient gives the context for one wait.
func (u *Upload) patient() (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(u.ctx, patience, store.ErrBusy)
}

// reserve adds bytes to one of the upload's claims, until the request ends.
func (u *Upload) reserve(claim *memory.Claim, bytes int64) error {
	if bytes == 0 || claim.TryGrow(bytes) {
		return nil
	}
	ctx, cancel := u.patient()
	defer cancel()
	return claim.Grow(ctx, bytes)
}

// awaitStream waits until the body may be streamed.
func (u *Upload) awaitStream() error {
	if u.isStreamed = u.inlet.streams.TryAcquire(1); u.isStreamed {
		return nil
	}
	u.inlet.streamWaiters.Add(1)
	defer u.inlet.streamWaiters.Add(-1)
	ctx, cancel := u.patient()
	defer cancel()
	if u.isStreamed = u.inlet.streams.Acquire(ctx, 1) == nil; u.isStreamed {
		return nil
	}
	return context.Cause(ctx)
}

// largeBuffers pass from one request to the next, since the collector would free them too late for the budget.
type largeBuffers struct {
	unpack.Unpacker
	body []byte
}

// takeLarge lends the large buffers until the request ends, and counts bytes more for their use.
func (u *Upload) takeLarge(bytes int64) error {
	if err := u.reserve(&u.largeClaim, bytes); err != nil {
		return err
	}
	if u.large = u.inlet.lastLarge.Value(); u.large == nil {
		u.large = new(largeBuffers)
		u.inlet.lastLarge = weak.Make(u.large)
	}
	return nil
}
