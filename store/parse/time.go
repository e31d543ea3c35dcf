package parse

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"edgelog/store/pattern"
)

// Time reads a stamp in any form that records may use: RFC 3339 and its variations, a bare date,
// an epoch number, or a syslog form. One with no zone is in zone, and one with no year is the latest
// that is not well after now.
func Time(text string, zone *time.Location, now time.Time) (time.Time, bool) {
	reader := newClock(zone, "", now)
	nanoseconds, ok := reader.read([]byte(text))
	return time.Unix(0, nanoseconds).UTC(), ok
}

// A clock reads stamps and judges them.
type clock struct {
	zone   *time.Location
	layout string // the user's
	now    time.Time
	latest int64 // believable
	recent int   // of layouts: the one that fitted last

	order, givenOrder dateOrder // in force, and by the user's layout
	input             []byte    // that may show the order, until it is needed
	lineEnd           byte
	ambiguous         []byte   // a stamp that was not read for want of an order
	minute            calendar // that was placed last
	minuteStart       int64
	isMinute          bool // it exists
	isLive            bool // records are read as they are made
}

var (
	earliestBelievable = time.Date(2002, 1, 1, 0, 0, 0, 0, time.UTC).UnixNano()
	// A gateway whose clock is before this has not had the time set, and cannot judge the future.
	earliestSetClock = time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)
	referenceTime    = time.Date(2026, 11, 25, 22, 33, 44, 0, time.UTC)
)

func newClock(zone *time.Location, format string, now time.Time) clock {
	c := clock{zone: zone, layout: format, now: now, latest: math.MaxInt64 - 1}
	if zone == nil {
		c.zone = time.Local
	}
	if strings.Contains(format, "%") {
		c.layout = strftime.Replace(format)
	}
	if format != "" {
		c.givenOrder, _ = orderOf([]byte(referenceTime.Format(strings.Replace(strings.Replace(c.layout, "2006", "06", 1), "06", "2006", 1))), '\n')
	}
	if !now.Before(earliestSetClock) {
		c.latest = now.AddDate(1, 0, 0).UnixNano()
	}
	return c
}

// turnTo readies the clock for the dates of some input.
func (c *clock) turnTo(input []byte, f *framer) {
	c.order, c.input, c.lineEnd = cmp.Or(c.givenOrder, f.order), input, f.lineEnd()
}

func (c *clock) believable(nanoseconds int64) bool {
	return nanoseconds >= earliestBelievable && nanoseconds <= c.latest
}

func (c *clock) read(text []byte) (int64, bool) {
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
	if stamp, length := readCalendar(text); length > 0 && length == len(text) {
		return c.readInOrder(stamp, text)
	}
	if len(text) < len("2006-1-2") || len(text) > 64 || !bytes.ContainsAny(text, "0123456789") {
		return 0, false
	}
	spelled := strings.ToUpper(strings.TrimSpace(string(text)))
	for i := range layouts {
		at := (c.recent + i) % len(layouts)
		if nanoseconds, ok := c.readLayout(layouts[at], spelled); ok {
			c.recent = at
			return nanoseconds, true
		}
	}
	return 0, false
}

// readInOrder gives the moment of a stamp, unless its month and day cannot be told apart.
func (c *clock) readInOrder(stamp calendar, text []byte) (int64, bool) {
	if stamp.anyOrder && c.order == unknownOrder && c.input != nil {
		c.order, _ = orderOf(c.input, c.lineEnd)
		c.input = nil
	}
	if !stamp.putInOrder(c.order) {
		c.ambiguous = append(c.ambiguous[:0], text...)
		return 0, false
	}
	// Zones and years are slow to work out, and the same for a whole minute.
	within := stamp.clock % int64(time.Minute)
	if stamp.clock -= within; stamp != c.minute {
		c.minute = stamp
		c.minuteStart, c.isMinute = c.place(stamp)
	}
	return c.minuteStart + within, c.isMinute
}

