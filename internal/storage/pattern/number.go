package pattern

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"unsafe"
)

const (
	maxDigits = 18 // always fit an int64
	maxScale  = 30

	// A float32 that is printed as a float64 shows up as this many digits or more.
	minSingleDigits = 1e12
)

var powers = func() (table [maxDigits + 1]int64) {
	table[0] = 1
	for i := 1; i < len(table); i++ {
		table[i] = 10 * table[i-1]
	}
	return table
}()

var exactPowers = func() (table [23]float64) {
	for i := range table {
		table[i] = math.Pow10(i)
	}
	return table
}()

// takeNumber takes the digits of text[start:end] with their sign and fraction, and returns their end.
func (s *Splitter) takeNumber(start, end int) int {
	text := s.text
	value := decimalValue(0, text[start:end])
	if text[start] == '0' && end-start > 1 {
		s.take(start, end, padded, byte(end-start), value)
		return end
	}
	scale := 0
	if last := s.fractionEnd(start, end); last > end {
		decimals := text[end+1 : last]
		significant := end - start + len(decimals)
		if value == 0 {
			significant = len(bytes.TrimLeft(decimals, "0"))
		}
		if significant <= maxDigits && len(decimals) <= maxScale {
			value, scale, end = decimalValue(value, decimals), len(decimals), last
		}
	}
	// A dash after a word is a hyphen, not a minus sign. The sign of -0 stays literal, since no integer can keep it.
	if start > s.copied && text[start-1] == '-' && value != 0 && (start == 1 || class[text[start-2]]&alnum == 0) {
		start, value = start-1, -value
	}
	if maybeSingle(max(value, -value), scale) {
		if float, ok := asSingle(text[start:end]); ok {
			s.take(start, end, single, 0, int64(math.Float32bits(float)))
			return end
		}
	}
	s.take(start, end, decimal, byte(scale), value)
	return end
}

// MaxReadScale is the greatest scale that ReadDecimal gives.
const MaxReadScale = maxDigits

// ReadDecimal is a short cut for the usual JSON number, which it trusts to be well formed. All numbers
// of one scale have the same pattern, and value is its variable.
func ReadDecimal(text []byte) (value int64, scale int, ok bool) {
	negative := len(text) > 0 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	for at, c := range text {
		if c-'0' <= 9 {
			value = value*10 + int64(c-'0')
		} else if scale = len(text) - at - 1; c != '.' {
			return 0, 0, false
		}
	}
	ok = len(text) <= maxDigits+min(scale, 1) && !maybeSingle(value, scale)
	if negative {
		return -value, scale, ok && value != 0
	}
	return value, scale, ok
}

// fractionEnd returns the end of the fraction after text[start:end]. Versions such as 2.1.3 have none.
func (s *Splitter) fractionEnd(start, end int) int {
	text := s.text
	if !isPoint(text, end) || start > 1 && text[start-1] == '.' && class[text[start-2]]&digits != 0 {
		return end
	}
	last := skip(text, end+1, digits)
	if isPoint(text, last) {
		return end
	}
	return last
}

func isPoint(text []byte, at int) bool {
	return at+1 < len(text) && text[at] == '.' && text[at+1]-'0' <= 9
}

func decimalValue(value int64, text []byte) int64 {
	for _, c := range text {
		value = value*10 + int64(c-'0')
	}
	return value
}

// maybeSingle is a quick test that rules out nearly all numbers that asSingle would.
func maybeSingle(magnitude int64, scale int) bool {
	if scale == 0 || magnitude < minSingleDigits {
		return false
	}
	// A float32 leaves the lowest bits of a float64 zero, and the division is wrong by a few units at most.
	const spareBits, slack = 29, 8
	return (math.Float64bits(float64(magnitude)/math.Pow10(scale))+slack)%(1<<spareBits) <= 2*slack
}

// asSingle finds the float32 that prints as text, if there is one: sensors measure in float32,
// and programs on the way print 3.8 as 3.799999952316284.
func asSingle(text []byte) (float32, bool) {
	float, err := strconv.ParseFloat(unsafe.String(&text[0], len(text)), 64)
	if err != nil || float64(float32(float)) != float {
		return 0, false
	}
	var scratch [64]byte
	return float32(float), bytes.Equal(strconv.AppendFloat(scratch[:0], float, 'f', -1, 64), text)
}

// Float reads the variable of a Numeric pattern.
func (s Slot) Float(value int64) float64 {
	if s.form != single && uint64(value+1<<53) < 1<<54 {
		return float64(value) / exactPowers[s.arg] // both are exact, so this rounds as parsing does
	}
	return s.unusualFloat(value)
}

func (s Slot) unusualFloat(value int64) float64 {
	if s.form == single {
		return float64(math.Float32frombits(uint32(value)))
	}
	var scratch [64]byte
	float, _ := strconv.ParseFloat(string(appendDecimal(scratch[:0], value, int(s.arg))), 64)
	return float
}

// Divisor returns what turns variables of a Numeric pattern into what Float gives, if a division does for them all.
func (s Slot) Divisor(values []int64) (float64, bool) {
	var beyond uint64
	for _, value := range values {
		beyond |= uint64(value + 1<<53)
	}
	return exactPowers[s.arg], s.form != single && beyond < 1<<54
}

// IsInteger reports whether each variable of a Numeric pattern is the number itself.
func (s Slot) IsInteger() bool { return s == Slot{decimal, 0} }

// SpellsWholeAsInteger reports whether the numbers of a Numeric pattern are spelled as integers just when they are whole.
func (s Slot) SpellsWholeAsInteger() bool { return s.form == trimmed }

// Integer reads the variable of a Numeric pattern, if it is spelled as an integer.
func (s Slot) Integer(value int64) (int64, bool) {
	if s.form == trimmed {
		return value / powers[s.arg], value%powers[s.arg] == 0
	}
	return value, s.IsInteger()
}

// Range returns the least and the greatest number among variables of a Numeric pattern.
func (s Slot) Range(values []int64) (least, most float64) {
	least, most = math.Inf(1), math.Inf(-1)
	if s.form != single && len(values) > 0 {
		return s.Float(slices.Min(values)), s.Float(slices.Max(values))
	}
	for _, value := range values {
		least, most = min(least, s.Float(value)), max(most, s.Float(value))
	}
	return least, most
}
