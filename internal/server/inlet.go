package server

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
	"weak"

	"edgelog/internal/source/unpack"
	"edgelog/store"
)

const (
	// A body waits for its end in chunks, so it holds no more than it has sent. If it is too long for
	// that, or the chunks run out, it needs a lane: the right to keep other buffers waiting on the network.
	freeChunkBytes = 4 << 10
	chunkBytes     = 16 << 10
	maxChunks      = 192
	chunksPerBody  = 64
	maxLanes       = 6 // half of the store's buffers

	// A sender that falls this far behind this rate is cut off, but only if others wait for what it holds.
	slowBytesPerSecond = 8 << 10
	slowGrace          = time.Second
	slowPoll           = 100 * time.Millisecond

	maxGzips     = 8 // more than the lanes, so that senders on the network cannot hold them all
	maxDecoders  = 4 // of shippers' formats
	turnPatience = 5 * time.Second
)

// A turnstile is a gate that knows whether anyone waits, and at which nobody waits long.
type turnstile struct {
	gate
	waiting atomic.Int32
}

func (t *turnstile) await(ctx context.Context) error {
	if t.tryEnter() {
		return nil
	}
	t.waiting.Add(1)
	defer t.waiting.Add(-1)
	select {
	case t.gate <- struct{}{}:
		return nil
	case <-time.After(turnPatience):
		return store.ErrBusy
	case <-ctx.Done():
		return ctx.Err()
	}
}

// An inlet lends out the memory for requests' bodies, which bounds it.
type inlet struct {
	chunks gate
	spare  sync.Pool

	lanes, gzips, decoders turnstile
	heavy                  turnstile // for megabytes: a zstd window, or a large body that is held whole

	lastKit  weak.Pointer[heavyKit]    // belongs to whoever is inside heavy
	lastBusy atomic.Pointer[time.Time] // when the store last turned a body away
}

// A heavyKit passes from one request to the next, since the collector would free it too late for the budget.
type heavyKit struct {
	unpack.Unpacker
	body []byte
}

// takeHeavy lends the kit until the request ends.
func (u *upload) takeHeavy() error {
	if err := u.take(&u.heavy); err != nil {
		return err
	}
	if u.kit = u.lastKit.Value(); u.kit == nil {
		u.kit = new(heavyKit)
		u.lastKit = weak.Make(u.kit)
	}
	return nil
}

// largeBuffer is empty, and has room for one byte more than limit.
func (u *upload) largeBuffer(limit int) ([]byte, error) {
	if err := u.takeHeavy(); err != nil {
		return nil, err
	}
	if cap(u.kit.body) <= limit {
		u.kit.body = make([]byte, 0, limit+1)
	}
	return u.kit.body[: 0 : limit+1], nil
}

func newInlet() *inlet {
	in := &inlet{chunks: make(gate, maxChunks), spare: sync.Pool{New: func() any { return new([chunkBytes]byte) }}}
	in.lanes.gate, in.gzips.gate, in.decoders.gate, in.heavy.gate = make(gate, maxLanes), make(gate, maxGzips), make(gate, maxDecoders), make(gate, 1)
	return in
}
