package value

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"edgelog/internal/parse/stamp"
	"edgelog/internal/text/units"
)

// shortUnits spells SQL's units, in the singular, as package units does.
var shortUnits = map[string]string{"nanosecond": "ns", "microsecond": "us", "millisecond": "ms", "second": "s", "sec": "s",
	"minute": "m", "min": "m", "hour": "h", "day": "d", "week": "w", "year": "y"}

const monthAdvice = "Months have no fixed length: write '30 days', or group by date_trunc('month', ts)"

// ParseSpan reads an interval such as 5m, 1 hour or 2 days 30 minutes. Letter case does not matter,
// except that M is refused, because it often means months.
func ParseSpan(text string) (Value, error) {
	if slices.Contains(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) }), "M") {
		return Value{}, fmt.Errorf("the M of %q %w: write min for minutes. %s", text, units.ErrAmbiguous, monthAdvice)
	}
	words := strings.Fields(strings.ToLower(text))
	for i, word := range words {
		if unit, ok := shortUnits[strings.TrimSuffix(word, "s")]; ok {
			words[i] = unit
		}
	}
	short, negative := strings.CutPrefix(strings.Join(words, ""), "-")
	span, err := units.ParseDuration(short)
	// A bucket of 1mo would be 30 days long, and be taken for a calendar month.
	if err != nil || strings.Contains(short, "mo") {
		return Value{}, fmt.Errorf("%q is not an interval: write it like '30s', '5 minutes', '1h30m' or '7 days'. %s", text, monthAdvice)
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
