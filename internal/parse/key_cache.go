package parse

import (
	"encoding/binary"
	"math/bits"
)

// A keyCache finds an object's key by its first bytes, without looking for its end. It serves the objects
// whose keys cannot be guessed, because they come in no fixed order or are often left out.
type keyCache [1 << keyCacheBits][2]*node

const (
	keyCacheBits = 7
	hashedBytes  = 16 // of a key, at most
	// An object gets a cache after so many of its keys were not guessed.
	surprisesPerCache = 256
)

// find returns the node whose quoted key and colon text starts with, or nil. The cache may be nil.
func (c *keyCache) find(text []byte) *node {
	if c == nil || len(text) <= hashedBytes {
		return nil
	}
	for _, n := range c.slot(text) {
		if n != nil && n.quoted.starts(text) {
			return n
		}
	}
	return nil
}

// slot hashes the start of the key that text starts with.
func (c *keyCache) slot(text []byte) *[2]*node {
	const golden = 0x9e3779b97f4a7c15
	first, second := binary.LittleEndian.Uint64(text[1:]), binary.LittleEndian.Uint64(text[9:])
	firstMask := beforeQuote(first)
	second &= beforeQuote(second) & uint64(int64(firstMask)>>63) // none of it, if the key has ended
	return &c[(first&firstMask^bits.RotateLeft64(second, 29))*golden>>(64-keyCacheBits)]
}

// beforeQuote masks the bytes of a word up to its first quote. It has all bits set only if there is none.
func beforeQuote(word uint64) uint64 {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	quotes := word ^ ones*'"'
	found := (quotes - ones) &^ quotes & highs
	return (found - 1) &^ found
}

// remember notes a child whose key text starts with.
func (n *node) remember(text []byte, child *node) {
	if n.recent == nil {
		if n.surprises++; n.surprises < surprisesPerCache {
			return
		}
		n.recent = new(keyCache)
	}
	if len(text) > hashedBytes {
		slot := n.recent.slot(text)
		slot[0], slot[1] = child, slot[0]
	}
}
