package stamp

import (
	"bytes"
	"time"
)

// lead is how far ahead a sender's clock may be before a stamp with no year is taken to be from the year before.
const lead = 31 * 24 * time.Hour

// findYearEnd gives the end of the twelve months that stamps with no year are in. That is a little after now,
// unless it would put the input's last line long before its first: then the input ends those months.
func (c *Clock) findYearEnd() time.Time {
	const halfAYear = 183 * 24 * time.Hour
	end := c.now.Add(lead)
	first, hasFirst := firstYearless(c.input, c.lineEnd)
	last, hasLast := lastYearless(c.input, c.lineEnd)
	if c.IsLive || !hasFirst || !hasLast {
		return end
	}
	first.year, last.year = first.latestYearBefore(end), last.latestYearBefore(end)
	if first.midnight().Sub(last.midnight()) > halfAYear && (last.month != 1 || last.day != 1) { // which an unset clock gives
		return last.midnight().Add(min(lead, first.midnight().Sub(last.midnight())))
	}
	return end
}

// latestYearBefore gives the last year in which a month and day come before end.
func (d date) latestYearBefore(end time.Time) int {
	const leapYearGap = 8
	for d.year = end.Year(); d.year > end.Year()-leapYearGap; d.year-- {
		if midnight := d.midnight(); midnight.Day() == d.day && midnight.Before(end) {
			break
		}
	}
	return d.year
}

// linesToTry is enough to get past a banner or a stack trace.
const linesToTry = 100

func firstYearless(input []byte, lineEnd byte) (date, bool) {
	for tried := 0; len(input) > 0 && tried < linesToTry; tried++ {
		var line []byte
		line, input, _ = bytes.Cut(input, []byte{lineEnd})
		if d, ok := yearlessDate(line); ok {
			return d, true
		}
	}
	return date{}, false
}

func lastYearless(input []byte, lineEnd byte) (date, bool) {
	for tried := 0; len(input) > 0 && tried < linesToTry; tried++ {
		start := bytes.LastIndexByte(input, lineEnd) + 1
		if d, ok := yearlessDate(input[start:]); ok {
			return d, true
		}
		input = input[:max(0, start-1)]
	}
	return date{}, false
}

// yearlessDate finds a stamp with no year near the start of a line.
func yearlessDate(line []byte) (date, bool) {
	const prefixBytes = 48
	var c Calendar
	for at := range min(len(line), prefixBytes) {
		if at > 0 && line[at-1]-'0' <= 9 {
			continue
		}
		if c.Read(line[at:]) > 0 || at <= len("E") && c.ReadShort(line[at:]) > 0 {
			return c.date, c.year == 0
		}
	}
	return date{}, false
}
