package usage

import (
	"bytes"
	"hash/maphash"
)

// chunkBytes is the usual size of the pieces of memory that hold keys.
const chunkBytes = 16 << 10

var seed = maphash.MakeSeed()

// Keys numbers byte strings from 0, in less than half the memory of a map. The zero value is empty.
type Keys struct {
	count  uint32
	places List[place]
	chunks [][]byte
	slots  []uint32 // a key's number and 1, or 0; by hash
}

type place struct{ chunk, start, end, hash uint32 }

// Len counts the keys.
func (k *Keys) Len() int { return int(k.count) }

// At gives the key with a number.
func (k *Keys) At(number uint32) []byte {
	p := k.places.At(number)
	return k.chunks[p.chunk][p.start:p.end]
}

// Find looks a key up. It is safe for concurrent use while no key is added.
func (k *Keys) Find(key []byte) (number uint32, found bool) {
	if k.count == 0 {
		return 0, false
	}
	slot := k.slots[k.probe(key, uint32(maphash.Bytes(seed, key)))]
	return slot - 1, slot != 0
}

// probe gives the slot that has a key, or else the free one where it belongs.
func (k *Keys) probe(key []byte, hash uint32) uint32 {
	mask := uint32(len(k.slots) - 1)
	at := hash & mask
	for ; k.slots[at] != 0; at = (at + 1) & mask {
		if number := k.slots[at] - 1; k.places.At(number).hash == hash && bytes.Equal(k.At(number), key) {
			break
		}
	}
	return at
}

// Number finds a key, or adds a copy of it.
func (k *Keys) Number(key []byte, account *Account) uint32 {
	if 2*k.Len() >= len(k.slots) {
		k.rehash(account)
	}
	hash := uint32(maphash.Bytes(seed, key))
	at := k.probe(key, hash)
	if k.slots[at] != 0 {
		return k.slots[at] - 1
	}
	last := len(k.chunks) - 1
	if last < 0 || len(k.chunks[last])+len(key) > cap(k.chunks[last]) {
		size := max(len(key), min(chunkBytes, 256*(1+k.Len())))
		k.chunks, last = append(k.chunks, make([]byte, 0, size)), last+1
		account.Add(size)
	}
	start := len(k.chunks[last])
	k.chunks[last] = append(k.chunks[last], key...)
	k.places.Grow(k.Len()+1, account)
	*k.places.At(k.count) = place{uint32(last), uint32(start), uint32(start + len(key)), hash}
	k.count++
	k.slots[at] = k.count
	return k.count - 1
}

func (k *Keys) rehash(account *Account) {
	size := max(64, 2*len(k.slots))
	account.Add(4 * (size - len(k.slots)))
	k.slots = make([]uint32, size)
	for number := range k.count {
		at := k.places.At(number).hash & uint32(size-1)
		for k.slots[at] != 0 {
			at = (at + 1) & uint32(size-1)
		}
		k.slots[at] = number + 1
	}
}
