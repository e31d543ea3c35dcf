package export

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"edgelog/cold"
	"edgelog/internal/query/filters"
	"edgelog/internal/query/predicate"
	"edgelog/internal/storage/reader"
	"edgelog/internal/testkit/parts"
)

func TestExportStraightFromABucket(t *testing.T) {
	first, second, tier := newGateway(t, cold.Keys{}), newGateway(t, cold.Keys{}), "file://"+t.TempDir()
	direct := func() *gateway {
		objects, err := first.tiers.ListGateways(t.Context(), tier, "*")
		must(t, err)
		fleet, err := reader.NewFleet(objects)
		must(t, err)
		g := openGateway(t, parts.Options{Fleet: fleet})
		g.lake, g.sent = first.lake, max(first.sent, second.sent)
		return g
	}
	first.send("logs", 700, monday, 10*time.Minute)
	second.name, second.sent = "plant/8", first.sent
	second.send("logs", 100, monday, time.Minute)
	first.flush(tier)
	second.flush(tier)

	// A file in the way stops the first run at the object's last day, which no delete below touches.
	obstacle := first.lake + "/stream=logs/date=2024-03-08"
	must(t, errors.Join(os.MkdirAll(filepath.Dir(obstacle), 0o700), os.WriteFile(obstacle, nil, 0o600)))
	if result, err := direct().try(Options{}); err == nil || result.Records != 4*144 {
		t.Fatalf("%+v, %v", result, err)
	}
	must(t, os.Remove(obstacle))
	erase := func(device string) {
		filter, err := filters.Write(filters.Filter{AsOf: monday, Match: predicate.Predicate{Devices: []string{device}, Until: monday.AddDate(0, 0, 2)}})
		must(t, err)
		must(t, first.db.Erase(t.Context(), filter))
		must(t, first.db.Compactor.FinishErasing(t.Context()))
	}
	erase("pump-0")
	direct().export(Options{}, 800-4*144)
	direct().export(Options{}, 0)

	// Two deletes replace an exported object twice over, and late records make a new one.
	erase("pump-1")
	erase("pump-2")
	first.sent = second.sent
	first.send("logs", 50, monday, time.Minute)
	first.flush(tier)
	g := direct()
	g.export(Options{}, 50)
	g.checkEachOnce()
	for _, r := range g.rows() {
		if seq := r["seq"].(int64); (r["gateway"] == "plant/8") != (seq >= 700 && seq < 800) {
			t.Fatalf("from the wrong gateway: %v", r)
		}
	}
	if _, err := first.try(Options{}); err == nil || !strings.Contains(err.Error(), "twice") {
		t.Errorf("from the data folder as well: %v", err)
	}
}
