package block

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"edgelog/internal/storage/pack"
)

// An Effort trades time for size.
type Effort uint8

const (
	// Quick packs integers but compresses nothing, for blocks that stay in memory.
	Quick Effort = iota
	// Compact is for blocks at rest.
	Compact
)

const (
	// A shorter chunk stands in the header, where it is compressed with those of other columns.
	minSectionBytes = 96
	// Huffman coding is left out unless it saves a byte for this many rows of the block.
	rowsPerSavedByte = 5
	// A stream of this many integers is worth a Huffman table of its own.
	minOwnSymbols = 512
	// The memory that a column and a pattern take, apart from their contents.
	columnOverhead  = 96
	patternOverhead = 64
)

// An Encoder holds what encoding needs between blocks. It is not safe for concurrent use.
type Encoder struct {
	Effort Effort
	Packer pack.Packer

	draft    draft // for Table.Encode
	counting []uint32

	// The chunks of the column being worked on.
	outline, symbols, blobs []byte
	bits                    bitWriter

	columnScratch
	streamScratch
	header []byte
}

// A draft is a block being encoded.
type draft struct {
	times        []int64
	columns      []draftColumn
	chunks       []byte
	sections     []byte
	sectionBytes []int
	metaSections int
	known        map[xxh3.Uint128]int // sections by content: columns that go together share them

	size    int64 // see maxSize
	weights       // staged is that of the largest column
}

// weights add up to a block's Weight.
type weights struct{ decoded, staged, text int64 }

type draftColumn struct {
	name       Name
	start, end int
}

func (e *Encoder) begin(d *draft, times []int64) {
	*d = draft{times: times, columns: d.columns[:0], chunks: d.chunks[:0], sections: d.sections[:0],
		sectionBytes: d.sectionBytes[:0], known: d.known}
	clear(d.known)
	e.vector(d, Time, times)
}

func (e *Encoder) vector(d *draft, role Role, values []int64) {
	e.ints = append(e.ints[:0], values...)
	var times rowTimes
	if role == Received {
		e.counting = ascending(e.counting, len(values))
		times = rowTimes{d.times, e.counting, 0}
	}
	e.stream(d, e.ints, times)
	e.endColumn(d, roleNames[role], weights{decoded: 8 * int64(len(values))})
}

func (e *Encoder) constantVector(d *draft, role Role, value int64) {
	e.ints = append(e.ints[:0], value)
	e.stream(d, e.ints, rowTimes{})
	e.endColumn(d, roleNames[role], weights{decoded: 8 * int64(len(d.times))})
}

// endColumn moves the chunks being worked on to the draft.
func (e *Encoder) endColumn(d *draft, name Name, w weights) {
	start := len(d.chunks)
	d.size += int64(len(name) + columnOverhead)
	e.chunk(d, e.outline, true)
	e.chunk(d, e.symbols, false)
	e.chunk(d, e.bits.flush(), false)
	e.chunk(d, e.blobs, true)
	e.outline, e.symbols, e.blobs = e.outline[:0], e.symbols[:0], e.blobs[:0]
	d.columns = append(d.columns, draftColumn{name, start, len(d.chunks)})
	if name.Role() < Received {
		d.metaSections = len(d.sectionBytes)
	}
	d.weights = weights{d.decoded + w.decoded + columnOverhead, max(d.staged, w.staged), d.text + w.text}
}

func (e *Encoder) chunk(d *draft, data []byte, isText bool) {
	d.size += int64(len(data))
	if e.Effort == Quick || len(data) < minSectionBytes {
		d.chunks = append(pack.AppendCount(d.chunks, len(data)<<1), data...)
		return
	}
	d.chunks = pack.AppendCount(d.chunks, e.section(d, data, isText)<<1|1)
}

// section returns the number of the section that holds data, which it adds if need be.
func (e *Encoder) section(d *draft, data []byte, isText bool) int {
	hash := xxh3.Hash128(data)
	if number, ok := d.known[hash]; ok {
		return number
	}
	start := len(d.sections)
	if isText {
		d.sections = e.Packer.AppendText(d.sections, data)
	} else {
		// Reading a Huffman table takes as long as reading thousands of symbols, so it has to save enough bytes.
		d.sections = e.Packer.AppendSymbols(d.sections, data, len(d.times)/rowsPerSavedByte)
	}
	if d.known == nil {
		d.known = make(map[xxh3.Uint128]int)
	}
	d.known[hash] = len(d.sectionBytes)
	d.sectionBytes = append(d.sectionBytes, len(d.sections)-start)
	return len(d.sectionBytes) - 1
}

func (e *Encoder) finish(dst []byte, d *draft) []byte {
	header := pack.AppendCount(e.header[:0], len(d.times))
	held := d.staged + int64(len(d.sections)+len(d.chunks)/2+2*columnOverhead*len(d.columns))
	for _, weight := range [...]int64{d.decoded, held, d.text} {
		header = pack.AppendCount(header, int(min(weight, math.MaxInt32)))
	}
	header = pack.AppendCount(header, len(d.sectionBytes))
	for _, size := range d.sectionBytes {
		header = pack.AppendCount(header, size)
	}
	header = pack.AppendCount(pack.AppendCount(header, d.metaSections), len(d.columns))
	slices.SortFunc(d.columns, func(a, b draftColumn) int { return cmp.Compare(a.name, b.name) })
	for _, column := range d.columns {
		header = pack.AppendBytes(pack.AppendBytes(header, column.name), d.chunks[column.start:column.end])
	}
	e.header = header

	start := len(dst)
	dst = append(dst, make([]byte, lengthBytes)...)
	if e.Effort == Quick {
		dst = pack.AppendStored(dst, header)
	} else {
		dst = e.Packer.AppendText(dst, header)
	}
	binary.LittleEndian.PutUint32(dst[start:], uint32(len(dst)-start-lengthBytes))
	return append(dst, d.sections...)
}

// Retained estimates the memory that the encoder keeps between blocks, apart from ZSTD's.
func (e *Encoder) Retained() int { return 3*cap(e.header) + 48*cap(e.ints) }
