package group

import "edgelog/internal/sql/expr"

// minRepeats is how often rows must come, on average, for a histogram to pay.
const minRepeats = 3

// A histogram is a batch in which equal rows stand once, with how often each came. Levels, names and
// readings have few values, so it is usually far shorter.
type histogram struct {
	columns []expr.Vector
	repeats []uint32
}

// histogramOf gives the zero histogram if the rows may be too varied for one to pay.
func histogramOf(columns []expr.Vector, b *expr.Batch) (t histogram) {
	mixOf, mixes := mix(columns, b.Len, b.Len/minRepeats, b)
	if mixOf == nil || b.Len == 0 {
		return t
	}
	counts := countEach(mixOf, mixes, b)
	present := b.Indexes(mixes)[:0]
	for mix, count := range counts {
		if count > 0 {
			counts[len(present)], present = count, append(present, uint32(mix))
		}
	}
	t = histogram{make([]expr.Vector, len(columns)), counts[:len(present)]}
	for i := len(columns) - 1; i >= 0; i-- {
		values, of := uint32(len(columns[i].Values)), b.Indexes(len(present))
		for row, mix := range present {
			of[row], present[row] = mix%values, mix/values
		}
		t.columns[i] = expr.Vector{Values: columns[i].Values, Of: of}
	}
	return t
}

// countEach tells how often each number below limit comes.
func countEach(numbers []uint32, limit int, b *expr.Batch) []uint32 {
	const few, sets = 64, 4
	counts := b.Indexes(limit)
	switch {
	case limit == 1:
		counts[0] = uint32(len(numbers))
	case limit <= few:
		// With one count for a number, each increment would wait for the last.
		var inSets [few][sets]uint32
		for i, number := range numbers {
			inSets[number%few][i%sets]++
		}
		for number, own := range inSets[:limit] {
			counts[number] = own[0] + own[1] + own[2] + own[3]
		}
	default:
		clear(counts)
		for _, number := range numbers {
			counts[number]++
		}
	}
	return counts
}

// mix numbers each row's mix of values, or gives nil if there could be more mixes than most.
func mix(columns []expr.Vector, rows, most int, b *expr.Batch) (of []uint32, mixes int) {
	mixes = 1
	for _, column := range columns {
		if mixes *= len(column.Values); mixes > most {
			return nil, 0
		}
	}
	of, isZero := expr.Zeros(rows), true
	for _, column := range columns {
		switch values := len(column.Values); {
		case values == 1:
		case isZero:
			of, isZero = column.Of[:rows], false
		default:
			earlier := of
			of = b.Indexes(rows)
			for row, at := range column.Of[:rows] {
				of[row] = earlier[row]*uint32(values) + at
			}
		}
	}
	return of, mixes
}
