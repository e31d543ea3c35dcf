package pattern

import (
	"bytes"
	"math"
)

// A trimmed variable is a decimal whose trailing zeros are not written: at scale 2, 2150 is 21.5. Go and JavaScript
// then print 2100 as 21, and Python and Java as 21.0, so there is a form for each. No text is split into these
// forms. An encoder makes them of numbers whose scales differ.

const (
	// MaxTrimmedScale is the most digits that a trimmed number has after its point.
	MaxTrimmedScale = 15
	// maxTrimmed bounds the variables, so that as a float a number is whole only if it really is.
	maxTrimmed = 1 << 50
)

// An Ending is how the text of a decimal number ends.
type Ending uint8

// The endings.
const (
	NoZero    Ending = iota // 21.5
	NoPoint                 // 21
	PointZero               // 21.0
	SpareZero               // 21.50
	Endings
)

// Trimmed is the pattern of numbers with at most scale digits after the point. Whole ones end in NoPoint or PointZero.
func Trimmed(scale int, whole Ending) Pattern {
	form := trimmed
	if whole == PointZero {
		form = trimmedToPoint
	}
	return Pattern{byte(Number), marker, byte(form), byte(scale)}
}

// A Decimal describes a pattern that is one decimal number.
type Decimal struct {
	Scale int
	form  Form
}

// Decimal reports false for any other pattern.
func (p Pattern) Decimal() (Decimal, bool) {
	if !p.Numeric() || Form(p[2]) == single {
		return Decimal{}, false
	}
	return Decimal{int(p[3]), Form(p[2])}, true
}

// Ending tells how a variable of the pattern is spelled.
func (d Decimal) Ending(value int64) Ending {
	switch {
	case d.Scale == 0:
		return NoPoint
	case value%10 != 0, d.form != decimal && value%powers[d.Scale] != 0:
		return NoZero
	case d.form == trimmed:
		return NoPoint
	case d.form == trimmedToPoint, d.Scale == 1:
		return PointZero
	}
	return SpareZero
}

// Rescale turns a variable of the pattern into one of a Trimmed pattern. It reports false if that cannot hold it.
func (d Decimal) Rescale(value int64, scale int) (int64, bool) {
	if d.Scale > scale {
		return 0, false
	}
	factor := powers[scale-d.Scale]
	return value * factor, math.Abs(float64(value)*float64(factor)) < maxTrimmed
}

func (s Slot) appendTrimmed(dst []byte, value int64) []byte {
	dst = bytes.TrimRight(appendDecimal(dst, value, int(s.arg)), "0")
	switch last := len(dst) - 1; {
	case dst[last] != '.':
		return dst
	case s.form == trimmed:
		return dst[:last]
	}
	return append(dst, '0')
}
