package server

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/klauspost/compress/s2"

	"edgelog/internal/source/unpack"
	"edgelog/internal/text/units"
	"edgelog/store"
)

const (
	maxBodyBytes = 64 << 20 // unpacked
	zstdWindow   = 8 << 20  // no level up to 19 needs more

	// A body that must be held whole may take this share of the memory, and this much without waiting for others.
	wholeShare      = 8
	usualWholeBytes = 1 << 20
)

var errTooLarge = refuse(http.StatusRequestEntityTooLarge,
	"the body is over %d MiB unpacked: send it in parts, or use 'edgelog ingest --server'", maxBodyBytes>>20)

// uploadOf gives the body of a request to a route that needs a right.
func uploadOf(r *http.Request) *upload { return r.Body.(*upload) }

// unpacked gives a body without its compression. It believes Content-Encoding, and without one
// looks at the body if it is text, as ingest does with a file.
func unpacked(r *http.Request, isText bool) (*limitedBody, error) {
	if r.ContentLength > maxBodyBytes {
		return nil, errTooLarge
	}
	u := uploadOf(r)
	packing, body, err := unpack.Plain, io.Reader(u), error(nil)
	switch encoding := strings.ToLower(r.Header.Get("Content-Encoding")); {
	case encoding == "" && isText:
		packing, body, err = unpack.Sniff(body)
	case encoding == "", encoding == "identity", encoding == "snappy" && !isText:
	case encoding == "gzip", encoding == "x-gzip":
		packing = unpack.Gzip
	case encoding == "zstd":
		packing = unpack.Zstd
	default:
		return nil, refuse(http.StatusUnsupportedMediaType, "cannot unpack Content-Encoding %.40q: use gzip or zstd", encoding)
	}
	if err == nil {
		err = u.settle()
	}
	if err == nil {
		body, err = u.unpack(body, packing)
	}
	return &limitedBody{body: body}, badBody(err)
}

func (u *upload) unpack(body io.Reader, packing unpack.Packing) (io.Reader, error) {
	switch packing {
	case unpack.Zstd:
		if err := u.takeHeavy(); err != nil {
			return nil, err
		}
		return u.kit.Reader(body, packing, zstdWindow)
	case unpack.Gzip:
		if err := u.take(&u.gzips); err != nil {
			return nil, err
		}
	}
	return unpack.Reader(body, packing, 0)
}

// A limitedBody fails past maxBodyBytes, and blames every failure on the sender.
type limitedBody struct {
	body  io.Reader
	read  int
	atEnd func()
}

func (b *limitedBody) Read(p []byte) (int, error) {
	n, err := b.body.Read(p)
	if left := maxBodyBytes - b.read; n > left {
		n, err = left, errTooLarge
	}
	if b.read += n; err == io.EOF {
		if b.body = http.NoBody; b.atEnd != nil { // an unpacker's memory need not wait for the sync
			b.atEnd()
		}
	}
	return n, badBody(err)
}

func badBody(err error) error {
	if refused, ok := errors.AsType[*refusal](err); ok {
		return refused
	}
	switch {
	case err == nil, err == io.EOF, errors.Is(err, store.ErrBusy), isStopping(err):
		return err
	case errors.Is(err, unpack.ErrWindow):
		return refuse(http.StatusBadRequest, "the body's zstd window is over %d MiB: use level 19 or lower, without --long", zstdWindow>>20)
	}
	return refuse(http.StatusBadRequest, "cannot read the body: %v", err)
}

func tooLargeToHold(limit int) error {
	return refuse(http.StatusRequestEntityTooLarge,
		"this format is read whole, and the body is over %s: send smaller batches, or give serve more --memory", units.FormatSize(int64(limit)))
}

// start reads a body to its end, or to one byte past limit.
func (u *upload) start(body io.Reader, limit int) (buffer []byte, err error) {
	for size := int(min(max(u.length, freeChunkBytes), int64(limit))); err == nil && len(buffer) <= limit; {
		if len(buffer) == cap(buffer) {
			if buffer, err = u.grow(buffer, size, limit); err != nil {
				return nil, err
			}
			size = min(4*size, limit)
		}
		var n int
		n, err = body.Read(buffer[len(buffer):cap(buffer)])
		buffer = buffer[:len(buffer)+n]
	}
	if err == io.EOF {
		err = nil
	}
	return buffer, err
}

func (u *upload) grow(buffer []byte, size, limit int) ([]byte, error) {
	if len(buffer) <= usualWholeBytes && u.length <= usualWholeBytes {
		return append(make([]byte, 0, min(size, usualWholeBytes)+1), buffer...), nil
	}
	large, err := u.largeBuffer(limit)
	return append(large, buffer...), err
}

// unsnapped undoes snappy's block format, whose start says how long the result is.
func (u *upload) unsnapped(packed []byte, limit int) ([]byte, error) {
	size, err := s2.DecodedLen(packed)
	if err == nil && size > limit || errors.Is(err, s2.ErrTooLarge) {
		return nil, tooLargeToHold(limit)
	}
	var body []byte
	if size > usualWholeBytes {
		if len(packed) > usualWholeBytes {
			packed = bytes.Clone(packed) // it is in the large buffer
		}
		if body, err = u.largeBuffer(limit); err != nil {
			return nil, err
		}
	}
	if body, err = s2.Decode(body, packed); err != nil {
		return nil, refuse(http.StatusBadRequest, "the body is not protobuf in snappy's block format: for JSON, send Content-Type: application/json")
	}
	return body, nil
}
