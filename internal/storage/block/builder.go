package block

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

	"edgelog/internal/storage/pattern"
)

// cells are a column's values, with the rows that they are in. A value is a pattern's number and one
// word. The word is 0 if the pattern has no variable, the variable itself if it has one integer, and
// otherwise the place in Builder.Vars where its variables start.
type cells struct {
	rows    []uint32
	numbers []uint32
	words   []int64
}

func (c *cells) append(row, number uint32, word int64) {
	c.rows = append(c.rows, row)
	c.numbers = append(c.numbers, number)
	c.words = append(c.words, word)
}

func (c *cells) slice(first, end int) cells {
	return cells{c.rows[first:end], c.numbers[first:end], c.words[first:end]}
}

// grow adds n cells, with any contents.
func (c *cells) grow(n int) {
	end := len(c.rows) + n
	if end > min(cap(c.rows), cap(c.numbers), cap(c.words)) {
		*c = cells{slices.Grow(c.rows, end), slices.Grow(c.numbers[:len(c.rows)], end), slices.Grow(c.words[:len(c.rows)], end)}
	}
	*c = c.slice(0, end)
}

func (c *cells) resize(n int) {
	*c = cells{resize(c.rows, n), resize(c.numbers, n), resize(c.words, n)}
}

// A Builder holds one column's values, each as a pattern from a dictionary and its variables.
type Builder struct {
	pattern.Splitter
	cells

	name     Name
	text     []byte // of all patterns
	patterns []builtPattern
	slots    []pattern.Slot
	hashes   []uint32 // open addressing; a pattern's number plus one
	recent   uint32
	byStart  [1 << startBits]uint16 // the number of the last pattern of a string that started so
	spills   bool                   // some pattern's variables do not fit in a word

	decimals [pattern.MaxReadScale + 1]uint32 // for each scale, the number of its pattern plus one
	memos    []memo
	long     longMemos
}

type builtPattern struct {
	start, end         uint32
	firstSlot, endSlot uint32
	hash               uint32
	spills             bool // its variables do not fit a word
}

func spills(slots []pattern.Slot) bool {
	return len(slots) > 1 || len(slots) == 1 && slots[0].BlobWidth() > 0
}

// NewBuilder starts an empty column.
func NewBuilder(name Name) *Builder { return &Builder{name: name} }

// Retained estimates the memory that the builder keeps between blocks.
func (b *Builder) Retained() int {
	return 8*cap(b.Vars) + cap(b.Blobs) + 16*cap(b.words) + 2*cap(b.text) + 32*(cap(b.patterns)+cap(b.memos)) + b.long.retained()
}

func (b *Builder) reset(name Name) {
	b.name, b.recent, b.spills = name, 0, false
	b.Vars, b.Blobs, b.cells, b.memos = b.Vars[:0], b.Blobs[:0], b.slice(0, 0), b.memos[:0]
	b.text, b.patterns, b.slots, b.hashes = b.text[:0], b.patterns[:0], b.slots[:0], b.hashes[:0]
	clear(b.decimals[:])
	clear(b.byStart[:])
	b.long.reset()
}

func (b *Builder) scalar(kind pattern.Kind, text []byte) (number uint32, word int64) {
	if kind == pattern.Number {
		if value, scale, ok := pattern.ReadDecimal(text); ok {
			if b.decimals[scale] == 0 {
				number, _ = b.split(kind, text)
				b.decimals[scale] = number + 1
			}
			return b.decimals[scale] - 1, value
		}
	}
	switch {
	case len(b.rows) < memoCells:
	case len(text) <= memoBytes && cap(text) > memoBytes:
		return b.splitShort(kind, text)
	case kind == pattern.String && b.long.rate.isWorthIt(longMemoTrials):
		return b.splitLong(text)
	}
	return b.split(kind, text)
}

const startBits = 6

