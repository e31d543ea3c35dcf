package filters

import (
	"testing"
	"time"
	_ "time/tzdata"
)

func TestParseTime(t *testing.T) {
	now := time.Date(2026, 12, 29, 1, 30, 0, 0, time.FixedZone("", 8*3600))
	for text, want := range map[string]string{
		"now":                       "2026-12-28T17:30:00Z",
		"today":                     "2026-12-28T16:00:00Z",
		"yesterday":                 "2026-12-27T16:00:00Z",
		"2026-12-01T10:00:00 01:00": "2026-12-01T09:00:00Z",
		"90m":                       "2026-12-28T16:00:00Z",
		"-7d":                       "2026-12-21T17:30:00Z",
		"01:15":                     "2026-12-28T17:15:00Z",
		"2026-12-01":                "2026-11-30T16:00:00Z",
		"2026-12-01 10:00":          "2026-12-01T02:00:00Z",
		"2026-12-01T10:00:00Z":      "2026-12-01T10:00:00Z",
		"1740823200":                "2025-03-01T10:00:00Z",
		"0":                         "1970-01-01T00:00:00Z",
	} {
		if got, err := ParseTime(text, now); err != nil || got.UTC().Format(time.RFC3339) != want {
			t.Errorf("%q: got %v, %v; want %s", text, got.UTC(), err, want)
		}
	}
	for _, text := range []string{"", "5", "2026", "20261229", "25:00", "01/02/2026", "soon", "2026-12-01 10"} {
		if got, err := ParseTime(text, now); err == nil {
			t.Errorf("%q: got %v; want an error", text, got)
		}
	}
}

func TestDatesWhenClocksChangeAtMidnight(t *testing.T) {
	for start, name := range map[string]string{
		"2026-09-06T01:00:00-03:00": "America/Santiago", // midnight is skipped
		"2021-10-29T00:00:00+03:00": "Asia/Amman",       // midnight comes twice
	} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		want, _ := time.Parse(time.RFC3339, start)
		noon := want.Add(12 * time.Hour).In(zone)
		for text, now := range map[string]time.Time{"today": noon, "yesterday": noon.Add(24 * time.Hour), "00:00": noon,
			want.Format(time.DateOnly): noon, want.Format("2006/01/02"): noon, want.Format("Jan _2") + " 00:00:00": noon} {
			if got, err := ParseTime(text, now); err != nil || !got.Equal(want) {
				t.Errorf("%q in %s: got %v, %v; want %s", text, name, got.In(zone), err, start)
			}
		}
	}
}
