package pack

import "encoding/binary"

// A Reader takes integers and strings from stored bytes. After the first that does not fit, it
// gives zeros and Err reports damage, so callers check once.
type Reader struct {
	rest []byte
	bad  bool
}

// NewReader reads data, and hands out parts of it without copying.
func NewReader(data []byte) Reader { return Reader{rest: data} }

// Uint reads an unsigned varint.
func (r *Reader) Uint() uint64 {
	if len(r.rest) > 0 && r.rest[0] < 0x80 {
		value := r.rest[0]
		r.rest = r.rest[1:]
		return uint64(value)
	}
	value, n := binary.Uvarint(r.rest)
	if n <= 0 {
		r.Fail()
		return 0
	}
	r.rest = r.rest[n:]
	return value
}

// Int reads a signed varint.
func (r *Reader) Int() int64 {
	zigzag := r.Uint()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

// Count reads an unsigned varint that must not exceed limit.
func (r *Reader) Count(limit int) int {
	if value := r.Uint(); limit >= 0 && value <= uint64(limit) {
		return int(value)
	}
	r.Fail()
	return 0
}

// Take reads n bytes. It gives nil if there are fewer.
func (r *Reader) Take(n int) []byte {
	if n < 0 || n > len(r.rest) {
		r.Fail()
		return nil
	}
	taken := r.rest[:n:n]
	r.rest = r.rest[n:]
	return taken
}

// Bytes reads what AppendBytes wrote.
func (r *Reader) Bytes() []byte { return r.Take(r.Count(len(r.rest))) }

// Rest returns the bytes left, without taking them.
func (r *Reader) Rest() []byte { return r.rest }

// Len counts the bytes left.
func (r *Reader) Len() int { return len(r.rest) }

// Fail marks the data as damaged.
func (r *Reader) Fail() { r.rest, r.bad = nil, true }

// Err reports whether anything did not fit.
func (r *Reader) Err() error {
	if r.bad {
		return Damaged("a length or count is out of range")
	}
	return nil
}

// AppendCount appends a length or count as an unsigned varint.
func AppendCount(dst []byte, n int) []byte { return binary.AppendUvarint(dst, uint64(n)) }

// AppendBytes appends data after its length.
func AppendBytes[T ~string | ~[]byte](dst []byte, data T) []byte {
	return append(AppendCount(dst, len(data)), data...)
}

// AppendInts appends signed varints, which Int reads.
func AppendInts(dst []byte, values ...int64) []byte {
	for _, value := range values {
		dst = binary.AppendVarint(dst, value)
	}
	return dst
}
