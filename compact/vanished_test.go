package compact_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"edgelog/cold"
	"edgelog/compact"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/testkit/s3test"
	"edgelog/internal/text/remedy"
	"edgelog/store"
)

// copyAll uploads the segments and keeps them on the gateway, as upload_after does.
func (g *gateway) copyAll(url string) {
	uploader := must(g.tiers.Uploader(g.Context(), g.db.Uploads, url, g.options.Gateway))
	for _, seg := range g.db.Segments() {
		must(uploader.Upload(g.Context(), seg))
	}
}

// removeObjects does what a lifecycle rule does.
func (g *gateway) removeObjects(url string) {
	others := cold.New(cold.Options{Keys: g.keys})
	for _, object := range g.objects(url) {
		g.check(others.Delete(g.Context(), object))
	}
}

func (g *gateway) wantVanishedReported() {
	g.Helper()
	if failures := strings.Join(g.Status().Failures, "\n"); !strings.Contains(failures, remedy.CheckColdData.String()) {
		g.Errorf("status has the problems %q", failures)
	}
}

func TestFlushUploadsAVanishedObjectAgain(t *testing.T) {
	eachTier(t, func(g *gateway, url string) {
		g.writeSegment(0, 0)
		g.copyAll(url)
		g.removeObjects(url)
		g.wantFlush(url, 0, 2, 1)
		g.wantSegments(0, 1)
		g.wantAllRecords()
		g.wantVanishedReported()
	})
}

func TestFlushReplacesADamagedObject(t *testing.T) {
	for name, damage := range map[string]func([]byte) []byte{
		"cut short": func(data []byte) []byte { return data[:len(data)/2] },
		"zeroed":    func(data []byte) []byte { return make([]byte, len(data)) },
	} {
		t.Run(name, func(t *testing.T) {
			g, usb := newGateway(t, cold.Keys{}), t.TempDir()
			g.writeSegment(0, 0)
			g.copyAll("file://" + usb)
			path := filepath.Join(usb, g.db.Segments()[0].Object.Name)
			g.check(os.WriteFile(path, damage(must(os.ReadFile(path))), 0o600))
			g.wantFlush("", 0, 2, 1)
			g.wantAllRecords()
			g.wantVanishedReported()
		})
	}
}

func TestHotWindowEndsOnANewDisk(t *testing.T) {
	inBubble(t, func(g *gateway, tier string) {
		g.setStream("logs", compact.Stream{UploadAfter: time.Hour, HotWindow: day})
		defer g.run("file://" + tier)()
		g.write(0)
		pass(2 * time.Hour)
		g.wantSegments(1, 1)
		g.swapDisk(tier)
		pass(day)
		g.wantSegments(0, 1)
		g.wantAllRecords()
		g.wantVanishedReported()
	})
}

func TestCopyInAnAbsentTierStaysAndStopsNoOther(t *testing.T) {
	g, old := newGateway(t, cold.Keys{}), t.TempDir()+"/old"
	g.writeSegment(50 * day)
	g.copyAll("file://" + old)
	g.check(os.Rename(old, old+".away"))
	g.writeSegment(0)
	g.writeSegment(100 * day)
	if result, err := g.flush("file://"+t.TempDir(), 0); result.Records != 2 || !errors.Is(err, store.ErrUnreachable) {
		t.Errorf("flushed %+v, %v", result, err)
	}
	g.wantAllRecords()
}

// copiedNoise has a small budget, and that many batches both on the gateway and in a folder tier.
func copiedNoise(t *testing.T, batches int) (g *gateway, usb string) {
	g, usb = newGateway(t, cold.Keys{}), t.TempDir()+"/usb"
	g.options.Disk = store.MinDisk
	g.SetOptions(g.options)
	for batch := range batches {
		g.check(g.sendNoise(batch, time.Now()))
	}
	g.check(g.db.Seal(g.Context()))
	g.copyAll("file://" + usb)
	return g, usb
}

// fillUntilACopyGoes sends batches until a local copy is dropped, and returns how many there are then.
func (g *gateway) fillUntilACopyGoes(batches int) (int, error) {
	for ; batches < 200; batches++ {
		if slices.ContainsFunc(g.db.Segments(), func(seg *manifest.Segment) bool { return seg.FileBytes == 0 }) {
			return batches, nil
		}
		if err := g.sendNoise(batches, time.Now()); err != nil {
			return batches, err
		}
	}
	return batches, errors.New("the budget was never short")
}

func TestFullBudgetUploadsAVanishedObjectAgain(t *testing.T) {
	g, usb := copiedNoise(t, 25)
	g.removeObjects("file://" + usb)
	g.wantNumbers(0, int64(must(g.fillUntilACopyGoes(25)))*1000)
	g.wantVanishedReported()
}

func TestFullBudgetKeepsCopiesWhileTheTierIsDown(t *testing.T) {
	g, usb := copiedNoise(t, 25)
	g.check(os.Rename(usb, usb+".away"))
	batches, err := g.fillUntilACopyGoes(25)
	if !errors.Is(err, store.ErrUnavailable) {
		t.Errorf("a full budget gave %v", err)
	}
	g.wantNumbers(0, int64(batches)*1000)
}

func TestDropOldestGivesUpCopiesBeforeRecords(t *testing.T) {
	g, usb := copiedNoise(t, 25)
	g.options.DropOldest = true
	g.SetOptions(g.options)
	g.check(os.Rename(usb, usb+".away"))
	batches := must(g.fillUntilACopyGoes(25))
	g.check(os.Rename(usb+".away", usb))
	g.wantNumbers(0, int64(batches)*1000)
}

func TestCacheDoesNotStandInForAVanishedObject(t *testing.T) {
	url, keys := s3test.Start(t)
	g := newGateway(t, keys)
	g.writeSegment(0, 0)
	g.copyAll(url)
	must(g.db.Check(g.Context(), true)) // which caches the object
	g.removeObjects(url)
	g.damage(must(filepath.Glob(filepath.Join(g.dir, "segments", "*")))[0])
	if result := must(g.db.Repair(g.Context(), false)); len(result.Lost) == 0 {
		t.Errorf("both copies are gone, and repair gave %+v", result)
	}
}

func TestCopyOnASwappedDiskIsStillToBeDeleted(t *testing.T) {
	g, usb := newGateway(t, cold.Keys{}), t.TempDir()+"/usb"
	url := "file://" + usb
	g.writeSegment(0, 0)
	g.copyAll(url)
	swapBack := g.swapDisk(usb)
	g.wantFlush(url, 0, 2, 1)
	g.wantAllRecords()
	g.reopen()

	g.discardHeads(0)
	if err := g.FinishErasing(g.Context()); err == nil || !strings.Contains(err.Error(), "mount that disk") {
		t.Errorf("the first disk still has the records, and erasing gave %v", err)
	}
	g.wantObjects(url, 0)
	swapBack()
	g.check(g.FinishErasing(g.Context()))
	g.wantObjects(url, 0)
}
