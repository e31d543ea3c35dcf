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
		if uint64(value-smallestDirect) < directSymbols {
			symbols[i] = byte(value - smallestDirect)
			continue
		}
		sign := value >> 63
		magnitude := uint64(value ^ sign)
		width := uint(bits.Len64(magnitude)-1) & 63
		symbols[i] = byte(positiveBase + 1 + int64(width) + sign&(negativeBase-positiveBase))
		if magnitude ^= 1 << width; width > maxBitsAtOnce {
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
	limit := uint(len(data)-bitSlack) * 8
	values = values[:len(symbols)]
	for i, symbol := range symbols {
		value := symbolBase[symbol]
		if symbol >= directSymbols {
			width := uint(symbolBits[symbol]) & 63
			if at+width > limit {
				return false
			}
			word := binary.LittleEndian.Uint64(data[at/8:]) >> (at % 8)
			if width > maxBitsAtOnce {
				word |= uint64(data[at/8+8]) << (64 - at%8)
			}
			value, at = value^int64(word&(1<<width-1)), at+width
		}
		values[i] = offset + scale*value
	}
	r.at = at
	return true
}
