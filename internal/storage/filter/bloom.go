// Package filter has the compact sets that let a search skip data: Bloom filters and bitmaps.
package filter

import (
	"math"
	"math/bits"
	"slices"
)

// A Bloom tells which keys are certainly not in a set. An empty one rules out nothing.
type Bloom []byte

const (
	// bitsPerKey gives about one false answer in fifty.
	bitsPerKey = 8

	probes = 5
	// lineBytes is the span of one key's bits, so a test reads one cache line.
	lineBytes = 64
)

// NewBloom makes an empty filter with room for the given number of keys.
func NewBloom(keys int) Bloom { return make(Bloom, BloomBytes(keys)) }

// BloomBytes is the size of NewBloom's result. The first few keys get three times the bits, which
// costs little and makes a small filter wrong only once in thousands.
func BloomBytes(keys int) int {
	const fewKeys = 64
	return max(8, (keys+2*min(keys, fewKeys))*bitsPerKey/8)
}

// Distinct estimates how many different keys there are.
func Distinct(keys []uint64) int {
	const slots = 1 << 15
	var seen [slots / 64]uint64
	for _, key := range keys {
		slot := Mix(key) % slots
		seen[slot/64] |= 1 << (slot % 64)
	}
	empty := slots
	for _, word := range seen {
		empty -= bits.OnesCount64(word)
	}
	// Linear counting. With no slot left empty it gives infinity, and there may be as many as there are keys.
	return int(min(math.Round(slots*math.Log(slots/float64(empty))), float64(len(keys))))
}

// AppendBloom appends the filter of keys, which may repeat, to dst.
func AppendBloom(dst []byte, keys []uint64) []byte {
	start, size := len(dst), BloomBytes(Distinct(keys))
	dst = slices.Grow(dst, size)[:start+size]
	bloom := Bloom(dst[start:])
	clear(bloom)
	for _, key := range keys {
		bloom.Add(key)
	}
	return dst
}

// Add puts a key in the set. Keys need not be well mixed.
func (b Bloom) Add(key uint64) {
	line, hash := b.line(key)
	for range probes {
		bit := (hash & 0xfff) * uint64(len(line)*8) >> 12
		line[bit/8] |= 1 << (bit % 8)
		hash >>= 12
	}
}

// MayHave is false only for keys that were never added.
func (b Bloom) MayHave(key uint64) bool {
	if len(b) == 0 {
		return true
	}
	line, hash := b.line(key)
	for range probes {
		bit := (hash & 0xfff) * uint64(len(line)*8) >> 12
		if line[bit/8]&(1<<(bit%8)) == 0 {
			return false
		}
		hash >>= 12
	}
	return true
}

// line picks the bytes that hold a key's bits. The last line takes the odd bytes too.
func (b Bloom) line(key uint64) (line []byte, hash uint64) {
	hash = Mix(key)
	lines := max(1, len(b)/lineBytes)
	n := min(int((hash>>32)*uint64(len(b))>>32)/lineBytes, lines-1)
	if line = b[n*lineBytes:]; n < lines-1 {
		line = line[:lineBytes]
	}
	return line, Mix(hash)
}

// Mix spreads each bit of x over the whole result.
func Mix(x uint64) uint64 {
	x = (x ^ x>>30 + 1) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
