package store

import (
	"bytes"
	"errors"
	"io"
	"runtime"
	"sync"

	"edgelog/store/parse"
)

const (
	// A piece is the whole lines within this many bytes, or one longer line. Pieces depend on the
	// body alone, not on how it arrives, so that a retry is cut in the same places.
	pieceBytes = 256 << 10
	// A body shorter than this needs no large buffer, so many can be read at once.
	smallBodyBytes = 8 << 10
	longLineBytes  = parse.MaxRecordBytes + len("\ufeff\r\n")

	maxParsers      = 4
	maxLargeBuffers = 12
	maxLongLines    = 1
)

// An intake lends out the memory for reading and parsing bodies, which bounds it.
type intake struct {
	turns, largeBuffers, longLines chan struct{} // each holds what is free
	workers, small, large          sync.Pool
}

func newIntake() *intake {
	full := func(n int) chan struct{} {
		tokens := make(chan struct{}, n)
		for range n {
			tokens <- struct{}{}
		}
		return tokens
	}
	return &intake{
		turns: full(min(runtime.GOMAXPROCS(0), maxParsers)), largeBuffers: full(maxLargeBuffers), longLines: full(maxLongLines),
		workers: sync.Pool{New: func() any { return new(intakeWorker) }},
		small:   sync.Pool{New: func() any { return new([smallBodyBytes]byte) }},
		large:   sync.Pool{New: func() any { return new([pieceBytes]byte) }},
	}
}

// takeWorker needs a turn, which returnWorker gives back.
func (in *intake) takeWorker() *intakeWorker { return in.workers.Get().(*intakeWorker) }

func (in *intake) returnWorker(w *intakeWorker) {
	w.trim()
	in.workers.Put(w)
	in.turns <- struct{}{}
}

var errLineTooLong = errors.New(parse.TooLong)

// A pieceReader cuts a body into pieces.
type pieceReader struct {
	*intake
	body  io.Reader
	wait  func(<-chan struct{}) error
	small *[smallBodyBytes]byte
	large *[pieceBytes]byte
	long  []byte

	buffer []byte // what has been read; one of the above
	taken  int    // by the last piece
	err    error  // of the body
}

func (in *intake) newPieceReader(body io.Reader, wait func(<-chan struct{}) error) *pieceReader {
	small := in.small.Get().(*[smallBodyBytes]byte)
	return &pieceReader{intake: in, body: body, wait: wait, small: small, buffer: small[:0]}
}

// next returns a piece, valid until the next call. The last comes with io.EOF or the body's failure.
// With errLineTooLong it has passed over one line.
func (r *pieceReader) next() ([]byte, error) {
	r.buffer, r.taken = r.buffer[:copy(r.buffer, r.buffer[r.taken:])], 0
	if err := r.fill(pieceBytes); err != nil {
		return nil, err
	}
	if len(r.buffer) < pieceBytes {
		return r.last()
	}
	if r.taken = bytes.LastIndexByte(r.buffer[:pieceBytes], '\n') + 1; r.taken > 0 {
		return r.buffer[:r.taken], nil
	}
	if err := r.fill(longLineBytes); err != nil {
		return nil, err
	}
	if r.taken = bytes.IndexByte(r.buffer, '\n') + 1; r.taken > 0 {
		return r.buffer[:r.taken], nil
	}
	if len(r.buffer) < longLineBytes {
		return r.last()
	}
	for r.taken == 0 && len(r.buffer) > 0 {
		r.buffer = r.buffer[:0]
		r.read(longLineBytes)
		r.taken = bytes.IndexByte(r.buffer, '\n') + 1
	}
	return nil, errLineTooLong
}

// last returns what is left. A line that a failure cut short is no record.
func (r *pieceReader) last() ([]byte, error) {
	if r.err == io.EOF {
		return r.buffer, io.EOF
	}
	return r.buffer[:bytes.LastIndexByte(r.buffer, '\n')+1], r.err
}

// fill reads until the buffer has size bytes or the body ends, and moves to larger buffers as it must.
func (r *pieceReader) fill(size int) error {
	for r.read(size); r.err == nil && len(r.buffer) < size; r.read(size) {
		if r.large == nil {
			if err := r.wait(r.largeBuffers); err != nil {
				return err
			}
			r.large = r.intake.large.Get().(*[pieceBytes]byte)
			r.buffer = append(r.large[:0], r.buffer...)
			continue
		}
		if err := r.wait(r.longLines); err != nil {
			return err
		}
		r.long = make([]byte, 0, longLineBytes)
		r.buffer = append(r.long, r.buffer...)
	}
	return nil
}

func (r *pieceReader) read(size int) {
	for size = min(size, cap(r.buffer)); r.err == nil && len(r.buffer) < size; {
		var n int
		n, r.err = r.body.Read(r.buffer[len(r.buffer):size])
		r.buffer = r.buffer[:len(r.buffer)+n]
	}
}

func (r *pieceReader) release() {
	r.intake.small.Put(r.small)
	if r.large != nil {
		r.intake.large.Put(r.large)
		r.largeBuffers <- struct{}{}
	}
	if r.long != nil {
		r.longLines <- struct{}{}
	}
}
