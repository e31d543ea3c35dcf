package stamp

import (
	"bytes"
	"fmt"
	"strings"
	"sync"
	"time"

	"edgelog/internal/parse/lex"
	"edgelog/internal/text/units"
)

// layouts are the unambiguous forms. Go takes a fraction after the seconds of any of them.
var layouts = sync.OnceValue(func() (all []string) {
	for _, start := range []string{"2006-1-2T15:04:05", "2006-1-2 15:04:05", "2006/1/2 15:04:05", "2006-1-2T15:04", "2006-1-2 15:04", "20060102T150405"} {
		for _, zone := range []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " MST", " -0700 MST"} {
			all = append(all, start+zone)
		}
	}
	return append(all, "2006-1-2", "2006/1/2", "2006/1/2 15:04", "Jan _2 15:04:05", "Jan _2 2006 15:04:05", "Jan _2 15:04:05 2006",
		time.ANSIC, time.UnixDate, time.RubyDate, "Mon, _2 Jan 2006 15:04:05 MST", "Mon, _2 Jan 2006 15:04:05 -0700",
		"02/Jan/2006:15:04:05 -0700", "_2 Jan 2006 15:04:05", "_2-Jan-2006 15:04:05")
})

var strftime = strings.NewReplacer("%Y", "2006", "%y", "06", "%m", "1", "%d", "2", "%e", "_2", "%j", "002", "%b", "Jan", "%B", "January",
	"%a", "Mon", "%A", "Monday", "%H", "15", "%I", "3", "%M", "04", "%S", "05", "%p", "PM", ".%f", "", ",%f", "", "%z", "Z0700", "%:z", "Z07:00",
	"%Z", "MST", "%F", "2006-01-02", "%T", "15:04:05", "%%", "%")

// reference is a time whose day cannot be taken for its month.
var reference = time.Date(2026, 11, 25, 22, 33, 44, 0, time.UTC)

// layoutOf takes a strftime format, or a Go layout as it is.
func layoutOf(format string) string { return strftime.Replace(format) }

func orderOfLayout(layout string) Order {
	// Only a year of four digits cannot be taken for the day.
	layout = strings.Replace(strings.Replace(layout, "2006", "06", 1), "06", "2006", 1)
	order, _ := OrderOf(reference.AppendFormat(nil, layout), '\n')
	return order
}

// CheckFormat says why a format could read no stamp.
func CheckFormat(format string) error {
	layout := layoutOf(format)
	read, err := time.Parse(layout, reference.Format(layout))
	if format != "" && (err != nil || read.Day() != reference.Day() || strings.Contains(layout, "%") && !strings.Contains(format, "%%")) {
		return fmt.Errorf("the time format %q does not spell a date: write it like '%%d/%%m/%%Y %%H:%%M:%%S' or '02/01/2006 15:04:05'", format)
	}
	return nil
}

func (c *Clock) readAnyLayout(text []byte) (int64, bool) {
	if len(text) < len("2006-1-2") || len(text) > 64 || !bytes.ContainsAny(text, "0123456789") {
		return 0, false
	}
	all, spelled := layouts(), strings.ToUpper(strings.TrimSpace(string(text)))
	startsWithYear := lex.Run(bytes.TrimSpace(text), lex.Digits) >= len("2006")
	for i := range all {
		at := (c.recent + i) % len(all)
		if strings.HasPrefix(all[at], "2006") != startsWithYear { // each failure allocates
			continue
		}
		if nanoseconds, ok := c.readLayout(all[at], spelled); ok {
			c.recent = at
			return nanoseconds, true
		}
	}
	return 0, false
}

func (c *Clock) readLayout(layout, text string) (int64, bool) {
	t, err := c.parse(layout, text)
	if err != nil {
		return 0, false
	}
	// Go takes a zone name that it does not know for UTC, which would be hours out.
	if name, offset := t.Zone(); offset == 0 && t.Location() != c.zone && name != "UTC" && name != "GMT" && name != "" {
		return 0, false
	}
	if t.Year() == 0 {
		hour, minute, second := t.Clock()
		t = c.inLatestYear(t.Month(), t.Day(), time.Duration(hour*3600+minute*60+second)*time.Second+time.Duration(t.Nanosecond()), t.Location())
	}
	return t.UnixNano(), fitsNanoseconds(t.Year())
}

// parse is time.ParseInLocation, with our rule for the times that a change of the clocks skips or repeats.
func (c *Clock) parse(layout, text string) (time.Time, error) {
	if strings.Contains(layout, "Z07") || strings.Contains(layout, "-07") || strings.Contains(layout, "MST") {
		return time.ParseInLocation(layout, text, c.zone)
	}
	wall, err := time.Parse(layout, text)
	if err != nil {
		return wall, err
	}
	return units.FromWallClock(wall, c.zone), nil
}
