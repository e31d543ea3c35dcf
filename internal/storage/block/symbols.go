package block

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"
)

// An integer is stored as one symbol and some raw bits. A small integer is only its symbol. For a larger
// one, the symbol gives the sign and the highest bit, which compress well with Huffman coding. The lower
// bits would not compress, so they are stored raw.
const (
	smallestDirect = -8
	directSymbols  = 136
	positiveBase   = 128 // plus the length in bits, from 8
	negativeBase   = 188 // plus the length of the complement, from 4
)

// A symbolRange is what a symbol stands for: base, with width raw bits flipped.
type symbolRange struct {
	base  int64
	mask  uint64
	width uint64
	step  uint64 // the width, plus tooWide if that is over maxBitsAtOnce
}

const (
	groupSymbols = 32
	tooWide      = 1 << 32
)

var symbolRanges = func() (table [256]symbolRange) {
	for symbol := range directSymbols {
		table[symbol].base = int64(symbol + smallestDirect)
	}
	for length := 4; length < 64; length++ {
		highest := int64(1) << (length - 1)
		table[negativeBase+length] = symbolRange{base: ^highest, mask: uint64(highest - 1), width: uint64(length - 1)}
		if length >= 8 {
			table[positiveBase+length] = symbolRange{base: highest, mask: uint64(highest - 1), width: uint64(length - 1)}
		}
	}
	for symbol, m := range table {
		table[symbol].step = m.width + m.width/(maxBitsAtOnce+1)*tooWide
	}
	return table
}()

// symbolise writes each value's symbol to symbols, and its raw bits to w.
func (w *bitWriter) symbolise(symbols []byte, values []int64) {
	data, at, pending, count := w.room(len(values)), len(w.data), w.pending, w.count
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
		m := &symbolRanges[byte(symbol)]
		width := uint(m.width)
		magnitude &= m.mask
		if width > maxBitsAtOnce {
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

// areSmall reports that no symbol has bits. It looks only at each one's highest bit, so it may say no in error.
func areSmall(symbols []byte) bool {
	const highs = 0x8080808080808080
	word := binary.LittleEndian.Uint64
	for ; len(symbols) >= 32; symbols = symbols[32:] {
		if (word(symbols)|word(symbols[8:])|word(symbols[16:])|word(symbols[24:]))&highs != 0 {
			return false
		}
	}
	return !slices.ContainsFunc(symbols, func(symbol byte) bool { return symbol >= directSymbols })
}

// readSmall fills values from the wanted symbols, which have no bits.
func readSmall(values []int64, symbols []byte, p subset, s scaling) {
	if p.places == nil {
		readDirect(values, symbols[:len(values)], s)
	}
	for i, place := range p.places {
		values[i] = s.next(int64(symbols[place]) + smallestDirect)
	}
}

// readSymbols fills values from the wanted symbols and their bits. It reports false if the bits run out.
func (r *bitReader) readSymbols(values []int64, symbols []byte, p subset, s scaling) bool {
	r.catchUp()
	if p.places == nil {
		r.at = readWithBits(values, symbols[:len(values)], r.data, r.at, s)
	}
	next := uint32(0)
	for i, place := range p.places {
		r.at += countBits(symbols[next:place])
		if !r.isWithin() {
			return false
		}
		m := &symbolRanges[symbols[place]]
		values[i], r.at, next = s.next(m.read(r.data, r.at)), r.at+m.width, place+1
	}
	r.passed = symbols[p.end():]
	return r.isWithin()
}

// read gives the integer whose raw bits are at some place in data.
func (m *symbolRange) read(data []byte, at uint64) int64 {
	word := binary.LittleEndian.Uint64(data[at/8:])>>(at%8) | uint64(data[at/8+8])<<(64-at%8)
	return m.base ^ int64(word&m.mask)
}

// catchUp steps over the bits that the last stream left, which are counted only if a later stream is read.
func (r *bitReader) catchUp() { r.at, r.passed = r.at+countBits(r.passed), nil }

func countBits(symbols []byte) (total uint64) {
	for ; len(symbols) >= 4; symbols = symbols[4:] {
		total += symbolRanges[symbols[0]].width + symbolRanges[symbols[1]].width + symbolRanges[symbols[2]].width + symbolRanges[symbols[3]].width
	}
	for _, symbol := range symbols {
		total += symbolRanges[symbol].width
	}
	return total
}

// These loops are separate functions, so that each can use all the processor's registers.

//go:noinline
func readDirect(values []int64, symbols []byte, s scaling) {
	values, s.offset = values[:len(symbols)], s.offset+s.scale*smallestDirect
	for i, symbol := range symbols {
		s.last = s.next(int64(symbol))
		values[i] = s.last
	}
}

// readWithBits returns the place after the bits that it read. It stops where they run out.
func readWithBits(values []int64, symbols, data []byte, at uint64, s scaling) uint64 {
	for end := 8 * uint64(len(data)-bitSlack); len(symbols) > 0 && at <= end; {
		count := min(len(symbols), groupSymbols)
		if count == groupSymbols {
			after := readGroup((*[groupSymbols]int64)(values), (*[groupSymbols]byte)(symbols), unsafe.Pointer(&data[0]), at, &s)
			if after < tooWide {
				at, s.last, values, symbols = after, values[count-1], values[count:], symbols[count:]
				continue
			}
		}
		for i, symbol := range symbols[:count] {
			m := &symbolRanges[symbol]
			s.last, at = s.next(m.read(data, at)), at+m.width
			values[i] = s.last
		}
		values, symbols = values[count:], symbols[count:]
	}
	return at
}

// readGroup checks no bounds, since the padding holds a whole group. A group with too wide a symbol is read again.
//
//go:noinline
func readGroup(values *[groupSymbols]int64, symbols *[groupSymbols]byte, data unsafe.Pointer, at uint64, s *scaling) uint64 {
	last := s.last
	for i := range values {
		m := &symbolRanges[symbols[i]]
		word := binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(data, uint32(at)/8))[:]) >> (at % 8)
		last = last&s.carry + (s.offset + s.scale*(m.base^int64(word&m.mask)))
		values[i], at = last, at+m.step
	}
	return at
}
