package filter

import (
	"encoding/binary"
	"math/bits"
)

// Grams tells which texts are certainly no part of some others, by a bit for each run of four bytes
// in those. Its first byte says whether runs with a digit count, and the rest is a power of two long.
// An empty one rules out nothing.
type Grams []byte

const (
	gramBytes   = 4
	maxGramBits = 1 << 15

	lettersOnly, withDigits = 0, 1
)

// gram gives the bit of the run that text starts with, and whether it has a digit.
func gram(text []byte) (bit uint32, digits byte) {
	const each, highs = 0x01010101, 0x80808080
	run := binary.LittleEndian.Uint32(text)
	if offset := run ^ each*'0'; (offset-each*10)&^offset&highs != 0 {
		digits = withDigits
	}
	return uint32(uint64(run)*0x9e3779b97f4a7c15>>40) % maxGramBits, digits
}

// MayHave is false only for a text that is no part of any that was added.
func (g Grams) MayHave(text []byte) bool {
	for ; len(g) > 1 && len(text) >= gramBytes; text = text[1:] {
		if bit, digits := gram(text); digits <= g[0] && g[1+int(bit/8)%(len(g)-1)]&(1<<(bit%8)) == 0 {
			return false
		}
	}
	return true
}

// A GramSet makes Grams. The zero value is empty.
type GramSet struct {
	bits [withDigits + 1][maxGramBits / 8]byte // of the runs without a digit, and of those with one
}

// Add takes in a text.
func (s *GramSet) Add(text []byte) {
	for ; len(text) >= gramBytes; text = text[1:] {
		bit, digits := gram(text)
		s.bits[digits&1][bit/8] |= 1 << (bit % 8)
	}
}

// IsFull reports whether the set has too much to rule anything out.
func (s *GramSet) IsFull() bool { return !isUseful(s.bits[lettersOnly][:]) }

// Append appends Grams of at most the given size. It leaves out digits if they would not fit, and
// appends nothing if the rest would not. It ends the use of the set.
func (s *GramSet) Append(dst []byte, most int) []byte {
	for i, letters := range s.bits[lettersOnly] {
		s.bits[withDigits][i] |= letters
	}
	for _, kind := range [...]byte{withDigits, lettersOnly} {
		if set := fold(s.bits[kind][:], most-1); len(set) < most && isUseful(set) {
			return append(append(dst, kind), set...)
		}
	}
	return dst
}

// fold halves a set while it is too large, or has bits to spare.
func fold(set []byte, most int) []byte {
	const leastBytes, spareBits = 8, 8 // for each that is set
	for len(set) > leastBytes && (len(set) > most || ones(set)*spareBits < 8*len(set)) {
		half := len(set) / 2
		for i, upper := range set[half:] {
			set[i] |= upper
		}
		set = set[:half]
	}
	return set
}

// isUseful holds while an absent word of seven letters is ruled out nine times in ten.
func isUseful(set []byte) bool { return ones(set)*100 <= 8*len(set)*55 }

func ones(set []byte) (count int) {
	for ; len(set) >= 8; set = set[8:] {
		count += bits.OnesCount64(binary.LittleEndian.Uint64(set))
	}
	return count
}
