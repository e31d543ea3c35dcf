package stamp

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

var strftime = strings.NewReplacer(
	"_%d", "_02", // Go would take "_2" for a padded day
	"%Y", "2006", "%y", "06", "%m", "1", "%d", "2", "%e", "_2", "%j", "002", "%b", "Jan", "%B", "January",
	"%a", "Mon", "%A", "Monday", "%H", "15", "%I", "3", "%M", "04", "%S", "05", "%p", "PM", ".%f", "", ",%f", "", "%z", "Z0700", "%:z", "Z07:00",
	"%Z", "MST", "%F", "2006-01-02", "%T", "15:04:05", "%%", "%")

// reference is a time whose day cannot be taken for its month.
var reference = time.Date(2026, 11, 25, 22, 33, 44, 0, time.UTC)

// layoutOf takes a strftime format, or a Go layout as it is.
func layoutOf(format string) string { return strftime.Replace(format) }

func orderOfLayout(layout string) Order {
	// As a year, 00 can be neither a day nor a month.
	sample := reference.AddDate(2000-reference.Year(), 0, 0).AppendFormat(nil, layout)
	order, _ := OrderOf(sample, '\n')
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

// readLayout reads text by the user's layout.
func (c *Calendar) readLayout(layout string, text []byte) bool {
	t, err := time.ParseInLocation(layout, string(text), time.UTC)
	if err != nil {
		return false
	}
	hour, minute, second := t.Clock()
	*c = Calendar{date: date{year: t.Year(), month: int(t.Month()), day: t.Day()}, HasClock: true,
		clock: int64(hour*3600+minute*60+second)*1e9 + int64(t.Nanosecond())}
	switch name, offset := t.Zone(); {
	case strings.Contains(layout, "Z07") || strings.Contains(layout, "-07"):
		c.zone = zone{kind: fixedZone, offset: offset}
	case strings.Contains(layout, "MST"): // Go takes a name that it does not know for UTC
		c.zone = cmp.Or(readZoneAlone([]byte(name)), zone{kind: abbreviatedZone, name: name})
	}
	return true
}
