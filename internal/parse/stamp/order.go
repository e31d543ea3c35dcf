package stamp

import (
	"bytes"
	"fmt"
	"math/bits"
	"strings"
	"time"

	"edgelog/internal/parse/lex"
	"edgelog/internal/text/remedy"
)

// An Order says how to read 01/02/03. Several are joined with | while more than one is possible.
type Order uint8

// UnknownOrder is that of input that has not shown its own.
const (
	UnknownOrder Order = 0
	dayFirst     Order = 1
	monthFirst   Order = 2
	yearFirst    Order = 4
)

var allOrders = [...]Order{dayFirst, monthFirst, yearFirst}

// IsValid reports whether OrderOf could have given the order.
func (o Order) IsValid() bool { return o <= yearFirst && bits.OnesCount8(uint8(o)) <= 1 }

// findOrders notes the orders that give a real day, and reports whether there is one.
func (d *date) findOrders(mayStartWithYear bool) bool {
	for _, order := range allOrders {
		// Nobody who writes dots puts the month first.
		isUsed := order == dayFirst || order == monthFirst && !d.isDotted || order == yearFirst && mayStartWithYear
		if read := d.in(order); isUsed && read.month >= 1 && read.month <= 12 && read.day >= 1 && read.day <= 31 {
			d.orders |= order
		}
	}
	return d.orders != UnknownOrder
}

// in gives the date that its numbers are in one order.
func (d *date) in(order Order) date {
	switch order {
	case monthFirst:
		return date{year: d.year, month: d.day, day: d.month}
	case yearFirst:
		return date{year: fullYear(d.day), month: d.month, day: d.year % 100}
	}
	return date{year: d.year, month: d.month, day: d.day}
}

// settle reads a date in its input's order if it can, and reports false if any reading would be a guess.
func (d *date) settle(input Order) (date, bool) {
	switch {
	case d.orders&input != 0:
		return d.in(input), true
	case d.orders.IsValid():
		return d.in(d.orders), true
	}
	return d.in(dayFirst), d.isDotted || d.orders == dayFirst|monthFirst && d.month == d.day
}

func (d date) midnight() time.Time {
	return time.Date(d.year, time.Month(d.month), d.day, 0, 0, 0, 0, time.UTC)
}

// OrderOf gives the order that the first such date of each line proves, and whether there are any. An order is
// proven if no other fits every date, or if it alone makes the lines run on through a midnight.
// It looks no further if the first few lines have no such date.
func OrderOf(data []byte, lineEnd byte) (order Order, seen bool) {
	const firstLines, lineBytes = 6, 1024
	var last, next Calendar
	possible, continuous := dayFirst|monthFirst|yearFirst, UnknownOrder
	for lines := 0; len(data) > 0 && (seen || lines < firstLines); lines++ {
		var line []byte
		line, data, _ = bytes.Cut(data, []byte{lineEnd})
		if len(data) > 0 || lines > 0 { // or else it may be an array of many records
			line = line[:min(len(line), lineBytes)]
		}
		for at := 0; at+2 < len(line) && (seen || at < firstLines*lineBytes); at++ {
			if !mayStartShortDate(line, at) || next.Read(line[at:]) == 0 || next.orders == UnknownOrder || next.isDotted && !next.HasClock {
				continue
			}
			if seen && next.date != last.date {
				continuous |= ordersAcrossMidnight(&last, &next)
			}
			last, seen, possible = next, true, possible&next.orders
			if len(line) <= lineBytes {
				break
			}
		}
	}
	if !possible.IsValid() {
		possible &= continuous
	}
	if !seen || !possible.IsValid() {
		return UnknownOrder, seen
	}
	return possible, true
}

func mayStartShortDate(line []byte, at int) bool {
	isSeparator := func(c byte) bool { return c == '/' || c == '-' || c == '.' }
	return lex.Digits.Has(line[at]) && (isSeparator(line[at+1]) || isSeparator(line[at+2])) &&
		(at == 0 || !(lex.Letters|lex.Digits).Has(line[at-1]) && !isSeparator(line[at-1]) && line[at-1] != ':')
}

// ordersAcrossMidnight gives the orders in which stamps of different days are only a few hours apart.
func ordersAcrossMidnight(a, b *Calendar) (orders Order) {
	const longestPause = 12 * time.Hour
	for _, order := range allOrders {
		pause := b.in(order).midnight().Add(time.Duration(b.clock)).Sub(a.in(order).midnight().Add(time.Duration(a.clock)))
		if a.orders&b.orders&order != 0 && pause.Abs() <= longestPause {
			orders |= order
		}
	}
	return orders
}

// explainOrders lists every reading of a date, with the format that chooses it.
func (d *date) explainOrders(stamp []byte) string {
	separator, year := "/", "%y"
	if !bytes.Contains(stamp, []byte(separator)) {
		separator = "-"
	}
	if bytes.Contains(stamp, fmt.Appendf(nil, "%s%04d", separator, d.year)) {
		year = "%Y"
	}
	var readings []string
	for i, format := range [...][]string{{"%d", "%m", year}, {"%m", "%d", year}, {year, "%m", "%d"}} {
		if order := allOrders[i]; d.orders&order != 0 {
			readings = append(readings, fmt.Sprintf("'%s' for %s", strings.Join(format, separator), d.in(order).midnight().Format("2 January 2006")))
		}
	}
	return fmt.Sprintf("the date %q has more than one reading: %s, such as %s", stamp, remedy.NameTimeFormat, strings.Join(readings, " or "))
}
