package stamp

import (
	"bytes"

	"edgelog/store/parse/lex"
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

// A reader reads a Calendar from the start of text. Each method leaves at alone if it fails.
type reader struct {
	*Calendar
	text []byte
	at   int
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
	var first int
	if !r.number(&first, 1, 4) {
		return r.namedDate()
	}
	width := r.at
	if !r.skip("-/. ") || width == 3 {
		return false
	}
	separator := string(r.text[r.at-1 : r.at])
	switch {
	case width <= 2 && r.monthName():
		if r.day = first; !r.skip(separator) || !r.number(&r.year, 4, 4) {
			return false
		}
	case separator == " " || !r.number(&r.month, 1, 2) || !r.skip(separator):
		return false
	case width == 4:
		if r.year = first; first == 0 || !r.number(&r.day, 1, 2) {
			return false
		}
	default:
		start := r.at
		if !r.number(&r.year, 2, 4) || r.at-start == 3 {
			return false
		}
		// Nobody who writes dots puts the month first.
		if r.day, r.anyOrder = first, separator != "."; r.at-start == 2 {
			r.year, r.anyEnd = 1969+(r.year+31)%100, r.anyOrder && width == 2
		} else if r.year == 0 {
			return false
		}
	}
	if r.clockAfter("T _:,") {
		r.zone()
	}
	return r.at == len(r.text) || r.text[r.at]-'0' > 9
}

// namedDate reads syslog's Jan _2 15:04:05, with or without a weekday and a year.
func (r *reader) namedDate() bool {
	r.IsSyslogs = true
	hasWeekday := r.text[3] == ' ' && r.name("montuewedthufrisatsun") > 0 && r.skip(" ")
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
	if hasWeekday && r.year == 0 {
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

func (r *reader) monthName() bool {
	r.month = r.name("janfebmaraprmayjunjulaugsepoctnovdec")
	return r.month > 0
}

// name reads one of some names of three letters, and returns its number from 1.
func (r *reader) name(names string) int {
	if text := r.text[r.at:]; len(text) >= 3 && text[0] >= 'A' {
		a, b, c := text[0]|0x20, text[1]|0x20, text[2]|0x20
		for i := 0; i+2 < len(names); i += 3 {
			if names[i] == a && names[i+1] == b && names[i+2] == c {
				r.at += 3
				return i/3 + 1
			}
		}
	}
	return 0
}

// clockAfter reads one of the separators, and then a time of day.
func (r *reader) clockAfter(separators string) bool {
	start := r.at
	var hour, minute, second, fraction int
	if !r.skip(separators) || r.text[start] == ',' && !r.skip(" ") ||
		!r.number(&hour, 1, 2) || !r.skip(":") || !r.number(&minute, 2, 2) || r.skip(":") && !r.number(&second, 2, 2) ||
		hour > 23 || minute > 59 || second > 59 {
		r.at = start
		return false
	}
	// After a comma, other numbers of digits are more likely the next column.
	if point := r.at; r.text[point-6] == ':' && r.skip(".,") && r.number(&fraction, 1, 9) && (r.text[point] == '.' || (r.at-point)%3 == 1) {
		for range 10 - (r.at - point) {
			fraction *= 10
		}
	} else {
		r.at, fraction = point, 0
	}
	if hour <= 12 && r.word(" AM") {
		hour %= 12
	} else if hour <= 12 && r.word(" PM") {
		hour = hour%12 + 12
	}
	r.minutes, r.within, r.HasClock = hour*60+minute, int64(second)*1e9+int64(fraction), true
	return true
}

func (r *reader) zone() {
	start := r.at
	if r.hasZone = r.word("Z") || r.word(" UTC") || r.word(" GMT"); r.hasZone {
		return
	}
	var hours, minutes int
	spaced := r.skip(" ")
	sign := r.at
	if r.skip("+-") && r.number(&hours, 2, 2) && hours <= 14 {
		r.skip(":")
		if (r.number(&minutes, 2, 2) || !spaced) && minutes%15 == 0 && minutes < 60 && !r.inWord() {
			if r.offset, r.hasZone, r.IsSyslogs = hours*3600+minutes*60, true, r.IsSyslogs || r.text[10] == 'T'; r.text[sign] == '-' {
				r.offset = -r.offset
			}
			return
		}
	}
	r.at = start
}

func (r *reader) word(word string) bool {
	end := r.at + len(word)
	if end > len(r.text) || r.text[r.at] != word[0] || r.text[end-1]&^0x20 != word[len(word)-1] || !bytes.EqualFold(r.text[r.at:end], []byte(word)) {
		return false
	}
	if r.at = end; r.inWord() {
		r.at -= len(word)
	}
	return r.at == end
}

func (r *reader) inWord() bool {
	return r.at < len(r.text) && (lex.Letters | lex.Digits).Has(r.text[r.at])
}

func (r *reader) skip(oneOf string) bool {
	for i := 0; i < len(oneOf) && r.at < len(r.text); i++ {
		if r.text[r.at] == oneOf[i] {
			r.at++
			return true
		}
	}
	return false
}

func (r *reader) number(into *int, least, most int) bool {
	end, value := r.at, 0
	for ; end < len(r.text) && end-r.at < most && r.text[end]-'0' <= 9; end++ {
		value = value*10 + int(r.text[end]-'0')
	}
	if end-r.at < least {
		return false
	}
	r.at, *into = end, value
	return true
}
