package segment

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/filter"
	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/pattern"
)

// Searches are mostly for rare text. So each block has an n-gram filter over two kinds of values: those
// whose pattern did not fit in the summary, and those whose pattern has only a few values in any block.

const (
	maxRareValues = 4
	// With fewer blocks than this, searching them is as fast as reading their filters.
	minGramBlocks = 8
	// maxRareColumns bounds the memory for a block's n-grams, which take 8 KiB for each column.
	maxRareColumns = 64
)

// A rareColumn is a column of the block being worked on, and the n-grams of its values of those two kinds.
type rareColumn struct {
	column *growingColumn
	grams  filter.GramSet
}

// collectGrams takes in the values of some patterns. It also notes which keywords they have.
func (s *summariser) collectGrams(c *growingColumn, decoded *block.Column, rare filter.Bitmap, number int) {
	const chunkBytes = 32 << 10
	s.rare, s.buffer = append(s.rare, rareColumn{column: c}), s.buffer[:0]
	grams := &s.rare[len(s.rare)-1].grams
	for value, p := range decoded.PatternOf {
		if rare.Has(int(p)) && decoded.Patterns[p].Text.Kind().Scalar() {
			s.buffer = append(decoded.AppendText(s.buffer, uint32(value)), 0)
		}
		if len(s.buffer) < chunkBytes && value < len(decoded.PatternOf)-1 {
			continue
		}
		s.folded, s.buffer = pattern.AppendFolded(s.folded[:0], s.buffer), s.buffer[:0]
		for i, keyword := range s.Keywords {
			if c.unlisted.Has(number) && !c.keywords[i].Has(number) && bytes.Contains(s.folded, []byte(keyword)) {
				c.keywords[i].Set(number)
			}
		}
		if !grams.IsFull() {
			grams.Add(s.folded)
		}
	}
	if len(s.rare) > maxRareColumns { // it goes without a filter
		s.rare = s.rare[:maxRareColumns]
	}
}

// addGrams shares a block's budget among its rare columns.
func (s *summariser) addGrams(number, budget int) (spent int) {
	for i := range s.rare {
		c := &s.rare[i]
		if s.buffer = c.grams.Append(s.buffer[:0], (budget-spent)/(len(s.rare)-i)-2); len(s.buffer) > 0 {
			spent += c.column.grams.add(number, s.buffer)
		}
	}
	return spent
}

// gramsPartOf starts with a bitmap of the listed patterns that are not rare.
func gramsPartOf(c *growingColumn) []byte {
	return pack.AppendStored(nil, append(pack.AppendBytes(nil, c.common), c.grams.data...))
}

// unlist drops a column's patterns from the summary, and keeps only which keywords they may contain.
func (s *summariser) unlist(c *growingColumn) {
	for i, keyword := range s.Keywords {
		needle := pattern.NewNeedle(keyword, pattern.Anywhere)
		for _, p := range c.patterns {
			if verdict, _ := needle.Judge(p.text); verdict != pattern.None {
				c.keywords[i].Union(p.blocks)
			}
		}
	}
	for _, p := range c.patterns {
		c.unlisted.Union(p.blocks)
	}
	// The filters are of no use without the patterns.
	s.filterBytes -= len(c.filters.data) + len(c.grams.data)
	c.patterns, c.patternBytes, c.filters, c.grams = nil, 0, blockList{}, blockList{}
}

// unlistedWith returns the blocks whose unlisted patterns may hold a text, as far as keywords tell.
func (s *Summary) unlistedWith(c *columnSummary, text string) filter.Bitmap {
	// A search for other letters than ASCII's finds more than the keywords were looked for in.
	if len(c.unlisted) == 0 || strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return c.unlisted
	}
	for i, keyword := range s.keywords {
		if strings.Contains(strings.ToLower(text), keyword) {
			return c.keywords[i]
		}
	}
	return c.unlisted
}

// A gramSearch tests a text against a column's filters, which it reads when first needed.
type gramSearch struct {
	summary *Summary
	column  *columnSummary
	text    string

	isRead bool
	common filter.Bitmap // of patterns
	absent filter.Bitmap // blocks
}

func (g *gramSearch) read() {
	g.isRead = true
	if g.text == "" {
		return
	}
	entries, folded := pack.NewReader(g.summary.filtersOf(gramsPart, g.column)), pattern.AppendFolded(nil, []byte(g.text))
	g.common = entries.Bytes()
	for number := 0; entries.Len() > 0; number++ {
		if !filter.Grams(entries.Bytes()).MayHave(folded) {
			g.absent.Set(number)
		}
	}
}

// narrow returns those of a pattern's blocks that may have the text. The unlisted patterns have the number -1.
func (g *gramSearch) narrow(number int, blocks filter.Bitmap) filter.Bitmap {
	if !g.isRead && len(blocks) > 0 {
		g.read()
	}
	if g.absent == nil || number >= 0 && g.common.Has(number) {
		return blocks
	}
	return blocks.Without(g.absent)
}
