package block

import (
	"encoding/binary"
	"math/bits"
	"slices"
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

var symbolBase, symbolBits = func() (base [256]int64, width [256]uint8) {
	for symbol := range directSymbols {
		base[symbol] = int64(symbol + smallestDirect)
	}
	for length := 4; length < 64; length++ {
		base[negativeBase+length], width[negativeBase+length] = ^(1 << (length - 1)), uint8(length-1)
		if length >= 8 {
			base[positiveBase+length], width[positiveBase+length] = 1<<(length-1), uint8(length-1)
		}
	}
	return base, width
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
		width := uint(symbolBits[byte(symbol)]) & 63
		if magnitude &= 1<<width - 1; width > maxBitsAtOnce {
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
	at   uint // in bits
}

// read sets each value to offset plus scale times the integer of its symbol. It reports false
// if the bits run out.
func (r *bitReader) read(values []int64, symbols []byte, offset, scale int64) bool {
	data, at := r.data, r.at
	last := uint(len(data) - bitSlack)
	values = values[:len(symbols)]
	if last == 0 {
		for i, symbol := range symbols {
			values[i] = offset + scale*symbolBase[symbol]
		}
		return true
	}
	for i, symbol := range symbols {
		width := uint(symbolBits[symbol]) & 63
		from := (*[9]byte)(data[min(at/8, last):])
		word := binary.LittleEndian.Uint64(from[:]) >> (at % 8)
		if width > maxBitsAtOnce {
			word |= uint64(from[8]) << (64 - at%8)
		}
		values[i], at = offset+scale*(symbolBase[symbol]^int64(word&(1<<width-1))), at+width
	}
	r.at = at
	return at <= 8*last
}
