package parse

import (
	"bytes"
	"fmt"
)

// A dateOrder says how to read 01/02/2026.
type dateOrder uint8

const (
	unknownOrder dateOrder = iota
	dayFirst
	monthFirst
	mixedOrder
)

// orderOf gives the order that the first such date of each line proves, if they agree, and whether
// there are any. It looks no further if the first few lines have none.
func orderOf(data []byte, lineEnd byte) (order dateOrder, seen bool) {
	const firstLines, lineBytes = 6, 1024
	for lines := 0; len(data) > 0 && (seen || lines < firstLines); lines++ {
		var line []byte
		line, data, _ = bytes.Cut(data, []byte{lineEnd})
		if len(data) > 0 || lines > 0 { // or else it may be an array of many records
			line = line[:min(len(line), lineBytes)]
		}
		for at := 0; at+2 < len(line) && (seen || at < firstLines*lineBytes); at++ {
			if line[at]-'0' > 9 || !isDateSeparator(line[at+1]) && !isDateSeparator(line[at+2]) || at > 0 && (isAlphanumeric(line[at-1]) || isDateSeparator(line[at-1])) {
				continue
			}
			if c, length := readCalendar(line[at:]); length > 0 && c.anyOrder {
				if seen, order = true, order|c.provenOrder(); len(line) <= lineBytes {
					break
				}
			}
		}
	}
	return order % mixedOrder, seen
}

func isDateSeparator(c byte) bool { return c == '/' || c == '-' }

func (c *calendar) provenOrder() dateOrder {
	switch {
	case c.month > 12:
		return monthFirst
	case c.day > 12 && !c.anyEnd:
		return dayFirst
	}
	return unknownOrder
}

// putInOrder settles month and day, and reports false if that would be a guess.
func (c *calendar) putInOrder(order dateOrder) bool {
	if !c.anyOrder {
		return true
	}
	if proven := c.provenOrder(); proven != unknownOrder {
		order = proven
	}
	if order == monthFirst {
		c.month, c.day = c.day, c.month
	}
	return order != unknownOrder || c.month == c.day && !c.anyEnd
}

func ambiguous(stamp []byte) string {
	separator, year := "/", "%Y"
	if !bytes.Contains(stamp, []byte(separator)) {
		separator = "-"
	}
	if date, _, _ := bytes.Cut(stamp, []byte{' '}); len(date)-bytes.LastIndex(date, []byte(separator)) == len("/06") {
		year = "%y"
	}
	return fmt.Sprintf("the date %q has more than one reading: say which with --time-format, such as '%%d%[2]s%%m%[2]s%[3]s' or '%%m%[2]s%%d%[2]s%[3]s'",
		stamp, separator, year)
}