// place gives the moment of a stamp whose month and day are in order.
func (c *clock) place(stamp calendar) (int64, bool) {
	zone, year := c.zone, cmp.Or(stamp.year, leapYear)
	if stamp.hasZone {
		zone = time.UTC
	}
	month := time.Month(stamp.month)
	if month > time.December || stamp.day > 28 && stamp.day > time.Date(year, month+1, 0, 0, 0, 0, 0, time.UTC).Day() {
		return 0, false
	}
	var t time.Time
	if stamp.year != 0 {
		t = time.Date(year, month, stamp.day, 0, 0, int(stamp.clock/1e9), int(stamp.clock%1e9), zone)
	} else {
		t = c.inLatestYear(month, stamp.day, stamp.clock, zone)
		// A device whose clock was never set starts on this day.
		if c.isLive && month == time.January && stamp.day == 1 && c.now.Sub(t).Abs() > 24*time.Hour {
			return 0, false
		}
	}
	return t.UnixNano() - int64(stamp.offset)*1e9, year >= 1700 && year < 2262
}

const leapYear = 2000

// inZone places a wall-clock time by the suffix that followed it, if that is a common one.
func (c *clock) inZone(civil int64, suffix []byte) (int64, bool) {
	switch {
	case len(suffix) == 1 && suffix[0] == 'Z':
		return civil, true
	case len(suffix) == 0:
		t := time.Unix(0, civil).UTC()
		return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), c.zone).UnixNano(), true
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

// layouts are the unambiguous forms. Go takes a fraction after the seconds of any of them.
var layouts = func() (all []string) {
	for _, start := range []string{"2006-1-2T15:04:05", "2006-1-2 15:04:05", "2006/1/2 15:04:05", "2006-1-2T15:04", "2006-1-2 15:04", "20060102T150405"} {
		for _, zone := range []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " MST", " -0700 MST"} {
			all = append(all, start+zone)
		}
	}
	return append(all, "2006-1-2", "2006/1/2", "2006/1/2 15:04", "Jan _2 15:04:05", "Jan _2 2006 15:04:05", "Jan _2 15:04:05 2006",
		time.ANSIC, time.UnixDate, time.RubyDate, "Mon, _2 Jan 2006 15:04:05 MST", "Mon, _2 Jan 2006 15:04:05 -0700",
		"02/Jan/2006:15:04:05 -0700", "_2 Jan 2006 15:04:05", "_2-Jan-2006 15:04:05")
}()

var strftime = strings.NewReplacer("%Y", "2006", "%y", "06", "%m", "1", "%d", "2", "%e", "_2", "%j", "002", "%b", "Jan", "%B", "January",
	"%a", "Mon", "%A", "Monday", "%H", "15", "%I", "3", "%M", "04", "%S", "05", "%p", "PM", ".%f", "", ",%f", "", "%z", "Z0700", "%:z", "Z07:00",
	"%Z", "MST", "%F", "2006-01-02", "%T", "15:04:05", "%%", "%")

// CheckTimeFormat says why a format could read no stamp.
func CheckTimeFormat(format string) error {
	reference := referenceTime
	layout := newClock(time.UTC, format, reference).layout
	read, err := time.Parse(layout, reference.Format(layout))
	if format != "" && (err != nil || read.Day() != reference.Day() || strings.Contains(layout, "%") && !strings.Contains(format, "%%")) {
		return fmt.Errorf("the time format %q does not spell a date: write it like '%%d/%%m/%%Y %%H:%%M:%%S' or '02/01/2006 15:04:05'", format)
	}
	return nil
}

func (c *clock) readLayout(layout, text string) (int64, bool) {
	t, err := time.ParseInLocation(layout, text, c.zone)
	if err != nil {
		return 0, false
	}
	// Go takes a zone name that it does not know for UTC, which would be hours out.
	if name, offset := t.Zone(); offset == 0 && t.Location() != c.zone && name != "UTC" && name != "GMT" && name != "" {
		return 0, false
	}
	if t.Year() == 0 {
		hour, minute, second := t.Clock()
		t = c.inLatestYear(t.Month(), t.Day(), int64(hour*3600+minute*60+second)*1e9+int64(t.Nanosecond()), t.Location())
	}
	return t.UnixNano(), t.Year() >= 1700 && t.Year() < 2262
}

// inLatestYear allows a sender's clock a month's lead before it takes the year before.
func (c *clock) inLatestYear(month time.Month, day int, clock int64, zone *time.Location) time.Time {
	limit := c.now.Add(31 * 24 * time.Hour)
	year, limitMonth, _ := limit.Date()
	if month > limitMonth {
		year--
	}
	for ; ; year-- {
		dated := time.Date(year, month, day, 0, 0, int(clock/1e9), int(clock%1e9), zone)
		if (day != 29 || dated.Month() == month) && dated.Before(limit) {
			return dated
		}
	}
}
