package block

import (
	"math"
	"math/bits"
)

// A plan says what to subtract from a stream's integers to make them small.
type plan struct {
	flags  byte
	centre int64
	bits   float64 // that each is then likely to cost
}

const maxSamples = 32

var samples = [...]int{Quick: 12, Compact: maxSamples}

// choosePlan tries each way to predict values on a sample of neighbouring pairs.
func choosePlan(values []int64, times rowTimes, samples int) plan {
	var here, next [maxSamples]int64
	samples = min(len(values)-1, samples)
	if samples == 0 {
		return plan{bits: 64}
	}
	// The step is odd so that, where values alternate, the sample sees both kinds.
	step := max(1, (len(values)-1)/samples-1) | 1
	for i := range samples {
		here[i], next[i] = values[i*step], values[i*step+1]
	}
	best := planFor(here[:samples], next[:samples], 0)
	if times.times == nil || best.bits < 2 {
		return best
	}
	power, ok := times.unitOf(values)
	if !ok {
		return best
	}
	unit := timeUnits[power]
	for i := range samples {
		here[i] = values[i*step] - times.at(i*step)/unit
		next[i] = values[i*step+1] - times.at(i*step+1)/unit
	}
	if timed := planFor(here[:samples], next[:samples], byte(power+1)<<timeShift); timed.bits < best.bits {
		return timed
	}
	return best
}

// planFor chooses between the values themselves and their differences. It overwrites here.
func planFor(here, next []int64, flags byte) plan {
	direct := centred(next, flags)
	for i := range here {
		here[i] -= next[i]
	}
	// Differences need the first value written in full, which costs a short stream more than they save.
	if stepped := centred(here, flags|deltas); stepped.bits+4/float64(len(here)) < direct.bits {
		return stepped
	}
	return direct
}

// medianOfThree looks only at the first, the middle and the last of some values.
func medianOfThree(values []int64) int64 {
	a, b, c := values[0], values[len(values)/2], values[len(values)-1]
	return max(min(a, b), min(max(a, b), c))
}

// centred picks zero or a typical value as the centre.
func centred(sample []int64, flags byte) plan {
	typical := medianOfThree(sample)
	if third := len(sample) / 3; third >= 3 {
		typical = medianOfThree([]int64{medianOfThree(sample[:third]), medianOfThree(sample[third : 2*third]), medianOfThree(sample[2*third:])})
	}
	var fromZero, fromTypical int
	for _, value := range sample {
		fromZero += signedLength(value)
		fromTypical += signedLength(value - typical)
	}
	// Values on one side of zero spend no bit on their sign, so a centre must save more than that.
	if fromZero <= fromTypical+2*len(sample) {
		typical = 0
	}
	const symbolCost = 1
	return plan{flags, typical, float64(min(fromZero, fromTypical))/float64(len(sample)) + symbolCost}
}

func signedLength(value int64) int { return bits.Len64(uint64(value<<1 ^ value>>63)) }

var timeUnits = [...]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9}

// rowTimes are the times of a stream's values.
type rowTimes struct {
	times    []int64
	rows     []uint32 // of each value
	firstRow uint32   // of times
}

func (t *rowTimes) at(value int) int64 { return t.times[t.rows[value]-t.firstRow] }

// unitOf looks for the power of ten, in nanoseconds, in which values keep pace with time, as
// stamps and uptimes do.
func (t *rowTimes) unitOf(values []int64) (power int, ok bool) {
	last := len(values) - 1
	for _, pair := range [...][2]int{{0, last}, {0, 1}, {last / 2, last/2 + 1}, {last / 3, last/3 + 1}, {last - 1, last}} {
		elapsed := float64(t.at(pair[1]) - t.at(pair[0]))
		ratio := elapsed / float64(values[pair[1]]-values[pair[0]])
		if !(ratio > 0.8 && ratio < 1.25e9) {
			continue
		}
		for power, unit := range timeUnits {
			if math.Abs(ratio/float64(unit)-1) < 0.2 {
				return power, true
			}
		}
	}
	return 0, false
}

// addTo adds sign times each row's time, in the given unit, to its value.
func (t *rowTimes) addTo(values []int64, power int, sign int64) {
	times, rows, first := t.times, t.rows[:len(values)], t.firstRow
	// The compiler turns a division by a constant into a multiplication.
	switch power {
	case 3:
		for i, row := range rows {
			values[i] += sign * (times[row-first] / 1e3)
		}
	case 6:
		for i, row := range rows {
			values[i] += sign * (times[row-first] / 1e6)
		}
	case 9:
		for i, row := range rows {
			values[i] += sign * (times[row-first] / 1e9)
		}
	default:
		for i, row := range rows {
			values[i] += sign * (times[row-first] / timeUnits[power])
		}
	}
}
