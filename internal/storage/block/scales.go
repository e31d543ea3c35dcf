package block

import "edgelog/internal/storage/pattern"

// Most programs print 21.50 as 21.5, so the readings of one sensor have several patterns. Given one pattern,
// they make one stream, in which each is close to the one before.

// mostDecimalPatterns bounds the work for a column. One with more patterns does not hold numbers.
const mostDecimalPatterns = 32

// A decimalPattern is what joinScales knows of one of the builder's patterns.
type decimalPattern struct {
	pattern.Decimal
	isDecimal bool
	cells     int
}

// joinScales gives the numbers among some cells one trimmed pattern, if they were printed without spare zeros.
func joinScales(b *Builder, c cells) {
	if len(b.patterns) < 2 || len(b.patterns) > mostDecimalPatterns || b.spills {
		return
	}
	patterns, decimals := make([]decimalPattern, len(b.patterns), mostDecimalPatterns), 0
	for number := range patterns {
		p := &patterns[number]
		if p.Decimal, p.isDecimal = b.patternText(uint32(number)).Decimal(); p.isDecimal {
			decimals++
		}
	}
	var endings [pattern.Endings]int
	for i := 0; i < len(c.numbers) && decimals > 1 && endings[pattern.SpareZero] == 0; i++ {
		if p := &patterns[c.numbers[i]]; p.isDecimal {
			p.cells++
			endings[p.Ending(c.words[i])]++
		}
	}
	scale, isWorthIt := commonScale(patterns)
	if !isWorthIt || endings[pattern.SpareZero] > 0 {
		return
	}
	whole, other := pattern.NoPoint, pattern.PointZero
	if endings[other] > endings[whole] {
		whole, other = other, whole
	}
	joined := b.intern(pattern.Trimmed(scale, whole))
	for i, number := range c.numbers {
		p := &patterns[number]
		if word, ok := p.Rescale(c.words[i], scale); ok && p.isDecimal && (endings[other] == 0 || p.Ending(c.words[i]) != other) {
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
		if total += p.cells; p.Scale < len(cellsOf) {
			cellsOf[p.Scale] += p.cells
		}
	}
	for scale = len(cellsOf) - 1; scale > 0 && 4*cellsOf[scale] <= total; {
		scale--
	}
	joining := 0
	for _, p := range patterns {
		if p.Scale <= scale && p.cells > 0 {
			joining++
		}
	}
	return scale, scale > 0 && joining > 1
}
