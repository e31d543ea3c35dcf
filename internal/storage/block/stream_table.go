package block

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"edgelog/internal/storage/pack"
)

// minTableBits is what a value must cost, with each effort, for a table to be tried.
var minTableBits = [...]float64{Quick: 24, Compact: 6.5}

// tryTable encodes values through a table of the distinct ones, if that beats a plan.
func (e *Encoder) tryTable(d *draft, values []int64, toBeat plan) bool {
	const minValues = 6
	n := len(values)
	if n < minValues || toBeat.bits < minTableBits[e.Effort] || !e.table.find(values, nil, n*2/3, trials[e.Effort]) {
		return false
	}
	distinct := e.table.found.words
	entries := choosePlan(distinct, rowTimes{}, samples[e.Effort])
	total := entries.bits * float64(len(distinct))
	for _, count := range e.table.found.rows {
		total += float64(count-1) * math.Log2(float64(n)/float64(count))
	}
	// Numbers past the direct symbols cost more than their entropy.
	total = total*1.15 + 32
	// Ranks are worth sorting for only if the values move in steps that are wider than the whole table.
	isSparse := toBeat.flags == deltas && toBeat.bits > float64(bits.Len(uint(len(distinct)))+1)
	if e.Effort == Compact && isSparse && e.tryRanks(d, min(total, toBeat.bits*float64(n))) {
		return true
	}
	if total > toBeat.bits*float64(n) {
		return false
	}
	e.outline = pack.AppendCount(append(e.outline, tabled), len(distinct))
	e.planned(d, distinct, rowTimes{}, entries)
	e.firstSeen(d, e.table.numberOf)
	return true
}

// tryRanks sorts the table, if the values then take fewer bits than given. A reading that was worked out from
// a converter's few steps has many digits, but moves by only a rank or two at a time.
func (e *Encoder) tryRanks(d *draft, bitsToBeat float64) bool {
	found := e.table.found
	order, rankOf := found.numbers, found.rows // neither is needed any more
	for i := range order {
		order[i] = uint32(i)
	}
	slices.SortFunc(order, func(a, b uint32) int { return cmp.Compare(found.words[b], found.words[a]) })
	sorted := resize(e.numbers, len(order))
	for rank, number := range order {
		sorted[rank], rankOf[number] = found.words[number], uint32(rank)
	}
	e.numbers, e.ranks = sorted, resize(e.ranks, len(e.table.numberOf))
	for i, number := range e.table.numberOf {
		e.ranks[i] = int64(rankOf[number])
	}
	entries, ranks := choosePlan(sorted, rowTimes{}, maxSamples), choosePlan(e.ranks, rowTimes{}, maxSamples)
	if (entries.bits*float64(len(sorted))+ranks.bits*float64(len(e.ranks)))*1.3+64 > bitsToBeat { // a plan's bits leave out rare jumps
		return false
	}
	e.outline = pack.AppendCount(append(e.outline, ranked), len(sorted))
	e.planned(d, sorted, rowTimes{}, entries)
	e.planned(d, e.ranks, rowTimes{}, ranks)
	return true
}

func (r *streamReader) table(values []int64, p subset, flags byte) {
	distinct := r.frame.ints.Take(r.outline.Count(p.total))
	r.nested(distinct, wholeOf(len(distinct)))
	if flags == tabled {
		if numbers := r.frame.numbers.Take(len(values)); r.firstSeen(numbers, p, len(distinct), nil) {
			pickFrom(values, distinct, numbers)
		}
		return
	}
	r.nested(values, p)
	for i, rank := range values {
		if uint64(rank) >= uint64(len(distinct)) {
			r.outline.Fail()
			return
		}
		values[i] = distinct[rank]
	}
}
