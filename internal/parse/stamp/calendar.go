package stamp

import (
	"cmp"
	"strings"

	"edgelog/internal/parse/lex"
)

// A Calendar is a stamp as it was written. It borrows from the text that it was read from.
type Calendar struct {
	date
	clock int64 // nanoseconds since midnight
	zone  zone

	HasClock       bool
	StartsWithName bool // of a month or weekday, as in traditional syslog
	IsRFC3339      bool // it has a T and a numeric offset, as rsyslog writes
}

// A date is a day as it was written.
type date struct {
	year, month, day int // the year is 0 if the stamp has none
	// If the date is three numbers that do not start with a full year, orders has the ways to read them
	// that give a real day, and the members above hold them as if the day were first.
	orders   Order
	isDotted bool
}

// HasYear reports whether the stamp names its year.
func (c *Calendar) HasYear() bool { return c.year != 0 }

// Length returns the length of the stamp that text starts with, or 0.
func Length(text []byte) int { return new(Calendar).Read(text) }

// Read reads the stamp that text starts with, and returns its length, which is 0 if there is none.
func (c *Calendar) Read(text []byte) int { return c.read(text, false) }

// ReadAll reads text that is a stamp and nothing else. It takes more spellings than Read, since none
// can be the start of a message.
func (c *Calendar) ReadAll(text []byte) bool { return len(text) > 0 && c.read(text, true) == len(text) }

func (c *Calendar) read(text []byte, isAll bool) int {
	if len(text) < len("1/2/06") || !mayStartStamp(text) {
		return 0
	}
	r := reader{text: text, isAll: isAll}
	if !r.stamp() || r.isDigitAt(r.at) {
		return 0
	}
	if r.orders == UnknownOrder && (r.month < 1 || r.month > 12 || r.day < 1 || r.day > 31) {
		return 0
	}
	*c = r.Calendar
	return r.at
}

// mayStartStamp rules out most words by their first two letters.
func mayStartStamp(text []byte) bool {
	const firsts, seconds = "jfmasondtw", "aepucorhkv\xe3" // the last is how ä and é start
	return lex.Digits.Has(text[0]) || strings.IndexByte(firsts, text[0]|0x20) >= 0 && strings.IndexByte(seconds, text[1]|0x20) >= 0
}

// ReadShort is Read for the stamps that only their place in a prefix explains:
// logcat's 01-02 15:04:05, klog's 0102 15:04:05 and ESP-IDF's 06-01-02 15:04:05.
func (c *Calendar) ReadShort(text []byte) int {
	r := reader{text: text}
	ok := r.number(&r.month, 2, 2)
	r.skip("-")
	if ok = ok && r.number(&r.day, 2, 2); ok && r.skip("-") {
		r.year, r.month = 2000+r.month, r.day
		ok = r.number(&r.day, 2, 2)
	}
	if !ok || r.month < 1 || r.month > 12 || r.day < 1 || r.day > 31 || !r.skip(" ") || !r.timeOfDay(false) {
		return 0
	}
	*c = r.Calendar
	return r.at
}

func (r *reader) stamp() bool {
	hasWeekday := false
	if !r.isDigitAt(0) {
		hasWeekday, r.StartsWithName = r.weekday(), true
	}
	switch {
	case !r.isDigitAt(r.at):
		if !r.monthAndDay() {
			return false
		}
	case r.isoDate():
	case lex.Run(r.text[r.at:], lex.Digits) >= len("20060102"):
		return r.compactStamp()
	case !r.numberedDate():
		return false
	}
	dateEnd := r.at
	if !r.clockAfterDate() {
		return r.year != 0
	}
	r.readZone()
	r.IsRFC3339 = r.text[dateEnd] == 'T' && r.zone.kind == fixedZone && r.isDigitAt(r.at-1)
	if r.year == 0 {
		r.yearAfterClock(hasWeekday)
	}
	return true
}

func (r *reader) weekday() bool {
	if r.name(weekdays) == 0 {
		return false
	}
	r.skip(",")
	if r.spaces() == 0 {
		r.at = 0
	}
	return r.at > 0
}

// isoDate is a short cut for the commonest numberedDate.
func (r *reader) isoDate() bool {
	const length = len("2006-01-02")
	text := r.text[r.at:]
	if len(text) < length || text[4] != '-' || text[7] != '-' {
		return false
	}
	century, year, month, day := pair(text, 0), pair(text, 2), pair(text, 5), pair(text, 8)
	if century == 0 || max(century, year, month, day) == noPair {
		return false
	}
	r.year, r.month, r.day, r.at = 100*century+year, month, day, r.at+length
	return true
}

