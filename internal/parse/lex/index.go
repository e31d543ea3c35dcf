package lex

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// IndexByte is bytes.IndexByte for long texts. On 32-bit machines the library compares one byte at a time,
// so there this first skips eight at a time.
func IndexByte(text []byte, c byte) int {
	const ones, highBits = 0x01010101, 0x80808080
	skipped := 0
	for each := ones * uint32(c); bits.UintSize == 32 && len(text) >= 8; text, skipped = text[8:], skipped+8 {
		// A byte that equals c becomes zero, and only a zero gains a high bit when one is taken from it.
		a, b := binary.LittleEndian.Uint32(text)^each, binary.LittleEndian.Uint32(text[4:])^each
		if ((a-ones)&^a|(b-ones)&^b)&highBits != 0 {
			break
		}
	}
	if at := bytes.IndexByte(text, c); at >= 0 {
		return skipped + at
	}
	return -1
}
