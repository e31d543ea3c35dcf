package stamp

import (
	"bytes"
	"fmt"

	"edgelog/internal/parse/lex"
)

// An Order says how to read 01/02/2026.
type Order uint8

// UnknownOrder is that of input that has not shown its own.
const (
	UnknownOrder Order = iota
	dayFirst
	monthFirst
	mixedOrder
)

// IsValid reports whether OrderOf could have given the order.
func (o Order) IsValid() bool { return o < mixedOrder }

// OrderOf gives the order that the first such date of each line proves, if they agree, and whether
// there are any. It looks no further if the first few lines have none.
func OrderOf(data []byte, lineEnd byte) (order Order, seen bool) {
	const firstLines, lineBytes = 6, 1024
	var c Calendar
	for lines := 0; len(data) > 0 && (seen || lines < firstLines); lines++ {
		var line []byte
		line, data, _ = bytes.Cut(data, []byte{lineEnd})
		if len(data) > 0 || lines > 0 { // or else it may be an array of many records
			line = line[:min(len(line), lineBytes)]
		}
		for at := 0; at+2 < len(line) && (seen || at < firstLines*lineBytes); at++ {
			if line[at]-'0' > 9 || !isDateSeparator(line[at+1]) && !isDateSeparator(line[at+2]) || at > 0 && ((lex.Letters|lex.Digits).Has(line[at-1]) || isDateSeparator(line[at-1])) {
				continue
			}
			if c.Read(line[at:]) > 0 && c.anyOrder {
				if seen, order = true, order|c.provenOrder(); len(line) <= lineBytes {
					break
				}
			}
		}
	}
	return order % mixedOrder, seen
}

func isDateSeparator(c byte) bool { return c == '/' || c == '-' }

func (c *minute) provenOrder() Order {
	switch {
	case c.month > 12:
		return monthFirst
	case c.day > 12 && !c.anyEnd:
		return dayFirst
	}
	return UnknownOrder
}

// putInOrder settles month and day, and reports false if that would be a guess.
func (c *minute) putInOrder(order Order) bool {
	if proven := c.provenOrder(); proven != UnknownOrder {
		order = proven
	}
	if order == monthFirst {
		c.month, c.day = c.day, c.month
	}
	return order != UnknownOrder || c.month == c.day && !c.anyEnd
}

// Ambiguity tells the user how to settle the order of a stamp.
func Ambiguity(stamp []byte) string {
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