// compactStamp reads 20060102150405 and 20060102T150405. Without a time of day it would be any number.
func (r *reader) compactStamp() bool {
	r.number(&r.year, 4, 4)
	r.number(&r.month, 2, 2)
	r.number(&r.day, 2, 2)
	isSpaced := r.skip(" ")
	if !isSpaced {
		r.skip("Tt_-")
	}
	if r.year < 1970 || r.year > 2099 || !r.timeOfDay(!isSpaced) && !r.unpaddedClock() && !r.compactClock() {
		return false
	}
	r.readZone()
	return true
}

func (r *reader) numberedDate() bool {
	var first int
	start := r.at
	r.number(&first, 1, 4)
	width := r.at - start
	if width == 4 && r.literal("年") {
		r.year = first
		return first > 0 && r.number(&r.month, 1, 2) && r.literal("月") && r.number(&r.day, 1, 2) && r.literal("日")
	}
	if width == 3 || width == 4 && first == 0 || !r.skip("-/. ") {
		return false
	}
	separator := string(r.text[r.at-1 : r.at])
	r.month = r.monthName()
	switch {
	case r.month > 0 && width == 4:
		r.year = first
		return r.skip(separator) && r.spaces() < 2 && r.number(&r.day, 1, 2)
	case r.month > 0:
		r.day = first
		return r.yearAfterMonth(separator)
	case separator == " " || !r.number(&r.month, 1, 2) || !r.skip(separator):
		return false
	case width == 4:
		r.year = first
		return r.number(&r.day, 1, 2)
	}
	r.day, r.isDotted = first, separator == "."
	if r.number(&r.year, 4, 4) {
		return r.year != 0 && r.findOrders(false)
	}
	return r.shortYear() && r.findOrders(width == 2)
}

// yearAfterMonth reads the end of 2-Jan-2006, 2 Jan 06 15:04 or 2 Jan 15:04. The last has no year.
func (r *reader) yearAfterMonth(separator string) bool {
	start := r.at
	if separator == " " {
		r.skip(",")
	}
	if r.skip(separator) && (r.number(&r.year, 4, 4) || r.shortYear() && (separator != " " || r.isClockAfterSpace())) {
		return r.year != 0
	}
	r.at, r.year = start, 0
	return separator == " "
}

func (r *reader) isClockAfterSpace() bool {
	return r.has(r.at, ' ') && ClockLength(r.text[r.at+1:]) > 0
}

// shortYear reads a year by its last two digits.
func (r *reader) shortYear() bool {
	ok := r.number(&r.year, 2, 2)
	r.year = fullYear(r.year)
	return ok
}

// fullYear gives the year from 1969 to 2068 that ends with two digits.
func fullYear(short int) int { return 1969 + (short+31)%100 }

// monthAndDay reads Jan _2, with a year if one follows.
func (r *reader) monthAndDay() bool {
	if r.month = r.monthName(); r.month == 0 {
		return false
	}
	if r.skip("-/") { // Jan/02/2006, as RouterOS writes
		return r.number(&r.day, 1, 2) && (!r.skip("-/") || r.number(&r.year, 4, 4))
	}
	if r.spaces() == 0 || !r.number(&r.day, 1, 2) {
		return false
	}
	r.skip(",")
	r.spacedYear(1900, 9999)
	return true
}

// yearAfterClock reads the end of what date(1) prints. With no weekday before it, a number there may as well
// start the message, so it must be a recent year.
func (r *reader) yearAfterClock(hasWeekday bool) {
	if !hasWeekday && !r.isAll {
		r.spacedYear(2010, 2039)
		return
	}
	start, written := r.at, r.zone
	if r.spacedYear(1900, 9999) {
		r.readZone()
	} else if r.unknownZone() && r.spacedYear(1900, 9999) {
		return
	} else {
		r.at, r.zone = start, zone{}
	}
	r.zone = cmp.Or(written, r.zone)
}

func (r *reader) spacedYear(least, most int) bool {
	start := r.at
	if !r.skip(" ") || !r.number(&r.year, 4, 4) || r.year < least || r.year > most || r.inWord() {
		r.at, r.year = start, 0
	}
	return r.year != 0
}
