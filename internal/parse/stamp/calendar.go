package stamp

import (
	"strings"
	"time"

	"edgelog/internal/parse/lex"
)

// A Calendar is a stamp as it was written.
type Calendar struct {
	minute
	within int64 // nanoseconds since the minute began

	HasClock  bool
	IsSyslogs bool // it starts with a name, or has a T and an offset
}

// A minute is what neighbouring stamps have in common.
type minute struct {
	year, month, day int // the year is 0 if the stamp has none
	minutes          int // since midnight
	offset           int // seconds east of UTC
	hasZone          bool
	anyOrder         bool // month and day are the first two numbers, and may be the other way round
	anyEnd           bool // the first number could be the year, too
}

// Length returns the length of the stamp that text starts with, or 0.
func Length(text []byte) int { return new(Calendar).Read(text) }

// Read reads the stamp that text starts with, and returns its length, which is 0 if there is none.
func (c *Calendar) Read(text []byte) int {
	*c = Calendar{}
	r := reader{Calendar: c, text: text}
	if len(text) < len("1/2/06") || !r.date() || c.month < 1 || c.day < 1 || c.day > 31 || c.month > 31 || c.month > 12 && (!c.anyOrder || c.day > 12) {
		return 0
	}
	return r.at
}

// ReadShort is Read for the stamps that only their place in a prefix explains:
// logcat's 01-02 15:04:05, klog's 0102 15:04:05 and ESP-IDF's 06-01-02 15:04:05.
func (c *Calendar) ReadShort(text []byte) int {
	*c = Calendar{}
	r := reader{Calendar: c, text: text}
	ok := r.number(&c.month, 2, 2)
	r.skip("-")
	if ok = ok && r.number(&c.day, 2, 2); ok && r.skip("-") {
		c.year, c.month = 2000+c.month, c.day
		ok = r.number(&c.day, 2, 2)
	}
	if !ok || c.month < 1 || c.month > 12 || c.day < 1 || c.day > 31 || !r.clockAfter(" ") {
		return 0
	}
	return r.at
}

func (r *reader) date() bool {
	if r.text[0]-'0' > 9 {
		// Mail and HTTP write Mon, 02 Jan 2006.
		if r.text[3] != ',' || r.text[4] != ' ' || r.name(weekdays) == 0 {
			return r.namedDate()
		}
		r.at += len(", ")
	}
	if !r.isoDate() && !r.numberedDate() {
		return false
	}
	if r.clockAfter("T _:,t") {
		r.zone()
	}
	return r.at == len(r.text) || r.text[r.at]-'0' > 9
}

// isoDate is a short cut for the commonest numberedDate.
func (r *reader) isoDate() bool {
	const length = len("2006-01-02")
	text := r.text
	if len(text) < length || text[4] != '-' || text[7] != '-' {
		return false
	}
	century, year, month, day := pair(text, 0), pair(text, 2), pair(text, 5), pair(text, 8)
	if century == 0 || max(century, year, month, day) == noPair {
		return false
	}
	r.year, r.month, r.day, r.at = 100*century+year, month, day, length
	return true
}

func (r *reader) numberedDate() bool {
	var first int
	start := r.at
	r.number(&first, 1, 4)
	width := r.at - start
	if !r.skip("-/. ") || width == 0 || width == 3 {
		return false
	}
	separator := string(r.text[r.at-1 : r.at])
	switch {
	case width <= 2 && r.monthName():
		r.day = first
		return r.skip(separator) && (r.number(&r.year, 4, 4) || separator != " " && r.shortYear())
	case separator == " " || !r.number(&r.month, 1, 2) || !r.skip(separator):
		return false
	case width == 4:
		if r.year = first; first == 0 || !r.number(&r.day, 1, 2) {
			return false
		}
	default:
		// Nobody who writes dots puts the month first.
		if r.day, r.anyOrder = first, separator != "."; r.number(&r.year, 4, 4) {
			return r.year != 0
		}
		r.anyEnd = r.anyOrder && width == 2
		return r.shortYear()
	}
	return true
}

// shortYear reads a year from 1969 to 2068 by its last two digits.
func (r *reader) shortYear() bool {
	ok := r.number(&r.year, 2, 2)
	r.year = 1969 + (r.year+31)%100
	return ok
}

const weekdays, months = "montuewedthufrisatsun", "janfebmaraprmayjunjulaugsepoctnovdec"

// namedDate reads syslog's Jan _2 15:04:05, with or without a weekday and a year.
func (r *reader) namedDate() bool {
	r.IsSyslogs = true
	hasWeekday := r.text[3] == ' ' && r.name(weekdays) > 0 && r.skip(" ")
	if !r.monthName() || !r.skip(" ") {
		return false
	}
	if r.skip(" "); !r.number(&r.day, 1, 2) {
		return false
	}
	r.skip(",")
	r.spacedYear()
	if !r.clockAfter(" ") {
		return r.year != 0
	}
	if r.year != 0 {
		r.zone()
	} else if hasWeekday {
		r.zone()
		r.spacedYear()
	}
	return true
}

func (r *reader) spacedYear() {
	if start := r.at; !r.skip(" ") || !r.number(&r.year, 4, 4) || r.year < 1900 {
		r.at, r.year = start, 0
	}
}

// monthName takes the first three letters, or all.
func (r *reader) monthName() bool {
	if r.month = r.name(months); r.month > 0 && r.inWord() {
		rest := r.text[r.at:]
		if rest = rest[:lex.Run(rest, lex.Letters)]; strings.EqualFold(lex.Borrow(rest), time.Month(r.month).String()[3:]) {
			r.at += len(rest)
		}
	}
	return r.month > 0
}
