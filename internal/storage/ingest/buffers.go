package ingest

import (
	"io"
	"runtime"
	"sync"

	"edgelog/internal/parse"
)

const (
	// A piece is the whole records within this many bytes or, if there are none, within parse.CutBytes.
	pieceBytes = 256 << 10
	// A body shorter than this needs no large buffer, so many can be read at once.
	smallBodyBytes = 8 << 10

	maxParsers      = 4
	maxLargeBuffers = 12
	maxLongLines    = 1
)

// pools lend out the memory for reading and parsing bodies, which bounds it.
type pools struct {
	parserTurns, largeBuffers, longLines chan struct{} // each holds what is free
	workers, small, large                sync.Pool
}

func newPools() *pools {
	full := func(n int) chan struct{} {
		tokens := make(chan struct{}, n)
		for range n {
			tokens <- struct{}{}
		}
		return tokens
	}
	return &pools{
		parserTurns: full(min(runtime.GOMAXPROCS(0), maxParsers)), largeBuffers: full(maxLargeBuffers), longLines: full(maxLongLines),
		workers: sync.Pool{New: func() any { return new(worker) }},
		small:   sync.Pool{New: func() any { return new([smallBodyBytes]byte) }},
		large:   sync.Pool{New: func() any { return new([pieceBytes]byte) }},
	}
}

// takeWorker needs a turn, which returnWorker gives back.
func (p *pools) takeWorker() *worker { return p.workers.Get().(*worker) }

func (p *pools) returnWorker(w *worker) {
	w.trim()
	p.workers.Put(w)
	p.parserTurns <- struct{}{}
}

// A window is the part of a body that has been read and not yet stored.
type window struct {
	pools *pools
	body  io.Reader
	wait  func(<-chan struct{}) error
	small *[smallBodyBytes]byte
	large *[pieceBytes]byte
	long  []byte

	buffer []byte // one of the above
	err    error  // of the body
}

func (p *pools) newWindow(body io.Reader, wait func(<-chan struct{}) error) *window {
	small := p.small.Get().(*[smallBodyBytes]byte)
	return &window{pools: p, body: body, wait: wait, small: small, buffer: small[:0]}
}

// pass drops bytes from the start.
func (r *window) pass(length int) { r.buffer = r.buffer[:copy(r.buffer, r.buffer[length:])] }

// fill reparserTurns the next size bytes, or else fewer and the reason. It moves to larger buffers as it must.
func (r *window) fill(size int) ([]byte, error) {
	for r.read(size); r.err == nil && len(r.buffer) < size; r.read(size) {
		if r.large == nil {
			if err := r.wait(r.pools.largeBuffers); err != nil {
				return nil, err
			}
			r.large = r.pools.large.Get().(*[pieceBytes]byte)
			r.buffer = append(r.large[:0], r.buffer...)
			continue
		}
		if err := r.wait(r.pools.longLines); err != nil {
			return nil, err
		}
		r.long = make([]byte, 0, parse.CutBytes)
		r.buffer = append(r.long, r.buffer...)
	}
	if len(r.buffer) < size {
		return r.buffer, r.err
	}
	return r.buffer[:size], nil
}

func (r *window) read(size int) {
	for size = min(size, cap(r.buffer)); r.err == nil && len(r.buffer) < size; {
		var n int
		n, r.err = r.body.Read(r.buffer[len(r.buffer):size])
		r.buffer = r.buffer[:len(r.buffer)+n]
	}
}

func (r *window) release() {
	r.pools.small.Put(r.small)
	if r.large != nil {
		r.pools.large.Put(r.large)
		r.pools.largeBuffers <- struct{}{}
	}
	if r.long != nil {
		r.pools.longLines <- struct{}{}
	}
}
