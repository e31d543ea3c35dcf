package block

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/zeebo/xxh3"

	"edgelog/internal/storage/pattern"
)

// Most columns have few values, which come again and again. So a Builder remembers how it split them.
// That also gives equal values equal words, by which the encoder finds them.

const (
	memoBytes = 15 // of a short text
	memoBits  = 6
	// A column with fewer cells than this has no memos, so that rare keys cost little.
	memoCells = 4

	longMemoSlots  = 512
	longMemoTrials = 48

	// golden spreads the bits of a word over the upper bits of their product.
	golden = 0x9e3779b97f4a7c15
)

// A memo is how a short text was split.
type memo struct {
	key    [2]uint64 // the text, then its kind and length in the last byte
	word   int64
	number uint32
}

// splitShort is split for a text of at most memoBytes, with capacity beyond that.
func (b *Builder) splitShort(kind pattern.Kind, text []byte) (number uint32, word int64) {
	if len(b.memos) == 0 {
		b.memos = resize(b.memos, 1<<memoBits)
		clear(b.memos)
	}
	padded, bits := text[:memoBytes+1], uint(8*len(text))
	low := binary.LittleEndian.Uint64(padded) & (1<<bits - 1)
	high := binary.LittleEndian.Uint64(padded[8:])&(1<<(max(bits, 64)-64)-1) | (uint64(kind)<<4|uint64(len(text)))<<56
	m := &b.memos[(low^high*31)*golden>>(64-memoBits)]
	if m.key[0] != low || m.key[1] != high {
		m.key = [2]uint64{low, high}
		m.number, m.word = b.split(kind, text)
	}
	return m.number, m.word
}

// longMemos are how longer strings were split.
type longMemos struct {
	slots []uint16 // by hash of the text; a memo's number plus one
	memos []longMemo
	texts []byte
	rate  hitRate
}

type longMemo struct {
	start, end uint32 // in texts
	number     uint32
	word       int64
}

func (l *longMemos) reset() {
	l.slots, l.memos, l.texts, l.rate = l.slots[:0], l.memos[:0], l.texts[:0], 0
}

func (l *longMemos) retained() int { return 2*cap(l.slots) + 24*cap(l.memos) + cap(l.texts) }

// splitLong is split for a string of any length.
func (b *Builder) splitLong(text []byte) (number uint32, word int64) {
	const maxTextBytes = 32 << 10
	l := &b.long
	if len(l.slots) == 0 {
		l.slots = resize(l.slots, longMemoSlots)
		clear(l.slots)
	}
	slot := &l.slots[xxh3.Hash(text)%longMemoSlots]
	if *slot != 0 {
		if m := &l.memos[*slot-1]; bytes.Equal(text, l.texts[m.start:m.end]) {
			l.rate.hit()
			return m.number, m.word
		}
	}
	l.rate.miss()
	number, word = b.split(pattern.String, text)
	if start, end := len(l.texts), len(l.texts)+len(text); end <= maxTextBytes && len(l.memos) < math.MaxUint16 {
		l.texts, l.memos = append(l.texts, text...), append(l.memos, longMemo{uint32(start), uint32(end), number, word})
		*slot = uint16(len(l.memos))
	}
	return number, word
}

// A hitRate tells when a cache is not worth its look-ups.
type hitRate int

const missesPerHit = 6 // at which it just pays

func (r *hitRate) hit()  { *r += missesPerHit }
func (r *hitRate) miss() { *r-- }

// isWorthIt allows the given number of misses for the cache to fill.
func (r hitRate) isWorthIt(trials int) bool { return int(r) > -trials }
