// Package series measures what happens between a sensor's readings: time-weighted means, the increase
// of a counter, and the time spent in a state. Times and lengths of time are nanoseconds.
package series

import (
	"time"

	"edgelog/internal/sql/value"
)

// A method says what a quantity does between two readings.
type method uint8

const (
	carried method = iota // it keeps the earlier value
	linear                // it moves evenly to the later one
	counter               // it rises evenly to the later one, from zero if that is less
)

// A Measure is what to compute from readings. The time in a state is the integral of readings of 0 and 1.
type Measure struct {
	Expiry int64 // how long a reading counts

	accessor string
	method   method
	unit     time.Duration // of an integral
}

// LooksAhead reports whether the time after a reading depends on the next reading.
func (m Measure) LooksAhead() bool { return m.method != carried }

// Kind is that of the results.
func (m Measure) Kind() value.Kind {
	if m.accessor == "duration_in" {
		return value.Span
	}
	return value.Float
}

// A Point is one reading.
type Point struct {
	Time  int64
	Value float64
}

// A Summary is what a measure keeps of some readings. The zero value has none.
type Summary struct {
	First, Last Point
	amount      float64 // the integral, or a counter's increase
	covered     int64   // the time that the amount is for
	resets      int32
	HasReadings bool
}

// Add takes in a reading that is not older than the last.
func (m Measure) Add(s *Summary, p Point) {
	switch {
	case !s.HasReadings:
		s.First, s.HasReadings = p, true
	case m.method == counter: // even with no time between the two
		s.amount, s.covered = s.amount+increase(s.Last, p), s.covered+p.Time-s.Last.Time
		if p.Value < s.Last.Value {
			s.resets++
		}
	default:
		m.AddBetween(s, s.Last, p, s.Last.Time, p.Time)
	}
	s.Last = p
}

func increase(a, b Point) float64 {
	if b.Value < a.Value {
		return b.Value
	}
	return b.Value - a.Value
}

// AddBetween takes in the time between two neighbouring readings, as far as it is within from and to.
func (m Measure) AddBetween(s *Summary, a, b Point, from, to int64) {
	gap := b.Time - a.Time
	from, to = max(from, a.Time), min(to, a.Time+min(gap, m.Expiry))
	if to <= from || m.method == linear && gap > m.Expiry {
		return
	}
	length := float64(to - from)
	switch m.method {
	case carried:
		s.amount += a.Value * length
	case linear:
		middle := (float64(from-a.Time) + length/2) / float64(gap)
		s.amount += (a.Value + (b.Value-a.Value)*middle) * length
	case counter:
		s.amount += increase(a, b) * (length / float64(gap))
	}
	s.covered += to - from
}

// Result is NULL if nothing is known, and for a mean or a rate over no time.
func (m Measure) Result(s Summary) value.Value {
	if !s.HasReadings && s.covered == 0 {
		return value.Value{}
	}
	switch m.accessor {
	case "average":
		return value.OfFloat(s.amount / float64(s.covered))
	case "integral":
		return value.OfFloat(s.amount / float64(m.unit))
	case "rate":
		return value.OfFloat(s.amount / time.Duration(s.covered).Seconds())
	case "num_resets":
		return value.Of(value.Int, int64(s.resets))
	case "duration_in":
		return value.Rounded(value.Span, s.amount)
	}
	return value.OfFloat(s.amount)
}

// Pack makes a value of a summary, so that it can pass between steps. It is NULL with no readings.
func (s Summary) Pack() value.Value {
	if !s.HasReadings {
		return value.Value{}
	}
	packed := make([]byte, 0, 64)
	for _, v := range [...]value.Value{value.Of(value.Time, s.First.Time), value.OfFloat(s.First.Value),
		value.Of(value.Time, s.Last.Time), value.OfFloat(s.Last.Value), value.OfFloat(s.amount), value.Of(value.Span, s.covered)} {
		packed = v.Encode(packed)
	}
	return value.OfBytes(value.Text, packed)
}

// Unpack reads what Pack made.
func Unpack(packed value.Value) Summary {
	if packed.Kind == value.Null {
		return Summary{}
	}
	var v [6]value.Value
	value.DecodeRow(v[:], packed.Bytes())
	return Summary{First: Point{v[0].Int(), v[1].Float()}, Last: Point{v[2].Int(), v[3].Float()}, amount: v[4].Float(), covered: v[5].Int(), HasReadings: true}
}
