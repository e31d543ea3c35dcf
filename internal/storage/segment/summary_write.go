package segment

import (
	"encoding/binary"
	"math"
	"slices"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/filter"
	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/pattern"
)

const (
	maxSummaryColumns = 1024
	// maxPatternBytes bounds the patterns of a summary, and so its memory; one column may take half.
	maxPatternBytes = 192 << 10
	patternOverhead = 64

	// Limits, as shares of the blocks' size: for id filters, for text filters, for both, and for both with the summary.
	idPercent, gramPercent, filterPercent, indexPercent = 6, 4, 8, 9
	summaryPercent                                      = 3
	// The few blocks of a small segment are searched as fast as a summary would be.
	minSummaryBytes = 512
)

// A summariser builds a summary and its filters from decoded blocks.
type summariser struct {
	Indexing
	columns      map[block.Name]*growingColumn
	ordered      []*growingColumn
	unlisted     filter.Bitmap
	patternBytes int
	filterBytes  int
	valueBytes   int // of indexed fields, which have no share to keep to

	keys           []uint64
	keyed          []keyedColumn
	rare           []rareColumn
	buffer, folded []byte
}

type growingColumn struct {
	columnSummary
	numbers        map[string]int // of patterns
	patternBytes   int
	filters, grams blockList
	common         filter.Bitmap // of patterns: those that grams do not cover
	isIndexed      bool
	values         []byte
	indexed        int // blocks that values covers
}

// A blockList has bytes for each block, which are empty for those that it passed over.
type blockList struct {
	data   []byte
	blocks int
}

// add returns the bytes that the list grew by.
func (l *blockList) add(number int, entry []byte) int {
	before := len(l.data)
	l.data, l.blocks = pack.AppendBytes(append(l.data, make([]byte, number-l.blocks)...), entry), number+1
	return len(l.data) - before
}

// addColumn takes in a column of the block with some number.
func (s *summariser) addColumn(decoded *block.Column, number int) {
	if !slices.ContainsFunc(decoded.Patterns, func(p block.Pattern) bool { return p.Text.Kind().HasText() }) {
		return
	}
	c := s.column(decoded.Name)
	if c == nil {
		s.unlisted.Set(number)
		return
	}
	if rare := s.addPatterns(c, decoded, number); rare != nil {
		s.collectGrams(c, decoded, rare, number)
	}
	c.addRange(decoded, number)
	s.collectKeys(c, decoded)
	if c.isIndexed {
		s.addValues(c, decoded, number)
	}
}

// endBlock makes the filters of a block whose columns have all been added.
func (s *summariser) endBlock(number, blockBytes int) {
	spent := s.addFilters(number, blockBytes*idPercent/100)
	spent += s.addGrams(number, min(blockBytes*gramPercent/100, blockBytes*filterPercent/100-spent))
	s.filterBytes += spent
	s.keys, s.keyed, s.rare = s.keys[:0], s.keyed[:0], s.rare[:0]
}

func (s *summariser) column(name block.Name) *growingColumn {
	c := s.columns[name]
	if c != nil {
		return c
	}
	// Indexed fields have room kept for them, however many others came first.
	if isIndexed := s.Fields != nil && s.Fields(name); len(s.columns) < maxSummaryColumns/2 || isIndexed && len(s.columns) < maxSummaryColumns {
		if s.columns == nil {
			s.columns = map[block.Name]*growingColumn{}
		}
		// A name points into its block, which it should not keep alive.
		c = &growingColumn{columnSummary: columnSummary{name: block.Name([]byte(name))}, numbers: map[string]int{}, isIndexed: isIndexed}
		c.keywords = make([]filter.Bitmap, len(s.Keywords))
		s.columns[c.name], s.ordered = c, append(s.ordered, c)
	}
	return c
}

// addPatterns returns those of the column's patterns that are rare.
func (s *summariser) addPatterns(c *growingColumn, decoded *block.Column, number int) (rare filter.Bitmap) {
	for i := range decoded.Patterns {
		text := decoded.Patterns[i].Text
		if !text.Kind().HasText() {
			continue
		}
		at, known := c.numbers[string(text)]
		if size := len(text) + patternOverhead; !known {
			if s.patternBytes+size > maxPatternBytes || c.patternBytes+size > maxPatternBytes/2 {
				c.unlisted.Set(number)
				rare.Set(i)
				continue
			}
			at, s.patternBytes, c.patternBytes = len(c.patterns), s.patternBytes+size, c.patternBytes+size
			c.numbers[string(text)], c.patterns = at, append(c.patterns, patternSummary{text: slices.Clone(text)})
		}
		c.patterns[at].blocks.Set(number)
		if p := &decoded.Patterns[i]; text.Kind() != pattern.String || len(p.Slots) == 0 || p.Count > maxRareValues {
			c.common.Set(at)
		} else if !c.common.Has(at) {
			rare.Set(i)
		}
	}
	return rare
}

