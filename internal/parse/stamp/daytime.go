package stamp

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
	if r.at = at; hour <= 12 {
		hour = r.hourOfDay(hour)
	}
	r.minutes, r.within, r.HasClock = hour*60+minute, int64(second)*1e9+int64(fraction), true
	return true
}

// hourOfDay reads AM or PM, if one follows.
func (r *reader) hourOfDay(hour int) int {
	start := r.at
	switch r.skip(" "); {
	case r.word("AM"):
		return hour % 12
	case r.word("PM"):
		return hour%12 + 12
	}
	r.at = start
	return hour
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
	spaced := r.skip(" ")
	if r.hasZone = !spaced && r.word("Z") || spaced && (r.word("UTC") || r.word("GMT")); r.hasZone {
		return
	}
	var hours, minutes int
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
