// Package stamp reads dates and times as logs spell them, and judges whether they can be believed.
package stamp

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"edgelog/internal/storage/pattern"
	"edgelog/internal/text/remedy"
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
	IsLive bool // records are read as they are made
	// EpochUnit, if set, is what a number of a time counts. Otherwise its size tells.
	EpochUnit time.Duration
	Span      Span // of the whole input, if that is known; otherwise the lines of SetInput give it
	// Repeats, if set, places a time in the hour that repeats when summer time ends. Otherwise it is the first.
	Repeats Chooser
	// IsAmbiguous is set when a stamp is not read because it has several meanings. Ambiguity then says why.
	IsAmbiguous bool

	zone    *time.Location
	keyZone zone // see UseZone
	now     time.Time
	latest  int64  // believable
	layout  string // the user's

	// Of the current input.
	input             []byte
	lineEnd           byte
	order, givenOrder Order // in force, and by the user's layout
	hasSoughtOrder    bool
	yearEnd           time.Time // stamps with no year are in the year before this; zero until it is needed
	ambiguous         []byte    // the last stamp with several meanings
	ambiguousDate     date
	ambiguousZone     string // if its zone was the cause

	// What the last stamp needed, since the next is likely to need the same.
	day      date
	midnight int64 // of that day, as if in UTC
	period   period
	region   region // the last that a stamp named
}

// A Chooser picks one of the two moments at which the clocks showed a time.
type Chooser interface {
	Choose(first, second int64) int64
}

// A region is a zone's name, such as Europe/Berlin. Its location is nil if there is no such zone.
type region struct {
	name     string
	location *time.Location
}

// A period is a range of wall-clock times that a zone's clocks show once, and with one offset.
type period struct {
	zone        *time.Location
	from, until int64 // in seconds
	offset      int64 // in nanoseconds
}

var (
	earliestBelievable = time.Date(2002, 1, 1, 0, 0, 0, 0, time.UTC).UnixNano()
	// A gateway whose clock is before this has not had the time set, and cannot judge the future.
	earliestSetClock = time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)
)

// Reset sets the zone of stamps that name none, the machine's if nil, and a format to try first, if any.
func (c *Clock) Reset(zone *time.Location, format string, now time.Time) {
	*c = Clock{zone: cmp.Or(zone, time.Local), now: now, latest: math.MaxInt64 - 1, period: c.period, region: c.region}
	if format != "" {
		c.layout = layoutOf(format)
		c.givenOrder = orderOfLayout(c.layout)
	}
	if !now.Before(earliestSetClock) {
		c.latest = now.AddDate(1, 0, 0).UnixNano()
	}
}

// SetInput gives the clock the lines that its next stamps come from, which it keeps until the next call.
// They settle what one stamp cannot: a missing year, and the order of a date if that is unknown.
func (c *Clock) SetInput(input []byte, lineEnd byte, order Order) {
	c.order, c.input, c.lineEnd, c.hasSoughtOrder = cmp.Or(c.givenOrder, order), input, lineEnd, false
	if !c.IsLive {
		c.yearEnd, c.day = time.Time{}, date{}
	} else if c.day.orders != UnknownOrder {
		c.day = date{}
	}
}

// Believes reports whether a time is from 2002 on, and at most a year ahead.
func (c *Clock) Believes(nanoseconds int64) bool {
	return nanoseconds >= earliestBelievable && nanoseconds <= c.latest
}

// IsFarAhead reports whether a time is over a year ahead.
func (c *Clock) IsFarAhead(nanoseconds int64) bool { return nanoseconds > c.latest }

// Read reads text that is a stamp and nothing else.
func (c *Clock) Read(text []byte) (int64, bool) {
	if c.layout == "" { // the commonest spellings first
		switch wall, length := pattern.ReadStamp(text); {
		case length > 0 && length+1 == len(text) && text[length] == 'Z':
			return wall, true
		case length > 0 && length == len(text) && c.keyZone.kind == noZone:
			return c.inLocation(wall, c.zone), true
		case length > 0 && length+len("+01:00") == len(text) && text[length+3] == ':':
			if hours, minutes := pair(text, length+1), pair(text, length+4); hours < 24 && minutes < 60 {
				switch offset := int64(hours*60+minutes) * 60e9; text[length] {
				case '+':
					return wall - offset, true
				case '-':
					return wall + offset, true
				}
			}
		}
	}
	return c.readAny(text)
}

func (c *Clock) readAny(text []byte) (int64, bool) {
	var written Calendar
	if c.layout != "" && written.readLayout(c.layout, text) {
		return c.Place(&written, text)
	}
	if c.EpochUnit > 0 {
		if count, isNumber := readDigits(text); isNumber {
			return count * int64(c.EpochUnit), count <= math.MaxInt64/int64(c.EpochUnit)
		}
	}
	nanoseconds, isEpoch := readEpoch(text)
	if isEpoch && c.Believes(nanoseconds) {
		return nanoseconds, true
	}
	if text = bytes.TrimSpace(text); written.ReadAll(text) { // 20060102150405 is a number, too
		return c.Place(&written, text)
	}
	return nanoseconds, isEpoch
}

