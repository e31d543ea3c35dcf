package sql_test

import (
	"fmt"
	"testing"
	"time"

	"edgelog/internal/testkit"
)

// TestDaysWhenClocksChangeAtMidnight asks for the start of the day from every half hour of it.
func TestDaysWhenClocksChangeAtMidnight(t *testing.T) {
	g := open(t, nil)
	for _, day := range []struct{ zone, start string }{
		{"America/Havana", "2026-03-08T01:00:00-04:00"}, // midnight is skipped
		{"America/Havana", "2026-11-01T00:00:00-04:00"}, // midnight comes twice
		{"America/Santiago", "2026-09-06T01:00:00-03:00"},
		{"America/Santiago", "2026-04-04T00:00:00-03:00"}, // the last hour comes twice
		{"America/Santiago", "2026-04-05T00:00:00-04:00"},
		{"America/Asuncion", "2023-10-01T01:00:00-03:00"},
		{"Asia/Beirut", "2026-03-29T01:00:00+03:00"},
		{"Asia/Amman", "2021-10-29T00:00:00+03:00"},
		{"Atlantic/Azores", "2026-10-25T00:00:00Z"},
	} {
		zone, err := time.LoadLocation(day.zone)
		testkit.Check(t, err)
		start, err := time.Parse(time.RFC3339, day.start)
		testkit.Check(t, err)
		date, want := day.start[:len(time.DateOnly)], `"`+day.start+`"`
		for g.now = start.In(zone); g.now.Day() == start.Day(); g.now = g.now.Add(30 * time.Minute) {
			starts := []string{"today()", "date_trunc('day', now())", "time_bucket('1d', now())", "now()::date",
				fmt.Sprintf("TIMESTAMP '%s'", date), fmt.Sprintf("TIMESTAMP '%s 00:00:00'", date)}
			if start.Day() == 1 {
				starts = append(starts, "date_trunc('month', now())")
			}
			if g.now.Hour() < 6 {
				starts = append(starts, "time_bucket('6h', now())")
			}
			for _, expression := range starts {
				g.want(t, "SELECT "+expression, want)
			}
			if t.Failed() {
				t.Fatalf("at %s in %s", g.now, day.zone)
			}
		}
	}
}
