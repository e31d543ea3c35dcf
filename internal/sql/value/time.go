package value

import (
	"fmt"
	"strings"
	"time"

	"edgelog/internal/parse/stamp"
	"edgelog/internal/text/units"
)

var unitLetters = map[string]string{"nanosecond": "ns", "microsecond": "us", "millisecond": "ms", "second": "s", "sec": "s",
	"minute": "m", "min": "m", "hour": "h", "day": "d", "week": "w", "year": "y"}

// ParseSpan reads an interval such as 5m, 1 hour or 2 days 30 minutes.
func ParseSpan(text string) (Value, error) {
	words := strings.Fields(strings.ToLower(text))
	for i, word := range words {
		if letters, ok := unitLetters[strings.TrimSuffix(word, "s")]; ok {
			words[i] = letters
		}
	}
	short, negative := strings.CutPrefix(strings.Join(words, ""), "-")
	span, err := units.ParseDuration(short)
	if err != nil {
		return Value{}, fmt.Errorf("%q is not an interval: write it like '30s', '5 minutes', '1h30m' or '7 days'; months have no fixed length", text)
	}
	if negative {
		span = -span
	}
	return Of(Span, int64(span)), nil
}

// ToTime reads a stamp or an epoch as records' times are read, in now's zone. Anything else is NULL.
func (v Value) ToTime(now time.Time) Value {
	if v.Kind == Time {
		return v
	}
	if v.Kind == Text || v.Kind.IsNumber() {
		if t, ok := stamp.Parse(v.String(), now.Location(), now); ok {
			return Of(Time, t.UnixNano())
		}
	}
	return Value{}
}
