package stamp

import (
	"testing"
	"time"
)

var now = time.Date(2027, 1, 2, 12, 0, 0, 0, time.UTC)

func TestParse(t *testing.T) {
	zone := time.FixedZone("CET", 3600)
	want := time.Date(2026, 12, 31, 10, 20, 30, 0, time.UTC)
	for _, text := range []string{"2026-12-31T10:20:30Z", "2026-12-31t10:20:30z", "2026-12-31 11:20:30", "2026-12-31T15:50:30+05:30",
		"2026-12-31T05:20:30-0500", "2026-12-31 10:20:30,000 UTC", "2026/12/31 11:20:30", "20261231T102030Z", "2026-12-31 11:20:30 CET",
		"1798712430", "1798712430.0", "1798712430000", "1798712430000000", "1798712430000000000", "1.79871243e9",
		"31 December 2026 11:20:30", "DECEMBER 31, 2026 11:20:30 am", "31-Dec-26 11:20:30AM", "Dec 31 2026 12:20:30 +0200",
		"Dec 31 11:20:30", "Thu Dec 31 11:20:30 2026", "Thu, 31 Dec 2026 10:20:30 GMT", "31/Dec/2026:10:20:30 +0000"} {
		if got, ok := Parse(text, zone, now); !ok || !got.Equal(want) {
			t.Errorf("%s reads as %v, %v", text, got, ok)
		}
	}
	for _, text := range []string{"", "soon", "31 Decimals 2026", "31/12/202", "12/11/2026", "2026-02-30T00:00:00Z", "2026-12-31 10:20:30 PST", "2026-12-31:10:20.5", "-5", "99999999999999999999"} {
		if got, ok := Parse(text, zone, now); ok {
			t.Errorf("%s reads as %v", text, got)
		}
	}
}

func TestCheckFormat(t *testing.T) {
	for format, sound := range map[string]bool{"%d/%m/%Y %H:%M:%S.%f": true, "02.01.2006": true, "%Q": false, "%F %Q": false, "DD/MM/YYYY": false, "%H:%M": false} {
		if err := CheckFormat(format); (err == nil) != sound {
			t.Errorf("%s: %v", format, err)
		}
	}
}

func TestAnHourThatSummerTimeSkips(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Skip(err)
	}
	want := time.Date(2026, 3, 29, 2, 30, 0, 5e8, berlin)
	for _, text := range []string{"2026-03-29 02:30:00.5", "2026/03/29 02:30:00.5"} {
		if got, _ := Parse(text, berlin, now); !got.Equal(want) {
			t.Errorf("%s reads as %v", text, got)
		}
	}
}
