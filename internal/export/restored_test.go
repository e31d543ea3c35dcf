package export

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"edgelog/cold"
	"edgelog/compact/adopt"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/text/remedy"
)

// replacement is a new gateway that has restored g's objects, and exports to the same place.
func (g *gateway) replacement(tier string) *gateway {
	next := newGateway(g.TB, cold.Keys{})
	next.lake, next.sent = g.lake, g.sent
	next.restore(tier, false)
	return next
}

func (g *gateway) restore(tier string, takeOver bool) {
	g.Helper()
	objects, err := g.tiers.ListGateways(g.Context(), tier, "plant-7")
	must(g, err)
	home := cold.HomeOf(tier, "plant-7")
	request := adopt.Request{Home: home, Listed: objects, TakingOver: takeOver}
	_, restoreErr := g.db.Compactor.Restore(g.Context(), &request)
	must(g, restoreErr)
	must(g, g.NoteRestore(g.Context(), "plant-7", home, takeOver))
	if takeOver {
		must(g, adopt.TakeOver(g.Context(), g.db.Folder, request))
	}
}

func (g *gateway) refuses(want string) {
	g.Helper()
	if result, err := g.try(Options{}); err == nil || !strings.Contains(err.Error(), want) {
		g.Fatalf("%+v, %v; want an error with %q", result, err, want)
	}
}

func TestExportGoesOnAfterARestore(t *testing.T) {
	// Each letter is a step of the old gateway: take 10 records, export, upload.
	for life, missing := range map[string]int{"teu": 0, "tetu": 10, "tutetete": 0, "tetututete": 0, "tetutu": 20} {
		for _, name := range []string{"plant-7", "other-host"} {
			t.Run(life+"/"+name, func(t *testing.T) {
				old, tier := newGateway(t, cold.Keys{}), "file://"+t.TempDir()
				for _, step := range life {
					switch step {
					case 't':
						old.send("logs", 10, monday, time.Hour)
					case 'e':
						_, err := old.try(Options{})
						must(t, err)
					case 'u':
						old.flush(tier)
					}
				}
				g := old.replacement(tier)
				g.name = name
				g.send("logs", 3, monday, time.Hour)
				g.refuses(remedy.TakeOver.String())
				g.restore(tier, true)
				g.export(Options{}, missing+3)
				g.send("logs", 4, monday, time.Hour)
				g.export(Options{}, 4)
				g.export(Options{}, 0)
				g.hasEachOnce()
				old.refuses("another data folder")
			})
		}
	}
}

func TestRestoredExportRefusesToSkipOrDouble(t *testing.T) {
	old, tier := newGateway(t, cold.Keys{}), "file://"+t.TempDir()
	old.send("logs", 10, monday, time.Hour)
	old.flush(tier)
	for range 4 {
		old.send("logs", 10, monday, time.Hour)
		_, err := old.try(Options{})
		must(t, err)
	}
	time.Sleep(time.Second) // no gateway is replaced within the second of its last export
	second, twin := old.replacement(tier), old.replacement(tier)
	second.restore(tier, true)
	second.send("logs", 5, monday, time.Hour)
	second.flush(tier)

	third := second.replacement(tier)
	third.restore(tier, true)
	third.refuses("two replacements")

	twin.send("logs", 5, monday.Add(time.Minute), time.Hour)
	twin.restore(tier, true)
	twin.refuses("folder's own")

	second.export(Options{}, 5)
}

// A service that starts by itself has records before anyone restores, in heads that the old export has passed.
func TestExportGoesOnBesideEarlierRecords(t *testing.T) {
	old, tier := newGateway(t, cold.Keys{}), "file://"+t.TempDir()
	for range 3 {
		old.send("logs", 10, monday, time.Hour)
		old.export(Options{}, 10)
	}
	old.send("logs", 10, monday, time.Hour)
	old.flush(tier)

	g, elsewhere := newGateway(t, cold.Keys{}), Options{To: "file://" + t.TempDir()}
	g.lake, g.sent = old.lake, old.sent
	g.send("logs", 5, monday.Add(10*time.Hour), time.Hour)
	g.export(elsewhere, 5)
	g.restore(tier, true)
	g.send("logs", 2, monday, time.Hour)
	g.export(Options{}, 10+5+2)
	g.export(Options{}, 0)
	g.hasEachOnce()
	if _, err := g.try(elsewhere); err == nil || !strings.Contains(err.Error(), "began before") {
		t.Errorf("an export from before the restore gave %v", err)
	}
}

func TestInterruptedExportIsInherited(t *testing.T) {
	old, tier := newGateway(t, cold.Keys{}), "file://"+t.TempDir()
	old.send("logs", 60, monday, time.Hour)
	obstacle := filepath.Join(old.lake, "stream=logs", "date=2024-03-05")
	must(t, os.MkdirAll(filepath.Dir(obstacle), 0o750))
	must(t, os.WriteFile(obstacle, nil, 0o600))
	if result, err := old.try(Options{}); err == nil || result.Records != 24 {
		t.Fatalf("%+v, %v; want a failure after one day", result, err)
	}
	must(t, os.Remove(obstacle))
	old.flush(tier)

	g := newGateway(t, cold.Keys{})
	g.lake, g.sent = old.lake, old.sent
	g.send("logs", 5, monday.Add(60*time.Hour), time.Hour)
	g.restore(tier, true)
	g.export(Options{}, 36+5)
	g.hasEachOnce()
}

func (g *gateway) hasEachOnce() {
	g.Helper()
	seen, rows := map[any]bool{}, g.rows()
	for _, r := range rows {
		seen[r["seq"]] = true
	}
	if len(rows) != g.sent || len(seen) != g.sent {
		g.Errorf("%d rows of %d records; want %d", len(rows), len(seen), g.sent)
	}
}

// An object can turn up late, as when it was archived, with heads that an export has already passed.
func TestExportRefusesToSkipALateObject(t *testing.T) {
	old, tier := newGateway(t, cold.Keys{}), "file://"+t.TempDir()
	for range 2 {
		old.send("logs", 10, monday, time.Hour)
		old.flush(tier)
	}
	first := slices.MinFunc(old.db.Folder.Manifest.Current().Sorted(), func(a, b *manifest.Segment) int { return cmp.Compare(a.Head, b.Head) })
	object, away := filepath.Join(strings.TrimPrefix(tier, "file://"), first.Object.Name), filepath.Join(t.TempDir(), "away")
	must(t, os.Rename(object, away))
	g := old.replacement(tier)
	g.export(Options{}, 10)
	must(t, os.Rename(away, object))
	g.restore(tier, false)
	g.refuses("began before")
}
