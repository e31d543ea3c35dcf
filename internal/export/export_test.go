package export

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"edgelog/cold"
	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/scan"
	"edgelog/internal/testkit"
	"edgelog/internal/testkit/parts"
	"edgelog/internal/testkit/s3test"
	"edgelog/internal/text/remedy"
	"edgelog/internal/vfs"
	"edgelog/store/record"
)

func TestEachRunWritesWhatCameSinceTheLast(t *testing.T) {
	for _, format := range formats {
		g, request := newGateway(t, cold.Keys{}), Options{Format: format}
		g.export(request, 0)
		g.send("logs", 3000, monday, time.Minute)
		g.send("meters", 100, monday.AddDate(-1, 0, 0), time.Second)
		if result := g.export(request, 3100); result.Files != 4 {
			t.Errorf("%d files; want one for each stream's day", result.Files)
		}
		g.export(request, 0)
		g.send("logs", 500, monday.Add(time.Second), time.Minute) // late, and merged with those exported
		_, err := g.db.Compactor.Compact(t.Context())
		must(t, err)
		g.export(Options{}, 500)
		g.checkEachOnce()
	}
}

func TestAHeavyDayIsCutIntoFilesHoweverItsRecordsBunch(t *testing.T) {
	g := newGateway(t, cold.Keys{})
	g.fileWeight, g.groupBytes = 20<<10, 4<<10
	g.send("logs", 6000, monday, 10*time.Second)
	g.send("logs", 9000, monday.Add(time.Hour), time.Microsecond)
	g.send("logs", 6000, monday.Add(24*time.Hour-1), 0)
	if result := g.export(Options{}, g.sent); result.Files < 6 || result.Files > 30 {
		t.Errorf("%d files", result.Files)
	}
	g.checkEachOnce()
}

// A stopped process takes no more steps, not even those that clean up. Before the next run, more
// records come, segments merge, and files are cut at other places.
func TestAnExportThatStopsAtAnyStepEndsWithEachRecordOnce(t *testing.T) {
	testkit.Slow(t)
	var left atomic.Int64
	var watched atomic.Pointer[gateway]
	stopped := errors.New("stopped")
	intercept := func(step vfs.Step, do func() error) error {
		g := watched.Load()
		if g != nil && (strings.HasPrefix(step.Path, g.lake) || strings.Contains(step.Path, registerName)) && left.Add(-1) < 0 {
			return stopped
		}
		if step.Op == vfs.OpSync || step.Op == vfs.OpSyncFolder {
			return nil // they are slow, and no power is cut here
		}
		return do()
	}
	for steps, err := 0, stopped; err != nil; steps++ {
		g, request := openGateway(t, parts.Options{FS: vfs.FS{Intercept: intercept}}), Options{Format: formats[steps%2]}
		g.fileWeight = 2 << 10
		g.send("logs", 300, monday, 5*time.Minute)
		g.send("meters", 20, monday, time.Second)
		left.Store(int64(steps / 2))
		watched.Store(g)
		if _, err = g.try(request); err != nil && !errors.Is(err, stopped) || err == nil && steps < 60 {
			t.Fatalf("after %d steps: %v", steps/2, err)
		}
		watched.Store(nil)
		g.send("logs", 50, monday, time.Minute)
		_, failure := g.db.Compactor.Compact(t.Context())
		must(t, failure)
		g.fileWeight = []int64{1 << 10, 1 << 20, 3 << 10}[steps%3]
		_, failure = g.try(request)
		must(t, failure)
		g.checkEachOnce()
		if drafts, _ := filepath.Glob(g.lake + "/*/*/*.tmp"); len(drafts) > 0 {
			t.Fatalf("after %d steps, left %v", steps/2, drafts)
		}
	}
}

func TestColdRecordsAreReadOnceAndNeverPassedOver(t *testing.T) {
	g, tier := newGateway(t, cold.Keys{}), t.TempDir()
	away := func(from, to string) { must(t, os.Rename(from, to)) }
	g.send("logs", 100, monday, time.Hour)
	g.flush("file://" + tier)
	away(tier, tier+"-away")
	if result, err := g.try(Options{}); err != nil || !result.Stopped || len(result.Incomplete) != 1 {
		t.Fatalf("with the tier away: %+v, %v", result, err)
	}
	away(tier+"-away", tier)
	g.export(Options{}, 100)

	away(tier, tier+"-away")
	g.send("logs", 10, monday, time.Hour)
	g.export(Options{}, 10)
	g.checkEachOnce()

	g.lake = t.TempDir()
	if result, err := g.try(Options{SkipUnreadable: true}); err != nil || result.Stopped || result.Records != 10 || len(result.Incomplete) != 1 {
		t.Errorf("skipping: %+v, %v", result, err)
	}
	away(tier+"-away", tier)
}

