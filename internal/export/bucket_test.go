package export

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"edgelog/cold"
	"edgelog/internal/api"
	"edgelog/store"
)

func TestExportStraightFromABucket(t *testing.T) {
	first, second, tier := newGateway(t, cold.Keys{}), newGateway(t, cold.Keys{}), "file://"+t.TempDir()
	reader := func() *gateway {
		objects, err := first.tiers.ListGateways(t.Context(), tier, "*")
		must(t, err)
		g := openGateway(t, store.Options{Fleet: objects})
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
	if result, err := reader().try(api.Export{}); err == nil || result.Records != 4*144 {
		t.Fatalf("%+v, %v", result, err)
	}
	must(t, os.Remove(obstacle))
	erase := func(device string) {
		deleted, err := first.db.Delete(t.Context(), store.Deletion{Filter: store.Filter{Devices: []string{device}, Until: monday.AddDate(0, 0, 2)}})
		must(t, errors.Join(err, deleted.Pending))
	}
	erase("pump-0")
	reader().export(api.Export{}, 800-4*144)
	reader().export(api.Export{}, 0)

	// Two deletes replace an exported object twice over, and late records make a new one.
	erase("pump-1")
	erase("pump-2")
	first.sent = second.sent
	first.send("logs", 50, monday, time.Minute)
	first.flush(tier)
	g := reader()
	g.export(api.Export{}, 50)
	g.checkEachOnce()
	for _, r := range g.rows() {
		if seq := r["seq"].(int64); (r["gateway"] == "plant/8") != (seq >= 700 && seq < 800) {
			t.Fatalf("from the wrong gateway: %v", r)
		}
	}
	if _, err := first.try(api.Export{}); err == nil || !strings.Contains(err.Error(), "twice") {
		t.Errorf("from the data folder as well: %v", err)
	}
}
