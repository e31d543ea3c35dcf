package pack

import "encoding/binary"

// A repeatFinder samples data to tell, far faster than trying, whether ZSTD would find long matches.
type repeatFinder struct {
	seen [1 << 10]uint32
}

// worthwhile looks for repeated runs of 8 bytes, or of 16 in data with little variety, where short runs repeat by chance.
func (f *repeatFinder) worthwhile(data []byte, lowEntropy bool) bool {
	const stride, odd = 4, 0x9e3779b97f4a7c15
	clear(f.seen[:])
	repeats := 0
	for at := 0; at+16 <= len(data); at += stride {
		hash := (binary.LittleEndian.Uint64(data[at:]) + 1) * odd
		if lowEntropy {
			hash = (hash>>29 ^ hash ^ binary.LittleEndian.Uint64(data[at+8:])) * odd
		}
		slot, tag := &f.seen[hash>>54], uint32(hash>>22)
		if *slot == tag {
			repeats++
		}
		*slot = tag
	}
	return repeats*stride*16 > len(data)
}
