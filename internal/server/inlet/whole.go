package inlet

import (
	"bytes"
	"errors"
	"io"
	"net/http"

	"github.com/klauspost/compress/s2"

	"edgelog/internal/server/reply"
	"edgelog/internal/text/units"
)

// A body that must be held whole may take this share of the memory, and this much without waiting for others.
const (
	wholeShare      = 8
	usualWholeBytes = 1 << 20
)

// WholeLimit is the most that a body which is held whole may take.
func (u *Upload) WholeLimit() int { return int(min(u.inlet.budget/wholeShare, maxBodyBytes)) }

func tooLargeToHold(limit int) error {
	return reply.Refuse(http.StatusRequestEntityTooLarge,
		"this format is read whole, and the body is over %s: send smaller batches, or give serve more --memory", units.FormatSize(int64(limit)))
}

// reserveDecoder waits for the memory to decode a body of usual size that is held whole, unless it has that already.
func (u *Upload) reserveDecoder() error {
	return u.reserve(&u.unpackClaim, max(decoderBytes+usualWholeBytes-u.unpackClaim.Bytes(), 0))
}

// Hold reads a body to its end, or to one byte past limit.
func (u *Upload) Hold(body *Body, limit int) (buffer []byte, err error) {
	if body.whole != nil {
		body.Size = len(body.whole)
		return body.whole, nil
	}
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

// HoldAll is Hold for a body that is of no use unless it is whole.
func (u *Upload) HoldAll(body *Body, limit int) ([]byte, error) {
	whole, err := u.Hold(body, limit)
	if len(whole) > limit {
		return nil, tooLargeToHold(limit)
	}
	return whole, err
}

func (u *Upload) grow(buffer []byte, size, limit int) ([]byte, error) {
	if len(buffer) <= usualWholeBytes && u.length <= usualWholeBytes {
		return append(make([]byte, 0, min(size, usualWholeBytes)+1), buffer...), nil
	}
	large, err := u.largeBuffer(limit)
	return append(large, buffer...), err
}

// largeBuffer is empty, and has room for one byte more than limit.
func (u *Upload) largeBuffer(limit int) ([]byte, error) {
	if !u.hasLargeBody {
		if err := u.takeLarge(int64(limit)); err != nil {
			return nil, err
		}
		u.hasLargeBody = true
	}
	if cap(u.large.body) <= limit {
		u.large.body = make([]byte, 0, limit+1)
	}
	return u.large.body[: 0 : limit+1], nil
}

// Unsnap gives a whole body whose format includes snappy's block format, as Loki's protobuf does.
func (u *Upload) Unsnap() ([]byte, error) {
	if u.encoding == "snappy" { // some clients name it, but they pack only once
		u.encoding = ""
	}
	if packedLimit := u.packedLimit(); u.length > int64(packedLimit) {
		return nil, tooLargeToHold(packedLimit)
	}
	body, err := u.ForDecoder(false)
	if err != nil {
		return nil, err
	}
	whole, err := u.readSnappyBlock(body)
	if errors.Is(err, s2.ErrCorrupt) {
		err = reply.Refuse(http.StatusBadRequest, "the body is not protobuf in snappy's block format: for JSON, send Content-Type: application/json")
	}
	return whole, err
}

// snappyBlock gives a body whose Content-Encoding is snappy's block format, which unpacks only whole.
func (u *Upload) snappyBlock() (*Body, error) {
	if err := u.Settle(); err != nil {
		return nil, err
	}
	if err := u.reserveDecoder(); err != nil {
		return nil, err
	}
	whole, err := u.readSnappyBlock(&Body{body: u})
	return &Body{body: bytes.NewReader(whole), whole: whole}, Blame(err)
}

// packedLimit is for a body that is held both packed and unpacked.
func (u *Upload) packedLimit() int { return u.WholeLimit() / 2 }

func (u *Upload) readSnappyBlock(body *Body) ([]byte, error) {
	packed, err := u.HoldAll(body, u.packedLimit())
	if err != nil {
		return nil, err
	}
	return u.unsnapped(packed, u.WholeLimit())
}

// unsnapped undoes snappy's block format, whose start says how long the result is.
func (u *Upload) unsnapped(packed []byte, limit int) ([]byte, error) {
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
	return s2.Decode(body, packed)
}
