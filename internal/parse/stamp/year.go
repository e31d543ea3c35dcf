package stamp

import (
	"bytes"
	"cmp"
	"time"
)

// lead is how far ahead a sender's clock may be before a stamp with no year is taken to be from the year before.
const lead = 31 * 24 * time.Hour

// A Span is the first and the last day of an input whose stamps have no year. It is 0 for any other.
type Span uint32

// SpanOf finds the span of an input from its first and its last lines.
func SpanOf(start, end []byte, lineEnd byte) Span {
	first, hasFirst := firstYearless(start, lineEnd)
	last, hasLast := lastYearless(end, lineEnd)
	if !hasFirst || !hasLast {
		return 0
	}
	return Span(first.month<<24 | first.day<<16 | last.month<<8 | last.day)
}

func (s Span) days() (first, last date) {
	return date{month: int(s >> 24), day: int(s >> 16 & 0xff)}, date{month: int(s >> 8 & 0xff), day: int(s & 0xff)}
}

// findYearEnd gives the end of the twelve months that stamps with no year are in. That is usually a little after now.
// But an old file that runs across that date would be split, with its last line nearly a year before its first.
// The twelve months then end a little after the file's last line instead.
func (c *Clock) findYearEnd() time.Time {
	const halfAYear = 183 * 24 * time.Hour
	end := c.now.Add(lead)
	span := cmp.Or(c.Span, SpanOf(c.input, c.input, c.lineEnd))
	if c.IsLive || span == 0 {
		return end
	}
	first, last := span.days()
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
