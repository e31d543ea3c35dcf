package stamp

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
		return r.namedDate()
	}
	if !r.isoDate() && !r.numberedDate() {
		return false
	}
	if r.clockAfter("T _:,") {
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
	r.number(&first, 1, 4)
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
	return true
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

// clockAfter reads one of the separators, and then a time of day.
func (r *reader) clockAfter(separators string) bool {
	text, start := r.text, r.at
	ok := r.skip(separators) && (text[start] != ',' || r.skip(" "))
	at, hour, second, fraction := r.at+2, pair(text, r.at), 0, 0
	if r.at = start; hour == noPair && at-2 < len(text) && text[at-2]-'0' <= 9 {
		at, hour = at-1, int(text[at-2]-'0')
	}
	minute := pair(text, at+1)
	if !ok || hour > 23 || minute > 59 || text[at] != ':' {
		return false
	}
	if at += len(":04"); at < len(text) && text[at] == ':' {
		if second = pair(text, at+1); second > 59 {
			return false
		}
		var length int
		fraction, length = readFraction(text[at+len(":05"):])
		at += len(":05") + length
	}
	if r.at = at; hour <= 12 && at+2 < len(text) && text[at+2]|0x20 == 'm' {
		if r.word(" AM") {
			hour %= 12
		} else if r.word(" PM") {
			hour = hour%12 + 12
		}
	}
	r.minutes, r.within, r.HasClock = hour*60+minute, int64(second)*1e9+int64(fraction), true
	return true
}

// readFraction reads a point or a comma, and up to nine digits.
func readFraction(text []byte) (nanoseconds, length int) {
	if len(text) == 0 || text[0] != '.' && text[0] != ',' {
		return 0, 0
	}
	for length = 1; length < min(len(text), 10) && text[length]-'0' <= 9; length++ {
		nanoseconds = nanoseconds*10 + int(text[length]-'0')
	}
	// After a comma, other numbers of digits are more likely the next column.
	if length == 1 || text[0] == ',' && length%3 != 1 {
		return 0, 0
	}
	return nanoseconds * fractionUnits[length-1], length
}

var fractionUnits = [...]int{1e9, 1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 100, 10, 1}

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
