package inlet

import (
	"errors"
	"io"
	"net/http"

	"edgelog/internal/server/reply"
	"edgelog/internal/source/unpack"
	"edgelog/internal/text/charset"
	"edgelog/store"
)

const (
	maxBodyBytes = 64 << 20 // unpacked
	zstdWindow   = 8 << 20  // no level up to 19 needs more
)

var errTooLarge = reply.Refuse(http.StatusRequestEntityTooLarge,
	"the body is over %d MiB unpacked: send it in parts, or use 'edgelog ingest --server'", maxBodyBytes>>20)

// Of gives the body of a request that Open has taken over.
func Of(r *http.Request) *Upload { return r.Body.(*Upload) }

// Stream gives a body of text, for a reader that holds no more than a piece of it.
// It is decoded from the named character encoding, if there is one.
func (u *Upload) Stream(encoding string) (*Body, error) {
	if u.length > maxBodyBytes {
		return nil, errTooLarge
	}
	if u.encoding == "" && u.length > freeChunkBytes && u.inlet.streams.TryAcquire(1) { // which spares the copy into chunks
		u.settled, u.isStreamed = true, true
	}
	body, err := u.unpacked(true)
	if err == nil {
		body.atEnd = u.release
	}
	if err == nil && (u.encoding != "identity" || encoding != "") { // such a body may be the middle of a file
		err = body.decode(encoding)
	}
	return body, err
}

// ForDecoder waits for the body, and for the memory to decode a shipper's format.
func (u *Upload) ForDecoder(isText bool) (*Body, error) {
	if u.length > maxBodyBytes {
		return nil, errTooLarge
	}
	if err := u.Settle(); err != nil {
		return nil, err
	}
	if err := u.reserveDecoder(); err != nil {
		return nil, err
	}
	body, err := u.unpacked(isText)
	if err == nil && isText {
		err = body.decode("")
	}
	return body, err
}

// unpacked gives a body without its compression. It believes Content-Encoding, and without one
// looks at the body if it is text, as ingest does with a file.
func (u *Upload) unpacked(isText bool) (*Body, error) {
	packing, body, err := unpack.Plain, io.Reader(u), error(nil)
	switch encoding := u.encoding; {
	case encoding == "" && isText:
		packing, body, err = unpack.Sniff(body)
	case encoding == "", encoding == "identity":
	case encoding == "gzip", encoding == "x-gzip":
		packing = unpack.Gzip
	case encoding == "zstd":
		packing = unpack.Zstd
	case encoding == "deflate", encoding == "zlib":
		packing = unpack.Deflate
	case encoding == "x-snappy-framed", encoding == "snappy" && u.StartsWith(unpack.SnappyMagic):
		packing = unpack.SnappyFrames
	case encoding == "snappy":
		return u.snappyBlock()
	default:
		return nil, reply.Refuse(http.StatusUnsupportedMediaType, "cannot unpack Content-Encoding %.40q: use gzip, zstd, deflate, zlib or snappy", encoding)
	}
	if err == nil {
		err = u.Settle()
	}
	if err == nil {
		body, err = u.unpack(body, packing)
	}
	return &Body{body: body}, Blame(err)
}

func (u *Upload) unpack(body io.Reader, packing unpack.Packing) (io.Reader, error) {
	switch packing {
	case unpack.Zstd:
		if err := u.takeLarge(zstdWindow); err != nil {
			return nil, err
		}
		return u.large.Reader(body, packing, zstdWindow)
	case unpack.Gzip, unpack.Deflate, unpack.SnappyFrames:
		if err := u.reserve(&u.unpackClaim, unpackerBytes); err != nil {
			return nil, err
		}
	}
	return unpack.Reader(body, packing, 0)
}

// A Body is unpacked. It fails past maxBodyBytes, and blames every failure on the sender.
type Body struct {
	body  io.Reader
	whole []byte // all of it, if it had to be unpacked at once
	Size  int    // so far
	atEnd func()
}

func (b *Body) decode(encoding string) (err error) {
	b.body, err = charset.Reader(b.body, encoding)
	return Blame(err)
}

func (b *Body) Read(p []byte) (int, error) {
	n, err := b.body.Read(p)
	if left := maxBodyBytes - b.Size; n > left {
		n, err = left, errTooLarge
	}
	if b.Size += n; err == io.EOF {
		if b.body = http.NoBody; b.atEnd != nil { // an unpacker's memory need not wait for the sync
			b.atEnd()
		}
	}
	return n, Blame(err)
}

// Blame gives a failure to read a body its status.
func Blame(err error) error {
	if refused, ok := errors.AsType[*reply.Refusal](err); ok {
		return refused
	}
	switch {
	case err == nil, err == io.EOF, errors.Is(err, store.ErrBusy), reply.IsStopping(err):
		return err
	case errors.Is(err, unpack.ErrWindow):
		return reply.Refuse(http.StatusBadRequest, "the body's zstd window is over %d MiB: use level 19 or lower, without --long", zstdWindow>>20)
	}
	return reply.Refuse(http.StatusBadRequest, "cannot read the body: %v", err)
}
