package stamp

import (
	"bytes"
	"math"
	"strconv"
)

// readEpoch tells seconds, milliseconds, microseconds and nanoseconds apart by size.
func readEpoch(text []byte) (int64, bool) {
	if len(text) == 0 || text[0]-'0' > 9 {
		return 0, false
	}
	if bytes.IndexByte(text, 'e') >= 0 || bytes.IndexByte(text, 'E') >= 0 {
		float, err := strconv.ParseFloat(string(text), 64)
		if err != nil || float > math.MaxInt64 {
			return 0, false
		}
		text = strconv.AppendFloat(nil, float, 'f', -1, 64)
	}
	wholeText, fraction, _ := bytes.Cut(text, []byte{'.'})
	whole, ok := readDigits(wholeText)
	unit := int64(1e9)
	for limit := int64(1e11); unit > 1 && whole >= limit; limit *= 1000 {
		unit /= 1000
	}
	if !ok || whole >= math.MaxInt64/unit {
		return 0, false
	}
	nanoseconds := whole * unit
	for _, c := range fraction {
		if unit /= 10; c-'0' > 9 {
			return 0, false
		}
		nanoseconds += int64(c-'0') * unit
	}
	return nanoseconds, true
}

func readDigits(text []byte) (int64, bool) {
	var value uint64
	for _, c := range text {
		if c-'0' > 9 {
			return 0, false
		}
		value = value*10 + uint64(c-'0')
	}
	return int64(value), len(text) > 0 && len(text) <= 19 && value <= math.MaxInt64
}
