package units

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"sync"
	"time"
)

const day = 24 * time.Hour

// ErrAmbiguous marks a duration with a unit that some read as minutes and others as months.
var ErrAmbiguous = errors.New("could mean minutes or months")

// extraUnits are those that time.ParseDuration lacks.
var extraUnits = map[string]time.Duration{"min": time.Minute, "d": day, "w": 7 * day, "mo": 30 * day, "y": 365 * day}

// term matches one number and its unit, such as the 12h of 1d12h.
var term = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([0-9.]+)(\pL+)`) })

// ParseDuration reads a span such as 90min, 7d, 1d12h, 6mo or 1y. A month is 30 days and a year 365.
// The unit m is minutes, and M is refused with ErrAmbiguous.
func ParseDuration(text string) (time.Duration, error) {
	for _, found := range term().FindAllStringSubmatch(text, -1) {
		if count, unit := found[1], found[2]; unit == "M" {
			return 0, ambiguous(text, count)
		}
	}
	span, err := time.ParseDuration(term().ReplaceAllStringFunc(text, inGoUnits))
	if err != nil || span < 0 {
		return 0, fmt.Errorf("%q is not a duration: write it like 30s, 90min, 12h, 7d, 6mo or 1y", text)
	}
	return span, nil
}

// ParseStrictDuration is ParseDuration for a span that decides what is deleted. It also refuses m with
// ErrAmbiguous, unless hours before it or seconds after it show that it is minutes, as in 1h30m.
func ParseStrictDuration(text string) (time.Duration, error) {
	span, err := ParseDuration(text)
	if err != nil {
		return 0, err
	}
	terms := term().FindAllStringSubmatch(text, -1)
	hasUnit := func(i int, unit string) bool { return i >= 0 && i < len(terms) && terms[i][2] == unit }
	for i, found := range terms {
		if hasUnit(i, "m") && !hasUnit(i-1, "h") && !hasUnit(i+1, "s") {
			return 0, ambiguous(text, found[1])
		}
	}
	return span, nil
}

func ambiguous(text, count string) error {
	return fmt.Errorf("%q %w: write %smin for minutes, or %[3]smo for months of 30 days", text, ErrAmbiguous, count)
}

// inGoUnits rewrites one term so that time.ParseDuration can read it.
func inGoUnits(text string) string {
	found := term().FindStringSubmatch(text)
	count, err := strconv.ParseFloat(found[1], 64)
	unit, isExtra := extraUnits[found[2]]
	if err != nil || !isExtra {
		return text
	}
	return strconv.FormatFloat(count*unit.Minutes(), 'f', -1, 64) + "m"
}

// FormatDuration is the inverse of ParseDuration and of ParseStrictDuration.
func FormatDuration(span time.Duration) string {
	switch {
	case span <= 0 || span%time.Minute != 0:
		return span.String()
	case span%day == 0:
		return fmt.Sprintf("%dd", span/day)
	case span%time.Hour == 0:
		return fmt.Sprintf("%dh", span/time.Hour)
	}
	return fmt.Sprintf("%dmin", span/time.Minute)
}
