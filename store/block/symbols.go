package block

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"unsafe"
)

// An integer is one symbol and some raw bits. Small ones are their symbol alone. For others the
// symbol gives the sign and the highest bit, which Huffman coding shrinks, and the lower bits,
// which nothing would, bypass it.
const (
	smallestDirect = -8
	directSymbols  = 136
	positiveBase   = 128 // plus the length in bits, from 8
	negativeBase   = 188 // plus the length of the complement, from 4
)

// A meaning is what a symbol stands for: base, with width raw bits flipped.
type meaning struct {
	base  int64
	mask  uint64
	width uint64
	_     uint64 // a size of 32 makes indexing a shift
}

var meanings = func() (table [256]meaning) {
	for symbol := range directSymbols {
		table[symbol].base = int64(symbol + smallestDirect)
	}
	for length := 4; length < 64; length++ {
		highest := int64(1) << (length - 1)
		table[negativeBase+length] = meaning{base: ^highest, mask: uint64(highest - 1), width: uint64(length - 1)}
		if length >= 8 {
			table[positiveBase+length] = meaning{base: highest, mask: uint64(highest - 1), width: uint64(length - 1)}
		}
	}
	return table
}()

// maxBitsAtOnce is what an eight-byte word holds from any place in its first byte.
const maxBitsAtOnce = 56

type bitWriter struct {
	data    []byte
	pending uint64
	count   uint // of pending bits; under 8
}

// symbolise writes each value's symbol to symbols, and its raw bits to w.
func (w *bitWriter) symbolise(symbols []byte, values []int64) {
	at, pending, count := len(w.data), w.pending, w.count
	data := slices.Grow(w.data, 8*len(values)+16)
	data = data[:cap(data)]
	symbols = symbols[:len(values)]
	for i, value := range values {
		// Small and large values are mixed at random, so this does the same work for both rather than branch.
		sign := value >> 63
		magnitude := uint64(value ^ sign)
		symbol := positiveBase + int64(bits.Len64(magnitude|1)) + sign&(negativeBase-positiveBase)
		if uint64(value-smallestDirect) < directSymbols {
			symbol = value - smallestDirect
		}
		symbols[i] = byte(symbol)
		m := &meanings[byte(symbol)]
		width := uint(m.width)
		if magnitude &= m.mask; width > maxBitsAtOnce {
			pending |= magnitude & 0xff << count
			data[at] = byte(pending)
			at, pending, magnitude, width = at+1, pending>>8, magnitude>>8, width-8
		}
		pending, count = pending|magnitude<<(count&7), count+width
		binary.LittleEndian.PutUint64(data[at:], pending)
		at, pending, count = at+int(count/8), pending>>(count&56), count&7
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

// bitSlack is the padding that a bitReader needs after its data.
const bitSlack = 16

type bitReader struct {
	data []byte
	at   uint64 // in bits
}

// read sets each value to offset plus scale times the integer of its symbol. It passes over the
// symbols that are left, and reports false if the bits run out.
func (r *bitReader) read(values []int64, symbols []byte, offset, scale int64) bool {
	// The bits are counted first, so that the loop that reads them has no test to make.
	var total, tooWide uint64
	if len(r.data) > bitSlack {
		total, tooWide = countBits(symbols)
	}
	if r.at+total > 8*uint64(len(r.data)-bitSlack) {
		return false
	}
	switch symbols = symbols[:len(values)]; {
	case total == 0:
		readDirect(values, symbols, offset+scale*smallestDirect, scale)
	case tooWide == 0:
		readShort(values, symbols, unsafe.Pointer(&r.data[0]), r.at, offset, scale)
	default:
		at := r.at
		for i, symbol := range symbols {
			m := &meanings[symbol]
			word := binary.LittleEndian.Uint64(r.data[at/8:])>>(at%8) | uint64(r.data[at/8+8])<<(64-at%8)
			values[i], at = offset+scale*(m.base^int64(word&m.mask)), at+m.width
		}
	}
	r.at += total
	return true
}

// bitCounts has each symbol's width, and 1 in its upper half if that is over maxBitsAtOnce.
var bitCounts = func() (table [256]uint64) {
	for symbol, m := range meanings {
		table[symbol] = m.width | m.width/(maxBitsAtOnce+1)<<32
	}
	return table
}()

func countBits(symbols []byte) (total, tooWide uint64) {
	var sum uint64
	for ; len(symbols) >= 4; symbols = symbols[4:] {
		sum += bitCounts[symbols[0]] + bitCounts[symbols[1]] + bitCounts[symbols[2]] + bitCounts[symbols[3]]
	}
	for _, symbol := range symbols {
		sum += bitCounts[symbol]
	}
	return sum & math.MaxUint32, sum >> 32
}

// These loops stand alone so that each has all the registers.

//go:noinline
func readDirect(values []int64, symbols []byte, offset, scale int64) {
	values = values[:len(symbols)]
	for i, symbol := range symbols {
		values[i] = offset + scale*int64(symbol)
	}
}

//go:noinline
func readShort(values []int64, symbols []byte, data unsafe.Pointer, at uint64, offset, scale int64) {
	values = values[:len(symbols)]
	for i, symbol := range symbols {
		m := &meanings[symbol]
		word := binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(data, at/8))[:]) >> (at % 8)
		values[i], at = offset+scale*(m.base^int64(word&m.mask)), at+m.width
	}
}
