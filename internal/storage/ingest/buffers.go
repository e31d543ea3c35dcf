package ingest

import (
	"io"
	"sync"

	"edgelog/internal/memory"
	"edgelog/internal/parse"
)

const (
	// A piece is the whole records within this many bytes or, if there are none, within parse.CutBytes.
	pieceBytes = 512 << 10
	// A body shorter than this needs no large buffer, so many can be read at once.
	smallBodyBytes = 8 << 10
)

var smallBuffers = sync.Pool{New: func() any { return new([smallBodyBytes]byte) }}

// A window is the part of a body that has been read and not yet stored.
type window struct {
	grow   func(claim *memory.Claim, bytes int64) error
	body   io.Reader
	claim  memory.Claim // for the buffer, unless that is the small one
	small  *[smallBodyBytes]byte
	large  *[pieceBytes]byte
	spares *spares[[pieceBytes]byte]

	buffer []byte // one of the above, or one that holds the longest record
	err    error  // of the body
}

// newWindow takes the function that waits for the memory of a larger buffer.
func newWindow(body io.Reader, pieces *spares[[pieceBytes]byte], accountant *memory.Accountant, grow func(*memory.Claim, int64) error) *window {
	small := smallBuffers.Get().(*[smallBodyBytes]byte)
	return &window{grow: grow, body: body, spares: pieces, claim: accountant.Claim(memory.Piece), small: small, buffer: small[:0]}
}

// pass drops bytes from the start.
func (r *window) pass(length int) { r.buffer = r.buffer[:copy(r.buffer, r.buffer[length:])] }

// fill returns the next size bytes, or else fewer and the reason. It moves to larger buffers as it must.
func (r *window) fill(size int) ([]byte, error) {
	for r.read(size); r.err == nil && len(r.buffer) < size; r.read(size) {
		if err := r.enlarge(); err != nil {
			return nil, err
		}
	}
	if len(r.buffer) < size {
		return r.buffer, r.err
	}
	return r.buffer[:size], nil
}

// enlarge moves to the next size of buffer.
func (r *window) enlarge() error {
	if r.large == nil {
		if err := r.grow(&r.claim, pieceBytes); err != nil {
			return err
		}
		r.large = r.spares.get()
		r.buffer = append(r.large[:0], r.buffer...)
		return nil
	}
	if err := r.grow(&r.claim, parse.CutBytes); err != nil {
		return err
	}
	r.buffer = append(make([]byte, 0, parse.CutBytes), r.buffer...)
	return nil
}

func (r *window) read(size int) {
	for size = min(size, cap(r.buffer)); r.err == nil && len(r.buffer) < size; {
		var n int
		n, r.err = r.body.Read(r.buffer[len(r.buffer):size])
		r.buffer = r.buffer[:len(r.buffer)+n]
	}
}

func (r *window) release() {
	smallBuffers.Put(r.small)
	if r.large != nil {
		r.spares.put(r.large)
	}
	r.claim.Release()
}