func TestExportToABucket(t *testing.T) {
	tier, keys := s3test.Start(t)
	g, to := newGateway(t, keys), strings.Replace(tier, "/edge", "/lake", 1)
	g.send("logs", 3000, monday, time.Minute)
	g.flush(tier)
	result, err := g.try(Options{To: to, ColdLimit: 100, SkipUnreadable: true})
	if err != nil || !result.Stopped || !strings.Contains(result.Incomplete[0].String(), remedy.ExportMore.String()) {
		t.Fatalf("at the cold limit: %+v, %v", result, err)
	}
	g.export(Options{To: to}, 3000)
	g.export(Options{To: to}, 0)

	outlet, err := g.tiers.Destination(to, "", nil)
	must(t, err)
	var p progress
	_, err = readJSON(t.Context(), outlet, "_edgelog/plant-7.json", &p)
	must(t, err)
	for n, date := range []string{"04", "05", "06"} {
		name := "stream=logs/date=2024-03-" + date + "/part-plant-7-" + p.Token + "-000" + string(rune('0'+n)) + ".parquet"
		data, err := outlet.Read(t.Context(), name)
		must(t, err)
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(g.lake, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(g.lake, name), data, 0o600))
	}
	g.checkEachOnce()
	if urls, err := Destinations(g.folder.Dir); err != nil || !slices.Equal(urls, []string{to}) {
		t.Errorf("destinations: %v, %v", urls, err)
	}
}

func TestADestinationKeepsItsFormatFilterAndOwner(t *testing.T) {
	g, errorsOnly := newGateway(t, cold.Keys{}), filterOf("level=error", scan.Query{Level: record.Error})
	g.send("logs", 100, monday, time.Second)
	g.export(Options{Filter: errorsOnly}, 20)
	for _, other := range []Options{{}, {Filter: errorsOnly, Format: JSON}} {
		if _, err := g.try(other); !errors.Is(err, fault.ErrInvalid) {
			t.Errorf("%+v: %v", other, err)
		}
	}

	// A gateway cloned from this one's card has its name and its register, but other records.
	clone := newGateway(t, cold.Keys{})
	remembered, err := os.ReadFile(filepath.Join(g.folder.Dir, registerName))
	must(t, errors.Join(err, os.WriteFile(filepath.Join(clone.folder.Dir, registerName), remembered, 0o600)))
	g.name, clone.lake = "renamed", g.lake
	g.send("logs", 100, monday, time.Second)
	g.export(Options{Filter: errorsOnly}, 20)
	if _, err := clone.try(Options{Filter: errorsOnly}); err == nil || !strings.Contains(err.Error(), "another data folder") {
		t.Errorf("the clone: %v", err)
	}
	clone.name = "plant-8"
	clone.send("logs", 100, monday, time.Second)
	clone.export(Options{Filter: errorsOnly}, 20)

	// Two disks may take turns at one path, and each gets all.
	g.name = "plant-7"
	must(t, os.Rename(g.lake, g.lake+"-first"))
	g.export(Options{}, 200)
	must(t, errors.Join(os.RemoveAll(g.lake), os.Rename(g.lake+"-first", g.lake)))
	g.export(Options{Filter: errorsOnly}, 0)
}

func TestAnIdleExportLeavesItsDestinationAlone(t *testing.T) {
	g, ifNew := newGateway(t, cold.Keys{}), Options{SkipIfIdle: true}
	g.send("logs", 10, monday, time.Second)
	g.export(ifNew, 10)
	must(t, os.RemoveAll(g.lake)) // so a run that looked there would start again
	g.export(ifNew, 0)
	g.send("logs", 5, monday, time.Second)
	g.export(ifNew, 15)
}

// Release 0.1.0 wrote these two files after it had exported one head.
func TestProgressOfFormat1GoesOn(t *testing.T) {
	g := newGateway(t, cold.Keys{})
	g.send("logs", 10, monday, time.Second)
	must(t, g.db.Seal(t.Context()))
	g.send("logs", 5, monday, time.Second)
	must(t, os.CopyFS(g.lake, os.DirFS("testdata/format1/lake")))
	must(t, os.CopyFS(g.folder.Dir, os.DirFS("testdata/format1/data")))
	if result := g.export(Options{}, 5); result.Format != JSON {
		t.Errorf("the format became %s", result.Format)
	}
}

func BenchmarkExport(b *testing.B) {
	g := newGateway(b, cold.Keys{})
	g.send("logs", 300_000, monday, 500*time.Millisecond)
	for _, format := range formats {
		b.Run(string(format), func(b *testing.B) {
			for b.Loop() {
				g.lake = b.TempDir()
				g.export(Options{Format: format}, g.sent)
			}
			b.ReportMetric(float64(b.N*g.sent)/b.Elapsed().Seconds(), "records/s")
		})
	}
}
