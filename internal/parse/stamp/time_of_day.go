package stamp

import (
	"time"

	"edgelog/internal/parse/lex"
)

// ClockLength returns the length of the time of day, such as 15:04:05.000 or 3:04 PM, that text starts with, or 0.
func ClockLength(text []byte) int {
	r := reader{text: text}
	r.timeOfDay(false)
	return r.at
}

// clockAfterDate reads a separator, and then a time of day.
func (r *reader) clockAfterDate() bool {
	start := r.at
	isJoined := r.skip("Tt_-")
	if !isJoined && !r.isDigitAt(r.at) {
		r.skip(":,;|\t")
		if r.spaces() > 0 && !r.isDigitAt(r.at) {
			_ = r.literal("- ") || r.literal("at ")
		}
	}
	if r.at > start && r.timeOfDay(isJoined || r.isAll) || r.at > start && (r.dottedClock() || r.unpaddedClock() || r.clockAfterHalfOfDay()) {
		return true
	}
	r.at = start
	return false
}

// unpaddedClock reads 9:5:3, as firmware prints the numbers of its clock chip. Only a date before it shows that it is a time.
func (r *reader) unpaddedClock() bool {
	var hour, minute, second int
	start := r.at
	if !r.number(&hour, 1, 2) || !r.skip(":") || !r.number(&minute, 1, 2) || !r.skip(":") || !r.number(&second, 1, 2) ||
		r.isDigitAt(r.at) || hour > 23 || minute > 59 || second > 59 {
		r.at = start
		return false
	}
	fraction := r.fraction()
	r.setClock(r.hourOfDay(hour), minute, second, fraction)
	return true
}

// halvesOfDay are the words for morning and afternoon, in turn, that East Asian systems write before the time.
var halvesOfDay = [...]string{"AM", "PM", "上午", "下午", "午前", "午後", "오전", "오후"}

func (r *reader) clockAfterHalfOfDay() bool {
	const half = int64(12 * time.Hour)
	for i, word := range halvesOfDay {
		if !r.literal(word) {
			continue
		}
		if r.skip(" "); !r.timeOfDay(false) {
			return false
		}
		r.clock = r.clock%half + int64(i%2)*half
		return true
	}
	return false
}

// dottedClock reads 15.04.05 in a line, unless it goes on as an IP address would.
func (r *reader) dottedClock() bool {
	end := r.at + len("15.04.05")
	return r.has(r.at+2, '.') && !r.has(end, '.') && r.timeOfDay(true)
}

// timeOfDay reads hours, minutes and perhaps seconds. With anyMark, they may also be parted by dots or dashes.
func (r *reader) timeOfDay(anyMark bool) bool {
	text := r.text
	at, hour, second := r.at+2, pair(text, r.at), 0
	if hour == noPair && r.isDigitAt(r.at) {
		at, hour = at-1, int(text[r.at]-'0')
	}
	minute := pair(text, at+1)
	if hour > 24 || minute > 59 || hour == 24 && minute > 0 { // loggers end a day with 24:00
		return false
	}
	mark := text[at]
	at += len(":04")
	hasSeconds := r.has(at, mark) && r.isDigitAt(at+1)
	if mark != ':' && (!anyMark || !hasSeconds || mark != '.' && mark != '-') {
		return false
	}
	if hasSeconds {
		if second = pair(text, at+1); second > 60 { // the last is a leap second
			return false
		}
		at += len(":05")
	}
	r.at = at
	fraction := 0
	if hasSeconds {
		fraction = r.fraction()
	}
	r.setClock(r.hourOfDay(hour), minute, second, fraction)
	return true
}

// compactClock reads 150405 or 150405000. Only a stamp that stands alone may end after its minutes.
func (r *reader) compactClock() bool {
	var hour, minute, second, fraction int
	digits := lex.Run(r.text[r.at:], lex.Digits)
	if digits != 6 && digits != 9 && (digits != 4 || !r.isAll) {
		return false
	}
	r.number(&hour, 2, 2)
	r.number(&minute, 2, 2)
	r.number(&second, 2, 2)
	if r.number(&fraction, 3, 3) {
		fraction *= 1e6
	} else {
		fraction = r.fraction()
	}
	r.setClock(hour, minute, second, fraction)
	return hour < 24 && minute < 60 && second < 60
}

func (r *reader) setClock(hour, minute, second, nanoseconds int) {
	r.clock, r.HasClock = int64(hour*3600+minute*60+second)*1e9+int64(nanoseconds), true
}

// hourOfDay reads AM, PM, a.m. or p.m., if one follows. A stamp that stands alone may end with a bare a or p.
func (r *reader) hourOfDay(hour int) int {
	start := r.at
	_ = r.skip(" ") || r.has(r.at, 0xe2) && r.literal("\u202f") || r.has(r.at, 0xc2) && r.literal("\u00a0")
	if r.skip("AaPp") {
		isAfternoon := r.text[r.at-1]|0x20 == 'p'
		if r.word("M") || r.literal(".m.") || r.literal(".M.") || r.literal(". m.") || r.isAll && r.at == len(r.text) {
			if isAfternoon {
				return hour%12 + 12
			} else if hour <= 12 {
				return hour % 12
			}
		}
	}
	r.at = start
	return hour
}

// fraction reads the part of a second that follows, in nanoseconds.
func (r *reader) fraction() (nanoseconds int) {
	if !r.isDigitAt(r.at + 1) {
		return 0
	}
	mark, digits := r.text[r.at], r.text[r.at+1:]
	digits = digits[:lex.Run(digits, lex.Digits)]
	// After a comma or colon, other numbers of digits are more likely the next column.
	isThousandths := len(digits)%3 == 0 && len(digits) <= 9
	if mark != '.' && (mark != ',' || !isThousandths && !r.isAll) && (mark != ':' || !isThousandths) {
		return 0
	}
	r.at += 1 + len(digits)
	digits = digits[:min(len(digits), 9)]
	for _, c := range digits {
		nanoseconds = nanoseconds*10 + int(c-'0')
	}
	return nanoseconds * fractionUnits[len(digits)]
}

var fractionUnits = [...]int{1e9, 1e8, 1e7, 1e6, 1e5, 1e4, 1e3, 100, 10, 1}
