package block

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"edgelog/internal/storage/pack"
)

// A stream is a list of integers. It starts with a byte of these flags, whose upper half says
// whether the row's time was taken off each integer: 0 if not, else 1 plus the unit's power of ten.
const (
	deltas     = 1 << iota // each is stored as its distance below the one before
	constant               // no symbols follow
	scaled                 // all share a factor
	ownSymbols             // the symbols are a section, not part of the column's

	tabled    = constant | scaled     // a stream of the distinct integers, then which each one is
	packed    = constant | ownSymbols // no symbols: all have the same number of bits
	ranked    = tabled | deltas       // likewise, but the distinct integers are sorted, and their numbers are any stream
	timeShift = 4
	stepped   = 15 << timeShift // the first integer, then a stream of the steps to the others

	patchedWidth = 0 // of a packed stream that is constant but for some exceptions
)

type streamScratch struct {
	ints, numbers, ranks []int64
	exceptionPlaces      []int64
	table                distinctFinder
}

// stream encodes values, which it overwrites. Their times, if given, may predict them.
func (e *Encoder) stream(d *draft, values []int64, times rowTimes) {
	if allEqual(values) {
		e.outline = binary.AppendVarint(append(e.outline, constant), values[0])
		return
	}
	plan := choosePlan(values, times, samples[e.Effort])
	if !e.tryTable(d, values, plan) && !e.trySteps(d, values, plan) {
		e.planned(d, values, times, plan)
	}
}

// trySteps encodes the steps between values that move smoothly, as a vehicle's position does. Each step
// is then predicted from the one before.
func (e *Encoder) trySteps(d *draft, values []int64, toBeat plan) bool {
	const minValues, minBits = 64, 8
	if e.Effort == Quick || len(values) < minValues || toBeat.flags != deltas || toBeat.bits < minBits {
		return false
	}
	e.numbers = resize(e.numbers, len(values)-1)
	for i := range e.numbers {
		e.numbers[i] = values[i+1] - values[i]
	}
	plan := choosePlan(e.numbers, rowTimes{}, maxSamples)
	// A plan's bits say little of values that will be scaled down, such as whole minutes.
	if plan.flags != deltas || plan.bits+1 > toBeat.bits || commonFactor(e.numbers, 0) > 1 {
		return false
	}
	saved := 0 // a sample may miss jumps, each of which would now be paid for twice
	for i, step := range e.numbers[1:] {
		saved += signedLength(-step-toBeat.centre) - signedLength(e.numbers[i]-step-plan.centre)
	}
	if saved < len(values) {
		return false
	}
	e.outline = binary.AppendVarint(append(e.outline, stepped), values[0])
	e.planned(d, e.numbers, rowTimes{}, plan)
	return true
}

func (e *Encoder) planned(d *draft, values []int64, times rowTimes, plan plan) {
	if power := plan.flags >> timeShift; power > 0 {
		times.addTo(values, int(power-1), -1)
	}
	if plan.flags&deltas == 0 {
		e.plain(d, values, plan)
		return
	}
	first := values[0]
	for i, next := range values[1:] {
		values[i] -= next
	}
	e.plain(d, values[:len(values)-1], plan)
	e.outline = binary.AppendVarint(e.outline, first)
}

