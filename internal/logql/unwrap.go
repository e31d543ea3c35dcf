package logql

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"
	"unsafe"
)

// An unwrap names the label whose number a function takes. As a filter, it passes the entries that have that label.
type unwrap struct {
	name string
	read func(string) (float64, error)
}

var conversions = map[string]func(string) (float64, error){"": readNumber, "bytes": readBytes, "duration": readSeconds, "duration_seconds": readSeconds}

func readSeconds(text string) (float64, error) {
	nanoseconds, err := readNanoseconds(text)
	return nanoseconds / float64(time.Second), err
}

func (u *unwrap) reads() []string     { return []string{u.name} }
func (u *unwrap) apply(e *entry) bool { return e.labels.get(u.name) != "" }

// take moves the label out of an entry's, and reports whether it was a number.
func (u *unwrap) take(labels *Labels, number *float64) bool {
	var err error
	*number, err = u.read(labels.get(u.name))
	*labels = slices.DeleteFunc(*labels, func(l Label) bool { return l.Name == u.name })
	return err == nil && !math.IsNaN(*number) && !math.IsInf(*number, 0)
}

type sample struct {
	time   int64
	number float64
}

// A digest stands for some samples. What its number is depends on the reducer.
type digest struct {
	sample
	count   float64
	squares float64 // of the differences from the mean
}

// A reducer joins two digests that each have samples, and gives the result of one.
type reducer struct {
	join   func(a, b digest) digest
	result func(digest) float64
}

const quantileOverTime = "quantile_over_time"

var (
	summing  = &reducer{func(a, b digest) digest { a.number += b.number; return a }, numberOf}
	reducers = map[string]*reducer{
		"sum_over_time":    summing,
		"rate":             summing,
		"absent_over_time": summing,
		"avg_over_time":    {summing.join, func(d digest) float64 { return d.number / d.count }},
		"min_over_time":    keeping(func(a, b sample) bool { return a.number < b.number }),
		"max_over_time":    keeping(func(a, b sample) bool { return a.number > b.number }),
		"first_over_time":  keeping(func(a, b sample) bool { return compareSamples(a, b) < 0 }),
		"last_over_time":   keeping(func(a, b sample) bool { return compareSamples(a, b) > 0 }),
		"stdvar_over_time": {joinMoments, func(d digest) float64 { return d.squares / d.count }},
		"stddev_over_time": {joinMoments, func(d digest) float64 { return math.Sqrt(d.squares / d.count) }},
	}
)

func numberOf(d digest) float64 { return d.number }

// compareSamples settles equal times by number, so that the order of reading does not show.
func compareSamples(a, b sample) int {
	return cmp.Or(cmp.Compare(a.time, b.time), cmp.Compare(a.number, b.number))
}

func keeping(isBetter func(a, b sample) bool) *reducer {
	return &reducer{func(a, b digest) digest {
		if isBetter(b.sample, a.sample) {
			return b
		}
		return a
	}, numberOf}
}

// joinMoments is for digests whose number is their mean.
func joinMoments(a, b digest) digest {
	difference, share := b.number-a.number, b.count/(a.count+b.count)
	a.number, a.squares = a.number+difference*share, a.squares+b.squares+difference*difference*a.count*share
	return a
}

func (r *reducer) add(into *digest, d digest) {
	if count := into.count + d.count; into.count == 0 {
		*into = d
	} else if d.count > 0 {
		*into = r.join(*into, d)
		into.count = count
	}
}

// A sampler computes a function of unwrapped numbers. The edges of all windows cut time into cells, and it keeps a
// digest for each, so that its memory does not grow with the records. Only a quantile, which has no reducer, keeps them all.
type sampler struct {
	*overTime
	grid    Grid
	room    *room
	reducer *reducer

	cells   [][]digest // by series
	samples [][]sample // by series, for a quantile
}

func (s *sampler) cellOf(at int64) int {
	return s.grid.firstFrom(at) + s.grid.firstFrom(at+int64(s.span))
}

func (s *sampler) addSeries() {
	if s.reducer == nil {
		s.samples = append(s.samples, nil)
		return
	}
	cells := make([]digest, 2*s.grid.Points+1)
	s.cells, s.room.bytes = append(s.cells, cells), s.room.bytes-len(cells)*int(unsafe.Sizeof(digest{}))
}

func (s *sampler) add(series int, one sample) error {
	if s.reducer != nil {
		s.reducer.add(&s.cells[series][s.cellOf(one.time)], digest{sample: one, count: 1})
		return nil
	}
	before := cap(s.samples[series])
	s.samples[series] = append(s.samples[series], one)
	s.room.bytes -= (cap(s.samples[series]) - before) * int(unsafe.Sizeof(one))
	if s.room.bytes < 0 {
		return invalidf("%s has more numbers than fit in memory: narrow the selector or the time range", quantileOverTime)
	}
	return nil
}

// reduce fills in the values of the series, which are in the order of addSeries.
func (s *sampler) reduce(ctx context.Context, all []Series) error {
	for number, series := range all {
		if s.reducer == nil {
			slices.SortFunc(s.samples[number], compareSamples)
		}
		for point := range series.Values {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			last := s.grid.At(point).UnixNano()
			series.Values[point] = s.valueIn(number, last-int64(s.span)+1, last)
		}
	}
	return nil
}

// valueIn gives NaN for a window with no samples.
func (s *sampler) valueIn(series int, first, last int64) float64 {
	if s.reducer == nil {
		return quantileIn(s.samples[series], first, last, s.quantile)
	}
	var window digest
	for _, cell := range s.cells[series][s.cellOf(first) : s.cellOf(last)+1] {
		s.reducer.add(&window, cell)
	}
	return choose(window.count > 0, s.reducer.result(window), math.NaN())
}

// quantileIn interpolates between the two nearest numbers. The samples are in order of time.
func quantileIn(samples []sample, first, last int64, quantile float64) float64 {
	from, _ := slices.BinarySearchFunc(samples, first, func(s sample, at int64) int { return cmp.Compare(s.time, at) })
	var numbers []float64
	for i := from; i < len(samples) && samples[i].time <= last; i++ {
		numbers = append(numbers, samples[i].number)
	}
	if len(numbers) == 0 {
		return math.NaN()
	}
	slices.Sort(numbers)
	rank, fraction := math.Modf(quantile * float64(len(numbers)-1))
	below, above := numbers[int(rank)], numbers[min(int(rank)+1, len(numbers)-1)]
	return below + (above-below)*fraction
}
