package api_test

import (
	"testing"
	"time"

	"edgelog/internal/api"
)

func TestADeletionMeansTheSameInAnotherZone(t *testing.T) {
	defer func(zone *time.Location) { time.Local = zone }(time.Local)
	time.Local = time.FixedZone("+08:00", 8*60*60)
	request := api.NewDelete(time.Now())
	request.Filter.Set("until", "2026-01-01")
	spelled := request.Spelled()
	time.Local = time.UTC
	if q, err := api.ReadFilter(spelled); err != nil || !q.Until.Equal(time.Date(2025, time.December, 31, 16, 0, 0, 0, time.UTC)) {
		t.Errorf("got %v, %v", q.Until, err)
	}
}