// split first tries the patterns that a string is likely to have: the last one, and the last of a string that started alike.
func (b *Builder) split(kind pattern.Kind, text []byte) (number uint32, word int64) {
	start := len(b.Vars)
	if kind != pattern.String || len(text) < 4 {
		return b.value(b.Split(kind, text), start)
	}
	likely := &b.byStart[uint64(binary.LittleEndian.Uint32(text))*golden>>(64-startBits)]
	if !b.matches(uint32(*likely), text) && (b.recent == uint32(*likely) || !b.matches(b.recent, text)) {
		b.intern(b.Split(kind, text))
	}
	*likely = uint16(b.recent)
	return b.recent, b.word(b.recent, start)
}

// matches makes a pattern the recent one if a string has it, and adds the string's variables.
func (b *Builder) matches(number uint32, text []byte) bool {
	if int(number) >= len(b.patterns) {
		return false
	}
	if p := b.patternText(number); p.Kind() != pattern.String || !b.Match(p, text) {
		return false
	}
	b.recent = number
	return true
}

// value makes a value of a pattern whose variables end Vars, from start on.
func (b *Builder) value(p pattern.Pattern, start int) (number uint32, word int64) {
	number = b.intern(p)
	return number, b.word(number, start)
}

func (b *Builder) word(number uint32, start int) (word int64) {
	switch {
	case b.patterns[number].spills:
		word = int64(start)
	case len(b.Vars) > start:
		word, b.Vars = b.Vars[start], b.Vars[:start]
	}
	return word
}

func (b *Builder) patternText(number uint32) pattern.Pattern {
	p := &b.patterns[number]
	return b.text[p.start:p.end]
}

// intern returns the number of a pattern, and adds it to the dictionary if it is new.
func (b *Builder) intern(p pattern.Pattern) uint32 {
	if len(b.patterns) > 0 && bytes.Equal(p, b.patternText(b.recent)) {
		return b.recent
	}
	if 2*len(b.patterns) >= len(b.hashes) {
		b.growHashes()
	}
	hash, mask := uint32(xxh3.Hash(p)), uint32(len(b.hashes)-1)
	at := hash & mask
	for ; b.hashes[at] != 0; at = (at + 1) & mask {
		if number := b.hashes[at] - 1; b.patterns[number].hash == hash && bytes.Equal(p, b.patternText(number)) {
			b.recent = number
			return number
		}
	}
	added := builtPattern{start: uint32(len(b.text)), firstSlot: uint32(len(b.slots)), hash: hash}
	b.text = append(b.text, p...)
	b.slots, _ = p.AppendSlots(b.slots)
	added.end, added.endSlot = uint32(len(b.text)), uint32(len(b.slots))
	added.spills = spills(b.slots[added.firstSlot:])
	b.spills = b.spills || added.spills
	b.recent = uint32(len(b.patterns))
	b.patterns, b.hashes[at] = append(b.patterns, added), b.recent+1
	return b.recent
}

func (b *Builder) growHashes() {
	b.hashes = resize(b.hashes, max(16, 4*len(b.hashes)))
	clear(b.hashes)
	mask := uint32(len(b.hashes) - 1)
	for number, p := range b.patterns {
		at := p.hash & mask
		for b.hashes[at] != 0 {
			at = (at + 1) & mask
		}
		b.hashes[at] = uint32(number + 1)
	}
}

// sameVariables compares two values of a pattern that spills.
func (b *Builder) sameVariables(p *builtPattern, x, y int64) bool {
	for i, slot := range b.slots[p.firstSlot:p.endSlot] {
		first, second := b.Vars[int(x)+i], b.Vars[int(y)+i]
		if first == second {
			continue
		}
		if width := slot.BlobWidth(); width == 0 || !bytes.Equal(b.Blobs[first:][:width], b.Blobs[second:][:width]) {
			return false
		}
	}
	return true
}

// ascending returns 0, 1, 2 and so on, n numbers in all, in a buffer that holds nothing else.
func ascending(buffer []uint32, n int) []uint32 {
	if n <= cap(buffer) {
		return buffer[:n]
	}
	buffer = make([]uint32, max(n, 2*cap(buffer)))
	for i := range buffer {
		buffer[i] = uint32(i)
	}
	return buffer[:n]
}
