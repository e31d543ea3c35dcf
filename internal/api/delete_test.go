package api_test

import (
	"testing"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/query/filters"
)

func TestADeletionMeansTheSameInAnotherZone(t *testing.T) {
	defer func(zone *time.Location) { time.Local = zone }(time.Local)
	time.Local = time.FixedZone("+08:00", 8*60*60)
	request := api.NewDelete(time.Now())
	request.Filter.Set("until", "2026-01-01")
	request.Filter.Set("where", "ts >= '2025-01-01'")
	written, err := request.Written()
	if err != nil {
		t.Fatal(err)
	}
	time.Local = time.UTC
	if q, err := filters.Read(written); err != nil || !q.Until.Equal(time.Date(2025, time.December, 31, 16, 0, 0, 0, time.UTC)) || !q.Since.Equal(q.Until.AddDate(-1, 0, 0)) {
		t.Errorf("got %v to %v, %v", q.Since, q.Until, err)
	}
}
