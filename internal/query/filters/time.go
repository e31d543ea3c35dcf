package filters

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"edgelog/internal/parse/stamp"
	"edgelog/internal/text/units"
)

// ParseTime reads a stamp, a date, a time of today, or a span ago. Now has the zone to read them in.
func ParseTime(text string, now time.Time) (time.Time, error) {
	switch year, month, day := now.Date(); text {
	case "now":
		return now, nil
	case "today":
		return units.StartOfDay(year, month, day, now.Location()), nil
	case "yesterday":
		return units.StartOfDay(year, month, day-1, now.Location()), nil
	}
	// As an epoch, a short number would be in the 1970s and quietly match everything.
	if n, err := strconv.ParseFloat(text, 64); err == nil && n != 0 && n < 1e8 {
		return time.Time{}, fmt.Errorf("%q needs a unit, as in %[2]smin or %[2]sh, or to be a date such as 2026-12-29", text, text)
	}
	if t, ok := stamp.Parse(text, now.Location(), now); ok {
		return t, nil
	}
	if ago, err := units.ParseDuration(strings.TrimPrefix(text, "-")); err == nil {
		return now.Add(-ago), nil
	} else if errors.Is(err, units.ErrAmbiguous) {
		return time.Time{}, err
	}
	if t, ok := stamp.Parse(now.Format(time.DateOnly)+" "+text, now.Location(), now); ok && strings.Contains(text, ":") {
		return t, nil
	}
	// A URL turns the + of an offset into a space.
	if at := strings.LastIndexByte(text, ' '); at >= 0 {
		if t, ok := stamp.Parse(text[:at]+"+"+text[at+1:], now.Location(), now); ok {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time: write it like 2026-12-29T10:00:00Z, '2026-12-29 10:00', 2026-12-29, 10:00, today, 90min or 7d", text)
}
