package block

import (
	"bytes"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"edgelog/store/pack"
	"edgelog/store/pattern"
)

// A Table collects records, in columns, until they are encoded.
type Table struct {
	times   []int64
	columns []*Builder
}

// EndRow finishes the record whose values were just added.
func (t *Table) EndRow(time int64) { t.times = append(t.times, time) }

// Rows counts the finished records.
func (t *Table) Rows() int { return len(t.times) }

// AddScalar adds a value of the current record to a column.
func (t *Table) AddScalar(column *Builder, kind pattern.Kind, text []byte) {
	t.addCell(column)
	start := len(column.Vars)
	column.addValue(column.intern(column.Split(kind, text)), start)
}

// AddArray adds an array. Its elements follow, in the column of its path's Element.
func (t *Table) AddArray(column *Builder, elements int) {
	t.addCell(column)
	column.addValue(column.intern(pattern.ArrayPattern), len(column.Vars))
	column.Vars = append(column.Vars, int64(elements))
}

// AddShape adds an object or a text line. Its members follow, in the columns that the shape names.
func (t *Table) AddShape(column *Builder, shape pattern.Pattern) {
	t.addCell(column)
	column.addValue(column.intern(shape), len(column.Vars))
}

// AppendMember adds a member to the shape of an object, which starts as its Kind alone.
func AppendMember(shape pattern.Pattern, role Role, key []byte) pattern.Pattern {
	return pack.AppendBytes(append(shape, byte(role)), key)
}

func (t *Table) addCell(column *Builder) {
	if len(column.rows) == 0 {
		t.columns = append(t.columns, column)
	}
	column.rows = append(column.rows, uint32(len(t.times)))
}

// Encode appends the table's records to dst as a block, and empties the table.
func (t *Table) Encode(dst []byte, e *Encoder, received int64) []byte {
	slices.SortFunc(t.columns, func(a, b *Builder) int { return strings.Compare(string(a.name), string(b.name)) })
	d := &e.draft
	e.begin(d, t.times)
	e.constantVector(d, Received, received)
	for _, column := range t.columns {
		e.cells = ascending(e.cells, len(column.rows))
		e.column(d, column, e.cells, column.rows, 0)
		column.reset(column.name)
	}
	dst = e.finish(dst, d)
	t.times, t.columns = t.times[:0], t.columns[:0]
	return dst
}

// A Builder holds one column's values, each as a pattern from a dictionary and its variables.
type Builder struct {
	pattern.Splitter

	name   Name
	rows   []uint32 // of each value; only in a Table
	values []builtValue

	text     []byte // of all patterns
	patterns []builtPattern
	slots    []pattern.Slot
	hashes   []uint32 // open addressing; a pattern's number plus one
	recent   uint32
}

type builtValue struct{ pattern, vars uint32 }

type builtPattern struct {
	start, end         uint32
	firstSlot, endSlot uint32
	hash               uint32
	hasBlobs           bool
}

// NewBuilder starts an empty column.
func NewBuilder(name Name) *Builder { return &Builder{name: name} }

// Retained estimates the memory that the builder keeps between blocks.
func (b *Builder) Retained() int {
	return 8*cap(b.Vars) + cap(b.Blobs) + 12*cap(b.values) + 2*cap(b.text) + 32*cap(b.patterns)
}

func (b *Builder) reset(name Name) {
	b.name, b.recent = name, 0
	b.Vars, b.Blobs, b.rows, b.values = b.Vars[:0], b.Blobs[:0], b.rows[:0], b.values[:0]
	b.text, b.patterns, b.slots, b.hashes = b.text[:0], b.patterns[:0], b.slots[:0], b.hashes[:0]
}

func (b *Builder) addValue(pattern uint32, vars int) {
	b.values = append(b.values, builtValue{pattern, uint32(vars)})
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
	for _, slot := range b.slots[added.firstSlot:] {
		added.hasBlobs = added.hasBlobs || slot.BlobWidth() > 0
	}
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

// equal compares two values.
func (b *Builder) equal(x, y builtValue) bool {
	if x.pattern != y.pattern {
		return false
	}
	p := &b.patterns[x.pattern]
	for i, slot := range b.slots[p.firstSlot:p.endSlot] {
		first, second := b.Vars[int(x.vars)+i], b.Vars[int(y.vars)+i]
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
