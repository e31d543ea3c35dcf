package block

import (
	"encoding/binary"
	"slices"

	"edgelog/internal/storage/pack"
)

// Bounds on a block from a machine that is not trusted. The largest record fits each several times.
const (
	maxInspectedBytes = 8 << 20  // of the header and all the sections, unpacked
	maxInspectedText  = 64 << 20 // of the records, written out
	// maxVariableText is the most that a variable other than a blob takes as text.
	maxVariableText = 24
)

var errTooHeavy = pack.Damaged("a block holds more than any encoder writes")

// Findings are what Inspect has measured of a block.
type Findings struct {
	Weight
	Rows           int
	Oldest, Newest int64
}

// Inspect decodes a whole block that comes from a machine which is not trusted. The decoder's own limits are
// for each column, and it believes the weight that a block states. So this refuses a block whose columns are
// too large together, and weighs it. Whoever opens the block later should give it that weight.
func Inspect(data []byte) (found Findings, err error) {
	if len(data) < lengthBytes {
		return found, pack.Damaged("a block is cut short")
	}
	unpacked := pack.Size(data[lengthBytes:][:min(uint64(binary.LittleEndian.Uint32(data)), uint64(len(data)-lengthBytes))])
	if unpacked > maxInspectedBytes/2 {
		return found, errTooHeavy
	}
	b, err := Parse(data)
	if err != nil {
		return found, err
	}
	for i, start := range b.sections[:len(b.sections)-1] {
		if unpacked += min(pack.Size(data[start:b.sections[i+1]]), maxInspectedBytes); unpacked > maxInspectedBytes {
			return found, errTooHeavy
		}
	}
	var f Frame
	f.Reset(b)
	for column := range b.columns {
		if column > 0 && b.Name(column-1) >= b.Name(column) {
			return found, pack.Damaged("a block's columns are not in order")
		}
		if !b.Name(column).Role().IsVector() {
			f.weighColumn(column, &found.Weight)
		}
		if f.err != nil {
			return found, f.err
		}
	}
	f.Vector(Head)
	f.Vector(Rank)
	f.Vector(Received)
	times := f.Vector(Time)
	found.Rows, found.Oldest, found.Newest = b.rows, slices.Min(times), slices.Max(times)
	found.Decoded += b.rows * len(f.vectors) * variableBytes
	return found, f.err
}

// weighColumn adds a column to a weight. It fails before it decodes what would pass the bounds.
func (f *Frame) weighColumn(column int, total *Weight) {
	var size int64
	fits := func(more int64) bool {
		if size += more; int64(total.Decoded)+size > maxSize {
			f.fail(errTooHeavy)
		}
		return f.err == nil
	}
	streams := f.openStreams(column)
	chunkBytes := streams.outline.Len() + len(f.contents(streams.symbolsChunk)) + len(f.contents(streams.bitsChunk)) + len(f.contents(streams.blobs))
	outline := &streams.outline
	outline.Count(sparse | inRuns | listed)
	cells := outline.Count(maxCells)
	patterns := outline.Count(outline.Count(cells))
	if !fits(int64(columnOverhead+chunkBytes) + int64(cells)*cellBytes + int64(patterns)*patternOverhead) {
		return
	}
	c := f.Outline(column)
	var variables, text int64
	textBytes := make([]int64, len(c.Patterns))
	for i, p := range c.Patterns {
		variables += int64(p.Count) * int64(len(p.Slots))
		if c.list != nil { // its entries are decoded first, and then copied for each value
			variables += int64(c.list.Patterns[i].Count) * int64(len(p.Slots))
		}
		textBytes[i] = int64(len(p.Text))
		for _, slot := range p.Slots {
			textBytes[i] += int64(max(2*slot.BlobWidth(), maxVariableText))
		}
	}
	if !fits(variables * variableBytes) {
		return
	}
	c = f.load(c)
	for _, value := range c.Values {
		text += textBytes[c.PatternOf[value]]
	}
	if int64(total.Text)+text > maxInspectedText {
		f.fail(errTooHeavy)
		return
	}
	total.Decoded, total.Gather, total.Text = total.Decoded+int(size), max(total.Gather, int(size)), total.Text+int(text)
}
