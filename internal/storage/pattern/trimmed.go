package pattern

import (
	"bytes"
	"math"
)

// A trimmed variable is a decimal whose trailing zeros are not written: at scale 2, 2150 is 21.5 and 2100 is 21.
// No text is split into one. An encoder makes them of numbers whose scales differ.

const (
	// MaxTrimmedScale is the most digits that a trimmed number has after its point.
	MaxTrimmedScale = 15
	// maxTrimmed bounds the variables, so that as a float a number is whole only if it really is.
	maxTrimmed = 1 << 50
)

// Trimmed is the pattern of the numbers that have at most scale digits after the point, and no trailing zero.
func Trimmed(scale int) Pattern { return Pattern{byte(Number), marker, byte(trimmed), byte(scale)} }

// A Decimal describes a pattern that is one decimal number.
type Decimal struct {
	Scale     int
	isTrimmed bool
}

// Decimal reports false for any other pattern.
func (p Pattern) Decimal() (Decimal, bool) {
	if !p.Numeric() || Form(p[2]) == single {
		return Decimal{}, false
	}
	return Decimal{int(p[3]), Form(p[2]) == trimmed}, true
}

// CanTrim reports whether a trimmed pattern would spell a variable of this one the same.
func (d Decimal) CanTrim(value int64) bool { return d.isTrimmed || d.Scale == 0 || value%10 != 0 }

// PowerOfTen takes an exponent of at most MaxTrimmedScale.
func PowerOfTen(exponent int) int64 { return powers[exponent] }

// Rescale multiplies a variable for a trimmed pattern. It reports false if the factor is 0 or the result too large.
func Rescale(value, factor int64) (int64, bool) {
	return value * factor, factor != 0 && math.Abs(float64(value)*float64(factor)) < maxTrimmed
}

func appendTrimmed(dst []byte, value int64, scale int) []byte {
	return bytes.TrimSuffix(bytes.TrimRight(appendDecimal(dst, value, scale), "0"), []byte{'.'})
}