// plain encodes each value by its distance from a centre, and overwrites it.
func (e *Encoder) plain(d *draft, values []int64, p plan) {
	flags, centre := p.flags, p.centre
	if len(values) == 0 {
		e.outline = append(e.outline, constant, 0)
		return
	}
	if e.tryPatching(d, values, flags) {
		return
	}
	least, most := values[0], values[0]
	for _, value := range values {
		least, most = min(least, value), max(most, value)
	}
	if least == most {
		e.outline = binary.AppendVarint(append(e.outline, flags|constant), least)
		return
	}
	if e.tryPacking(values, least, most, p) {
		return
	}
	const direct = directSymbols + smallestDirect
	scale, narrow := int64(1), uint64(most-least) < direct
	if narrow && (least < 0 || most >= direct) {
		centre = least
	} else if narrow {
		centre = 0
	} else {
		scale = commonFactor(values, centre)
	}
	if scale > 1 {
		flags |= scaled
		divideExactly(values, centre, scale)
	} else if !narrow && centre != 0 {
		for i := range values {
			values[i] -= centre
		}
	}
	if e.Effort == Compact && len(values) >= minOwnSymbols {
		flags |= ownSymbols
	}
	e.outline = binary.AppendVarint(append(e.outline, flags), centre)
	if flags&scaled != 0 {
		e.outline = binary.AppendVarint(e.outline, scale)
	}
	start := len(e.symbols)
	e.symbols = slices.Grow(e.symbols, len(values))[:start+len(values)]
	if symbols := e.symbols[start:]; narrow {
		for i, value := range values {
			symbols[i] = byte(value - centre - smallestDirect)
		}
	} else {
		e.bits.symbolise(symbols, values)
	}
	if flags&ownSymbols != 0 {
		e.outline, e.symbols = pack.AppendCount(e.outline, e.section(d, e.symbols[start:], false)), e.symbols[:start]
	}
}

// tryPacking gives all values one width, if that costs little. In the log no Huffman coding follows, so a symbol
// would cost its whole byte. At rest it suits only noise, which Huffman coding could not shrink.
func (e *Encoder) tryPacking(values []int64, least, most int64, p plan) bool {
	const symbolBits = 8
	span, scale := uint64(most-least), int64(1)
	if span > math.MaxUint8 && span <= math.MaxInt64 {
		scale = commonFactor(values, least)
	}
	width := bits.Len64(span / uint64(scale))
	if e.Effort == Quick && width > max(symbolBits, int(p.bits)+symbolBits/2) ||
		e.Effort == Compact && (width <= symbolBits || !isNoise(values, least, scale, width)) {
		return false
	}
	if scale == 1 {
		e.outline = binary.AppendVarint(append(e.outline, p.flags|packed), least)
	} else {
		e.outline = binary.AppendVarint(binary.AppendVarint(append(e.outline, p.flags|packed|scaled), least), scale)
		divideExactly(values, least, scale)
		least = 0
	}
	e.outline = pack.AppendCount(e.outline, width)
	e.bits.pack(values, least, uint(width))
	return true
}

// isNoise reports whether a sample of the values is spread evenly over all that the width can hold.
func isNoise(values []int64, least, scale int64, width int) bool {
	const sampled, partBits = 256, 3
	var parts [1 << partBits]int
	step, count := max(len(values)/sampled, 1)|1, 0
	for i := 0; i < len(values); i += step {
		distance := uint64(values[i] - least)
		if scale > 1 {
			distance /= uint64(scale)
		}
		parts[distance>>(width-partBits)]++
		count++
	}
	return count >= 4*len(parts) && 2*len(parts)*slices.Min(parts[:]) >= count && len(parts)*slices.Max(parts[:]) <= 2*count
}

func allEqual(values []int64) bool {
	for _, value := range values[1:] {
		if value != values[0] {
			return false
		}
	}
	return true
}

// commonFactor returns the greatest divisor of all values' distances from the centre.
func commonFactor(values []int64, centre int64) int64 {
	var factor int64
	for _, value := range values {
		distance := value - centre
		if distance == math.MinInt64 {
			return 1
		}
		if factor != 0 && distance%factor == 0 {
			continue
		}
		for distance != 0 {
			factor, distance = distance, factor%distance
		}
		factor = max(factor, -factor)
		if factor == 1 {
			break
		}
	}
	return factor
}

// divideExactly takes the centre off each value and divides it by a factor of them all. Multiplying
// by the factor's inverse does that without a division, which 32-bit processors do in software.
func divideExactly(values []int64, centre, factor int64) {
	twos := bits.TrailingZeros64(uint64(factor)) & 63
	odd := factor >> twos
	inverse := odd
	for range 5 {
		inverse *= 2 - odd*inverse
	}
	for i, value := range values {
		values[i] = (value - centre) >> twos * inverse
	}
}
