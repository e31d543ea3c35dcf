// Package inlet reads and unpacks requests' bodies within a memory budget, and cuts off a slow sender
// who keeps others waiting.
package inlet

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
	"weak"

	"edgelog/internal/server/gate"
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

	maxUnpackers = 8 // more than the lanes, so that senders on the network cannot hold them all
	maxDecoders  = 4 // of shippers' formats
	turnPatience = 5 * time.Second
)

// A turnstile is a gate that knows whether anyone waits, and at which nobody waits long.
type turnstile struct {
	gate.Gate
	waiting atomic.Int32
}

func (t *turnstile) await(ctx context.Context) error {
	if t.TryEnter() {
		return nil
	}
	t.waiting.Add(1)
	defer t.waiting.Add(-1)
	if entered, err := t.EnterBefore(ctx, time.After(turnPatience)); entered || err != nil {
		return err
	}
	return store.ErrBusy
}

// An Inlet lends out the memory for requests' bodies, which bounds it.
type Inlet struct {
	memory func() int64 // the budget of the whole process
	chunks gate.Gate
	spare  sync.Pool

	lanes, unpackers, decoders turnstile
	heavy                      turnstile // for megabytes: a zstd window, or a large body that is held whole

	lastKit  weak.Pointer[heavyKit]    // belongs to whoever is inside heavy
	lastBusy atomic.Pointer[time.Time] // when the store last turned a body away
}

// New gives an inlet with nothing lent.
func New(memory func() int64) *Inlet {
	in := &Inlet{memory: memory, chunks: make(gate.Gate, maxChunks), spare: sync.Pool{New: func() any { return new([chunkBytes]byte) }}}
	in.lanes.Gate, in.unpackers.Gate, in.decoders.Gate, in.heavy.Gate = make(gate.Gate, maxLanes), make(gate.Gate, maxUnpackers), make(gate.Gate, maxDecoders), make(gate.Gate, 1)
	return in
}

// A heavyKit passes from one request to the next, since the collector would free it too late for the budget.
type heavyKit struct {
	unpack.Unpacker
	body []byte
}

// takeHeavy lends the kit until the request ends.
func (u *Upload) takeHeavy() error {
	if err := u.take(&u.inlet.heavy); err != nil {
		return err
	}
	if u.kit = u.inlet.lastKit.Value(); u.kit == nil {
		u.kit = new(heavyKit)
		u.inlet.lastKit = weak.Make(u.kit)
	}
	return nil
}
