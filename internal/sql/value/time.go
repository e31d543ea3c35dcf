package value

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"edgelog/internal/parse/stamp"
	"edgelog/internal/text/units"
)

// shortUnits spells SQL's units, in the singular, as package units does.
var shortUnits = map[string]string{"nanosecond": "ns", "microsecond": "us", "millisecond": "ms", "second": "s", "sec": "s",
	"minute": "m", "min": "m", "hour": "h", "day": "d", "week": "w", "year": "y"}

const monthAdvice = "Months have no fixed length, so they go only by themselves, as in ts - INTERVAL '1 month' or time_bucket('1 month', ts)"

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

var monthsInUnit = map[string]int{"mo": 1, "mon": 1, "month": 1, "quarter": 3, "y": 12, "year": 12}

// ParseMonths reads an interval that is a whole number of months, quarters or years, as months.
func ParseMonths(text string) (months int, ok bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	amount := strings.TrimRightFunc(text, unicode.IsLetter)
	count, err := strconv.ParseInt(strings.TrimSpace(amount), 10, 16)
	inUnit := monthsInUnit[strings.TrimSuffix(text[len(amount):], "s")]
	return int(count) * inUnit, err == nil && inUnit > 0
}

// OfTime gives NULL for a time that 64 bits of nanoseconds cannot hold.
func OfTime(t time.Time) Value {
	if !time.Unix(0, t.UnixNano()).Equal(t) {
		return Value{}
	}
	return Of(Time, t.UnixNano())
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
