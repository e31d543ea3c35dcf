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

// WholeLimit is the most that a body which is held whole may take of a memory budget.
func WholeLimit(memory int64) int { return int(min(memory/wholeShare, maxBodyBytes)) }

func tooLargeToHold(limit int) error {
	return reply.Refuse(http.StatusRequestEntityTooLarge,
		"this format is read whole, and the body is over %s: send smaller batches, or give serve more --memory", units.FormatSize(int64(limit)))
}

// Hold reads a body to its end, or to one byte past limit.
func (u *Upload) Hold(body io.Reader, limit int) (buffer []byte, err error) {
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

func (u *Upload) grow(buffer []byte, size, limit int) ([]byte, error) {
	if len(buffer) <= usualWholeBytes && u.length <= usualWholeBytes {
		return append(make([]byte, 0, min(size, usualWholeBytes)+1), buffer...), nil
	}
	large, err := u.largeBuffer(limit)
	return append(large, buffer...), err
}

// largeBuffer is empty, and has room for one byte more than limit.
func (u *Upload) largeBuffer(limit int) ([]byte, error) {
	if err := u.takeHeavy(); err != nil {
		return nil, err
	}
	if cap(u.kit.body) <= limit {
		u.kit.body = make([]byte, 0, limit+1)
	}
	return u.kit.body[: 0 : limit+1], nil
}

// Unsnap gives a whole body that came in snappy's block format.
func (u *Upload) Unsnap(limit int) ([]byte, error) {
	packedLimit := limit / 2 // it is held both packed and unpacked
	if u.length > int64(packedLimit) {
		return nil, tooLargeToHold(packedLimit)
	}
	body, err := u.ForDecoder(false)
	if err != nil {
		return nil, err
	}
	packed, err := u.Hold(body, packedLimit)
	if len(packed) > packedLimit {
		err = tooLargeToHold(packedLimit)
	}
	if err != nil {
		return nil, err
	}
	return u.unsnapped(packed, limit)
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
	if body, err = s2.Decode(body, packed); err != nil {
		return nil, reply.Refuse(http.StatusBadRequest, "the body is not protobuf in snappy's block format: for JSON, send Content-Type: application/json")
	}
	return body, nil
}
