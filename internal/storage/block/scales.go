package block

import "edgelog/internal/storage/pattern"

// Most programs print 21.0 as 21, and 21.50 as 21.5, so the readings of one sensor have several patterns. Given one
// pattern, they make one stream, in which each is close to the one before.

// A decimalPattern is what joinScales knows of one of the builder's patterns.
type decimalPattern struct {
	pattern.Decimal
	isDecimal bool
	cells     int
}

// joinScales gives the numbers among some cells one trimmed pattern, if they were printed without trailing zeros.
func (e *Encoder) joinScales(b *Builder, c cells) {
	const mostPatterns = 32 // a column with more is not one of numbers
	if len(b.patterns) < 2 || len(b.patterns) > mostPatterns || b.spills {
		return
	}
	var patterns [mostPatterns]decimalPattern
	decimals := 0
	for number := range b.patterns {
		p := &patterns[number]
		if p.Decimal, p.isDecimal = b.patternText(uint32(number)).Decimal(); p.isDecimal {
			decimals++
		}
	}
	if decimals < 2 {
		return
	}
	for i, number := range c.numbers {
		p := &patterns[number%mostPatterns]
		if p.cells++; p.isDecimal && !p.CanTrim(c.words[i]) {
			return
		}
	}
	scale, isWorthIt := commonScale(patterns[:len(b.patterns)])
	if !isWorthIt {
		return
	}
	var factors [mostPatterns]int64 // 0 for a pattern that stays
	for number, p := range patterns[:len(b.patterns)] {
		if p.isDecimal && p.Scale <= scale {
			factors[number] = pattern.PowerOfTen(scale - p.Scale)
		}
	}
	joined := b.intern(pattern.Trimmed(scale))
	for i, number := range c.numbers {
		if word, ok := pattern.Rescale(c.words[i], factors[number%mostPatterns]); ok {
			c.numbers[i], c.words[i] = joined, word
		}
	}
}

// commonScale returns the greatest scale that a good share of the numbers have. A rare longer one, such as
// that of 0.30000000000000004, would make all the others dearer. It reports false if only one pattern would join.
func commonScale(patterns []decimalPattern) (scale int, isWorthIt bool) {
	var cellsOf [pattern.MaxTrimmedScale + 1]int
	total := 0
	for _, p := range patterns {
		if p.isDecimal && p.Scale < len(cellsOf) {
			cellsOf[p.Scale], total = cellsOf[p.Scale]+p.cells, total+p.cells
		}
	}
	for scale = len(cellsOf) - 1; scale > 0 && 4*cellsOf[scale] <= total; {
		scale--
	}
	joining := 0
	for _, p := range patterns {
		if p.isDecimal && p.Scale <= scale && p.cells > 0 {
			joining++
		}
	}
	return scale, scale > 0 && joining > 1
}