func (c *growingColumn) addRange(decoded *block.Column, number int) {
	least, most := math.Inf(1), math.Inf(-1)
	for i := range decoded.Patterns {
		switch p := &decoded.Patterns[i]; {
		case p.Text.Numeric():
			low, high := p.Slots[0].Range(decoded.Stream(p, 0))
			least, most = min(least, low), max(most, high)
		case p.Text.Kind() == pattern.Number:
			least, most = math.Inf(-1), math.Inf(1)
		}
	}
	if least > most {
		return
	}
	for len(c.ranges) < number*rangeBytes {
		c.ranges = appendRange(c.ranges, 1, 0)
	}
	outward := func(bound, away float64) float32 {
		if rounded := float32(bound); float64(rounded) == bound && math.Abs(bound) < 1<<53 {
			return rounded
		}
		return math.Nextafter32(float32(bound), float32(away))
	}
	c.ranges = appendRange(c.ranges, outward(least, math.Inf(-1)), outward(most, math.Inf(1)))
}

func appendRange(dst []byte, least, most float32) []byte {
	return binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(dst, math.Float32bits(least)), math.Float32bits(most))
}

// finish passes each part to put. If the summary is over its share of blockBytes, it first drops the
// patterns of the columns with the most text, then the ranges of columns that are not indexed. If that
// is not enough, the summary is left out.
func (s *summariser) finish(packer *pack.Packer, blockBytes int, put func(name string, data []byte)) {
	for {
		packed := packer.AppendText(nil, s.marshal())
		fits := len(packed) <= max(minSummaryBytes, min(blockBytes*summaryPercent/100, blockBytes*indexPercent/100-s.filterBytes))
		if !fits && (s.dropWordiest() || s.dropRanges()) {
			continue
		}
		if !fits && s.Fields == nil {
			return
		}
		put(summaryPart, packed)
		break
	}
	for _, c := range s.ordered {
		if c.filters.blocks > 0 && len(c.patterns) > 0 {
			put(filtersPart+string(c.name), pack.AppendStored(nil, c.filters.data))
		}
		if c.grams.blocks >= minGramBlocks {
			put(gramsPart+string(c.name), gramsPartOf(c))
		}
		if c.indexed > 0 {
			put(valuesPart+string(c.name), packer.AppendText(nil, c.values))
		}
	}
}

func (s *summariser) dropWordiest() bool {
	const worthDropping = 8 * patternOverhead
	most := 0
	for _, c := range s.ordered {
		most = max(most, c.patternBytes)
	}
	for _, c := range s.ordered {
		if c.patternBytes > max(most/2, worthDropping) {
			s.unlist(c)
		}
	}
	return most > worthDropping
}

func (s *summariser) dropRanges() (dropped bool) {
	for _, c := range s.ordered {
		if !c.isIndexed && c.ranges != nil {
			c.ranges, dropped = nil, true
		}
	}
	return dropped
}

func (s *summariser) marshal() []byte {
	b := pack.AppendBytes(s.buffer[:0], s.unlisted)
	keywords := s.Keywords
	if !slices.ContainsFunc(s.ordered, func(c *growingColumn) bool { return len(c.unlisted) > 0 }) {
		keywords = nil
	}
	b = pack.AppendCount(b, len(keywords))
	for _, keyword := range keywords {
		b = pack.AppendBytes(b, keyword)
	}
	b = pack.AppendCount(b, len(s.ordered))
	for _, c := range s.ordered {
		b = pack.AppendBytes(pack.AppendBytes(pack.AppendBytes(b, c.name), c.unlisted), c.ranges)
		for i := 0; i < len(keywords) && len(c.unlisted) > 0; i++ {
			b = pack.AppendBytes(b, c.keywords[i])
		}
		b = pack.AppendCount(b, len(c.patterns))
		for _, p := range c.patterns {
			b = pack.AppendBytes(pack.AppendBytes(b, p.text), p.blocks)
		}
	}
	s.buffer = b
	return b
}
