package value

import "strings"

// A Dialect is a version of what SQL means. The filter of a deletion is stored as text, and must go on
// picking the same records, so a change of meaning has to leave the older dialects as they were.
type Dialect int

// The dialects.
const (
	Current Dialect = iota
	// Format1 is that of filters in format 1. A message or a name compares as text, the unit M is minutes,
	// a year is 365 days, and functions of text take no negative count.
	Format1
)

// ParseSpan reads an interval as the dialect does.
func (d Dialect) ParseSpan(text string) (Value, error) {
	if d == Format1 {
		text = strings.ToLower(text)
	}
	return ParseSpan(text)
}

// ParseMonths reads an interval of the calendar, if the dialect has those.
func (d Dialect) ParseMonths(text string) (months int, ok bool) {
	if d == Format1 {
		return 0, false
	}
	return ParseMonths(text)
}