// FitsFormat reports whether text is spelled in the user's format.
func (c *Clock) FitsFormat(text []byte) bool { return new(Calendar).readLayout(c.layout, text) }

// UseZone makes the stamps that name no zone take the one that text spells, such as +0200 or Europe/Berlin,
// until the next call. Any other text restores the usual zone.
func (c *Clock) UseZone(text []byte) {
	if c.keyZone = (zone{}); len(text) > 0 {
		c.keyZone = readZoneAlone(text)
	}
}

// Place converts a stamp that was read from text to nanoseconds since 1970. It reports false if the date does not exist,
// if its order or zone is ambiguous, or if it seems to come from a clock that was never set.
func (c *Clock) Place(written *Calendar, text []byte) (int64, bool) {
	if written.date != c.day && !c.setDay(written.date, text) {
		return 0, false
	}
	nanoseconds, ok := c.fromWall(c.midnight+written.clock, cmp.Or(written.zone, c.keyZone))
	// A device whose clock was never set starts on this day.
	if c.IsLive && written.date == (date{month: 1, day: 1}) && c.now.Sub(time.Unix(0, nanoseconds)).Abs() > 24*time.Hour {
		return 0, false
	}
	return nanoseconds, ok
}

func (c *Clock) setDay(written date, text []byte) bool {
	d := written
	if written.orders != UnknownOrder {
		if c.order == UnknownOrder && !c.hasSoughtOrder {
			c.order, _ = OrderOf(c.input, c.lineEnd)
			c.hasSoughtOrder = true
		}
		var ok bool
		if d, ok = written.settle(c.order); !ok {
			c.IsAmbiguous, c.ambiguous, c.ambiguousDate, c.ambiguousZone = true, append(c.ambiguous[:0], text...), written, ""
			return false
		}
	}
	if d.year == 0 {
		if c.yearEnd.IsZero() {
			c.yearEnd = c.findYearEnd()
		}
		d.year = d.latestYearBefore(c.yearEnd)
	}
	midnight := d.midnight()
	if d.year < 1700 || d.year > 2261 || midnight.Day() != d.day { // nanoseconds reach no further
		return false
	}
	c.day, c.midnight = written, midnight.UnixNano()
	return true
}

// fromWall gives the moment at which the clocks of a zone show a time.
func (c *Clock) fromWall(wall int64, z zone) (int64, bool) {
	switch z.kind {
	case fixedZone:
		return wall - int64(z.offset)*1e9, true
	case abbreviatedZone:
		if offset, ok := offsetOf(z.name, time.Unix(0, wall).UTC().Year(), c.zone); ok {
			return wall - int64(offset)*1e9, true
		}
	case regionZone:
		if c.region.name != z.name {
			c.region.name = strings.Clone(z.name)
			c.region.location, _ = time.LoadLocation(c.region.name)
		}
		if c.region.location != nil {
			return c.inLocation(wall, c.region.location), true
		}
	default:
		return c.inLocation(wall, c.zone), true
	}
	c.IsAmbiguous, c.ambiguousZone = true, strings.Clone(z.name)
	return 0, false
}

func (c *Clock) inLocation(wall int64, zone *time.Location) int64 {
	if p, seconds := &c.period, wall/1e9; p.zone == zone && seconds >= p.from && seconds < p.until {
		return wall - p.offset
	}
	const margin = 3 * 60 * 60 // more than any change of the clocks
	moment := units.FromWallClock(time.Unix(0, wall), zone)
	_, offset := moment.Zone()
	start, end := moment.ZoneBounds()
	c.period = period{zone, start.Unix() + int64(offset) + margin, math.MaxInt64, int64(offset) * 1e9}
	if end.IsZero() {
		return moment.UnixNano()
	}
	c.period.until = end.Unix() + int64(offset) - margin
	_, nextOffset := end.Zone()
	if second := wall - int64(nextOffset)*1e9; c.Repeats != nil && nextOffset < offset && second/1e9 >= end.Unix() {
		return c.Repeats.Choose(moment.UnixNano(), second)
	}
	return moment.UnixNano()
}

// Ambiguity tells the user how to settle the last stamp that had several meanings.
func (c *Clock) Ambiguity() string {
	if c.ambiguousZone != "" {
		return fmt.Sprintf("the zone %.40q has no single known meaning: %s, such as Asia/Shanghai or America/Chicago for CST",
			c.ambiguousZone, remedy.NameZone)
	}
	return c.ambiguousDate.explainOrders(c.ambiguous)
}
