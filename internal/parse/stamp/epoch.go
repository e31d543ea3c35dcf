package stamp

import (
	"bytes"
	"math"
	"strconv"

	"edgelog/internal/parse/lex"
)

// readEpoch tells seconds, milliseconds, microseconds and nanoseconds apart by size.
func readEpoch(text []byte) (int64, bool) {
	if len(text) == 0 || text[0]-'0' > 9 {
		return 0, false
	}
	if bytes.IndexByte(text, 'e') >= 0 || bytes.IndexByte(text, 'E') >= 0 {
		float, err := strconv.ParseFloat(string(text), 64)
		if err != nil || float > math.MaxInt64 {
			return 0, false
		}
		text = strconv.AppendFloat(nil, float, 'f', -1, 64)
	}
	wholeText, fraction, _ := bytes.Cut(text, []byte{'.'})
	whole, ok := readDigits(wholeText)
	unit := int64(1e9)
	for limit := int64(1e11); unit > 1 && whole >= limit; limit *= 1000 {
		unit /= 1000
	}
	if !ok || whole >= math.MaxInt64/unit {
		return 0, false
	}
	nanoseconds := whole * unit
	for _, c := range fraction {
		if unit /= 10; c-'0' > 9 {
			return 0, false
		}
		nanoseconds += int64(c-'0') * unit
	}
	return nanoseconds, true
}

func readDigits(text []byte) (int64, bool) {
	var value uint64
	for _, c := range text {
		if c-'0' > 9 {
			return 0, false
		}
		value = value*10 + uint64(c-'0')
	}
	return int64(value), len(text) > 0 && len(text) <= 19 && value <= math.MaxInt64
}

// EpochLength returns the length of the seconds or milliseconds since 1970 that text starts with, or 0.
// It takes only those from 2011 to 2033, since smaller numbers are more often counters.
func EpochLength(text []byte) int {
	digits := lex.Run(text, lex.Digits)
	if digits != 10 && digits != 13 || text[0] != '1' || text[1] < '3' {
		return 0
	}
	if rest := text[digits:]; len(rest) > 1 && rest[0] == '.' && lex.Digits.Has(rest[1]) {
		return digits + 1 + lex.Run(rest[1:], lex.Digits)
	}
	return digits
}

// DayNumber reads a date as spreadsheets count it, in days since the end of 1899, if it is from 2002 to 2049.
func DayNumber(text []byte) (float64, bool) {
	days, err := strconv.ParseFloat(lex.Borrow(text), 64)
	return days, err == nil && days >= 37257 && days < 54789
}

// ReadDayNumber gives the moment of a DayNumber. Its time of day may be given apart, as 15:04 or as a part of a day.
func (c *Clock) ReadDayNumber(text, timeOfDay []byte) (int64, bool) {
	const daysBefore1970, secondsADay = 25569, 24 * 60 * 60
	days, ok := DayNumber(text)
	if !ok {
		return 0, false
	}
	if r := (reader{text: timeOfDay}); r.timeOfDay(true) {
		days = math.Floor(days) + float64(r.clock)/1e9/secondsADay
	} else if part, err := strconv.ParseFloat(lex.Borrow(timeOfDay), 64); err == nil && part >= 0 && part < 1 {
		days = math.Floor(days) + part
	}
	// Spreadsheets save too few digits for less than a second.
	return c.fromWall(int64(math.Round((days-daysBefore1970)*secondsADay))*1e9, c.keyZone)
}
