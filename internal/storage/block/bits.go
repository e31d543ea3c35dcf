package block

import (
	"encoding/binary"
	"slices"
	"unsafe"
)

const (
	// maxBitsAtOnce is what an eight-byte word holds from any place in its first byte.
	maxBitsAtOnce = 56
	// bitSlack is the padding that a bitReader needs after its data.
	bitSlack = 8*groupSymbols + 16
)

// A bitWriter makes a column's chunk of raw bits, lowest first.
type bitWriter struct {
	data    []byte
	pending uint64
	count   uint // of pending bits; under 8
}

// room returns the data, lengthened so that it can take that many more integers.
func (w *bitWriter) room(integers int) []byte {
	data := slices.Grow(w.data, 8*(integers+2))
	return data[:cap(data)]
}

// pack writes each value's distance from least in the same number of bits.
func (w *bitWriter) pack(values []int64, least int64, width uint) {
	data, at, pending, count := w.room(len(values)), len(w.data), w.pending, w.count
	write := func(word uint64, width uint) {
		pending, count = pending|word<<(count&7), count+width
		binary.LittleEndian.PutUint64(data[at:], pending)
		at, pending, count = at+int(count/8), pending>>(count&56), count&7
	}
	for ; len(values) >= 4 && 4*width <= maxBitsAtOnce; values = values[4:] {
		a, b, c, d := values[0]-least, values[1]-least, values[2]-least, values[3]-least
		write(uint64(a|b<<(width&15)|(c|d<<(width&15))<<(2*width&31)), 4*width)
	}
	for ; len(values) > 0 && width > maxBitsAtOnce; values = values[1:] {
		write(uint64(uint32(values[0]-least)), 32)
		write(uint64(values[0]-least)>>32, width-32)
	}
	for _, value := range values {
		write(uint64(value-least), width)
	}
	w.data, w.pending, w.count = data[:at], pending, count
}

// flush returns all that was written, valid until the next write, and starts afresh.
func (w *bitWriter) flush() []byte {
	data := w.data
	if w.count > 0 {
		data = append(data, byte(w.pending))
	}
	*w = bitWriter{data: data[:0]}
	return data
}

// A scaling turns a stream's stored numbers into its integers.
type scaling struct {
	offset, scale int64
	carry         int64 // a mask: all ones if each integer is stored as a difference from the last
	last          int64
}

func (s scaling) next(stored int64) int64 { return s.last&s.carry + (s.offset + s.scale*stored) }

type bitReader struct {
	data   []byte
	at     uint64 // in bits
	passed []byte // symbols whose bits come next
}

func (r *bitReader) isWithin() bool { return r.at <= 8*uint64(len(r.data)-bitSlack) }

// readPacked fills values with the wanted integers of a stream of one width. It reports false if the bits run out.
func (r *bitReader) readPacked(values []int64, p subset, width uint64, s scaling) bool {
	r.catchUp()
	at := r.at
	r.at += uint64(p.total) * width
	if !r.isWithin() {
		return false
	}
	raw := symbolRange{mask: 1<<width - 1}
	switch {
	case p.places != nil:
		for i, place := range p.places {
			values[i] = s.next(raw.read(r.data, at+uint64(place)*width))
		}
	case width <= maxBitsAtOnce:
		unpackBits(values, unsafe.Pointer(&r.data[0]), at, width, s)
	default:
		for i := range values {
			s.last, at = s.next(raw.read(r.data, at)), at+width
			values[i] = s.last
		}
	}
	return true
}

//go:noinline
func unpackBits(values []int64, data unsafe.Pointer, at, width uint64, s scaling) {
	mask := uint64(1)<<width - 1
	for i := range values {
		word := binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(data, at/8))[:]) >> (at % 8)
		s.last, at = s.next(int64(word&mask)), at+width
		values[i] = s.last
	}
}
