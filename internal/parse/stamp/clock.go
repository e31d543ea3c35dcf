// Package stamp reads dates and times as logs spell them, and judges whether they can be believed.
package stamp

import (
	"cmp"
	"math"
	"time"

	"edgelog/internal/storage/pattern"
	"edgelog/internal/text/units"
)

// Parse reads a stamp in any form that records may use: RFC 3339 and its variations, a bare date,
// an epoch number, or a syslog form. One with no zone is in zone, and one with no year is the latest
// that is not well after now.
func Parse(text string, zone *time.Location, now time.Time) (time.Time, bool) {
	var c Clock
	c.Reset(zone, "", now)
	nanoseconds, ok := c.Read([]byte(text))
	return time.Unix(0, nanoseconds).UTC(), ok
}

// A Clock turns stamps into nanoseconds since 1970. It is ready after Reset.
type Clock struct {
	IsLive    bool   // records are read as they are made
	Ambiguous []byte // the last stamp that was not read for want of an order

	zone   *time.Location
	now    time.Time
	latest int64  // believable
	layout string // the user's
	recent int    // of layouts: the one that fitted last

	order, givenOrder Order  // in force, and by the user's layout
	input             []byte // that may show the order, until it is needed
	lineEnd           byte

	minute      minute // that was placed last
	minuteStart int64
	isMinute    bool // it exists
}

var (
	earliestBelievable = time.Date(2002, 1, 1, 0, 0, 0, 0, time.UTC).UnixNano()
	// A gateway whose clock is before this has not had the time set, and cannot judge the future.
	earliestSetClock = time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)
)

// Reset sets the zone of stamps that name none, the machine's if nil, and a format to try first, if any.
func (c *Clock) Reset(zone *time.Location, format string, now time.Time) {
	*c = Clock{zone: cmp.Or(zone, time.Local), now: now, latest: math.MaxInt64 - 1, recent: c.recent}
	if format != "" {
		c.layout = layoutOf(format)
		c.givenOrder = orderOfLayout(c.layout)
	}
	if !now.Before(earliestSetClock) {
		c.latest = now.AddDate(1, 0, 0).UnixNano()
	}
}

// TurnTo readies the clock for the dates of some input, which it keeps until the next call.
// If their order is unknown, it looks for it there when it first needs to.
func (c *Clock) TurnTo(input []byte, lineEnd byte, order Order) {
	c.order, c.input, c.lineEnd = cmp.Or(c.givenOrder, order), input, lineEnd
}

// Believes reports whether a time is from 2002 on, and at most a year ahead.
func (c *Clock) Believes(nanoseconds int64) bool {
	return nanoseconds >= earliestBelievable && nanoseconds <= c.latest
}

// IsFarAhead reports whether a time is over a year ahead.
func (c *Clock) IsFarAhead(nanoseconds int64) bool { return nanoseconds > c.latest }

// Read reads text that is a stamp and nothing else.
func (c *Clock) Read(text []byte) (int64, bool) {
	if c.layout != "" {
		if nanoseconds, ok := c.readLayout(c.layout, string(text)); ok {
			return nanoseconds, true
		}
	}
	if civil, length := pattern.ReadStamp(text); length > 0 {
		if nanoseconds, ok := c.inZone(civil, text[length:]); ok {
			return nanoseconds, true
		}
	}
	if nanoseconds, ok := readEpoch(text); ok {
		return nanoseconds, true
	}
	if written := new(Calendar); len(text) > 0 && written.Read(text) == len(text) {
		return c.Place(written, text)
	}
	return c.readAnyLayout(text)
}

// Place gives the moment of a stamp that was read from text, unless its month and day cannot be told apart.
func (c *Clock) Place(written *Calendar, text []byte) (int64, bool) {
	m := &written.minute
	if m.anyOrder {
		if c.order == UnknownOrder && c.input != nil {
			c.order, _ = OrderOf(c.input, c.lineEnd)
			c.input = nil
		}
		if m = new(*m); !m.putInOrder(c.order) {
			c.Ambiguous = append(c.Ambiguous[:0], text...)
			return 0, false
		}
	}
	// Zones and years are slow to work out, and the same for a whole minute.
	if *m != c.minute {
		c.minute = *m
		c.minuteStart, c.isMinute = c.startOf(m)
	}
	return c.minuteStart + written.within, c.isMinute
}

// startOf gives the moment of a minute whose month and day are in order.
func (c *Clock) startOf(m *minute) (int64, bool) {
	const leapYear = 2000
	zone, year, month := c.zone, cmp.Or(m.year, leapYear), time.Month(m.month)
	if m.hasZone {
		zone = time.UTC
	}
	if month > time.December || m.day > 28 && m.day > time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day() {
		return 0, false
	}
	t := units.FromWallClock(time.Date(year, month, m.day, 0, m.minutes, 0, 0, time.UTC), zone)
	if m.year == 0 {
		t = c.inLatestYear(month, m.day, time.Duration(m.minutes)*time.Minute, zone)
		// A device whose clock was never set starts on this day.
		if c.IsLive && month == time.January && m.day == 1 && c.now.Sub(t).Abs() > 24*time.Hour {
			return 0, false
		}
	}
	return t.UnixNano() - int64(m.offset)*1e9, fitsNanoseconds(year)
}

func fitsNanoseconds(year int) bool { return year >= 1700 && year < 2262 }

// inZone places a wall-clock time by the suffix that followed it, if that is a common one.
func (c *Clock) inZone(civil int64, suffix []byte) (int64, bool) {
	switch {
	case len(suffix) == 1 && suffix[0] == 'Z':
		return civil, true
	case len(suffix) == 0:
		return units.FromWallClock(time.Unix(0, civil), c.zone).UnixNano(), true
	case len(suffix) == len("+01:00") && suffix[3] == ':' && (suffix[0] == '+' || suffix[0] == '-'):
		hours, okHours := readDigits(suffix[1:3])
		minutes, okMinutes := readDigits(suffix[4:])
		offset := (hours*60 + minutes) * 60e9
		if suffix[0] == '-' {
			offset = -offset
		}
		return civil - offset, okHours && okMinutes && hours < 24 && minutes < 60
	}
	return 0, false
}

// inLatestYear allows a sender's clock a month's lead before it takes the year before.
func (c *Clock) inLatestYear(month time.Month, day int, clock time.Duration, zone *time.Location) time.Time {
	limit := c.now.Add(31 * 24 * time.Hour)
	year, limitMonth, _ := limit.Date()
	if month > limitMonth {
		year--
	}
	for ; ; year-- {
		dated := units.FromWallClock(time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Add(clock), zone)
		if (day != 29 || dated.Month() == month) && dated.Before(limit) {
			return dated
		}
	}
}
