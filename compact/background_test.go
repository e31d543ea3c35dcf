package compact_test

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"edgelog/cold"
	"edgelog/compact"
	"edgelog/internal/storage/pack"
	"edgelog/store"
)

// inBubble runs on synctest's clock, where days pass at once.
func inBubble(t *testing.T, test func(g *gateway, tier string)) {
	// The shared ZSTD decoder has a channel, which must not belong to any one bubble.
	must(pack.Unpack(nil, new(pack.Packer).AppendText(nil, make([]byte, 1000))))
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(30 * 365 * day) // the clock starts in 2000, when no stamp is believed
		test(newGateway(t, cold.Keys{}), filepath.Join(t.TempDir(), "usb"))
	})
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func TestHeadsAreSealedDailyAndMerged(t *testing.T) {
	inBubble(t, func(g *gateway, _ string) {
		defer g.run("")()
		g.write(0)
		pass(day - time.Minute)
		g.wantSegments(0, 0)
		pass(2 * time.Minute)
		g.wantSegments(1, 0)
		g.write(0)
		pass(40 * day)
		g.wantSegments(1, 0)
		g.wantAllRecords()
	})
}

func TestABurstIsSealedWhenItEnds(t *testing.T) {
	inBubble(t, func(g *gateway, _ string) {
		defer g.run("")()
		burst := func() {
			must(g.db.Append(g.Context(), strings.NewReader(strings.Repeat("pump ran\n", 20_000)), store.AppendOptions{}))
			pass(time.Second)
		}
		burst()
		g.wantSegments(1, 0)
		burst() // so soon after, it is a sender's pace
		if unsealed := g.db.Folder.Unsealed().Records(); unsealed != 20_000 {
			g.Errorf("%d records are unsealed", unsealed)
		}
	})
}

func TestRecordsLeaveWithTheHotWindow(t *testing.T) {
	inBubble(t, func(g *gateway, tier string) {
		g.options.HotWindow = time.Hour
		defer g.run("file://" + tier)()
		g.write(0, 0)
		pass(59 * time.Minute)
		g.wantSegments(0, 0)
		pass(2 * time.Minute)
		g.wantSegments(0, 1)

		g.write(0, -60*day) // the stray must not pin the other
		pass(2*time.Hour + time.Minute)
		g.wantSegments(1, 2)
		g.wantAllRecords()
	})
}

func TestImportedHistoryLeavesSoon(t *testing.T) {
	inBubble(t, func(g *gateway, tier string) {
		defer g.run("file://" + tier)()
		g.write(400*day, 350*day, 0)
		pass(time.Minute)
		g.wantSegments(1, 1)
		g.wantAllRecords()
	})
}

func TestWrongClockMakesFewObjects(t *testing.T) {
	inBubble(t, func(g *gateway, tier string) {
		defer g.run("file://" + tier)()
		for range 25 {
			g.writeSegment(20 * 365 * day)
			pass(time.Minute)
		}
		pass(time.Hour)
		g.wantSegments(0, 11)
		g.wantAllRecords()
	})
}

func TestNewOptionsApplyAtOnce(t *testing.T) {
	inBubble(t, func(g *gateway, tier string) {
		defer g.run("")()
		g.writeSegment(2 * day)
		pass(time.Hour)
		g.SetOptions(compact.Options{ColdURL: "file://" + tier, HotWindow: day})
		pass(time.Second)
		g.wantSegments(0, 1)
	})
}

func TestOutageIsShownWritesNothingAndEnds(t *testing.T) {
	inBubble(t, func(g *gateway, tier string) {
		g.write(50 * day)
		g.wantFlush("file://"+tier, day, 1, 1)
		g.check(os.Rename(tier, tier+".away"))
		defer g.run("file://" + tier)()
		g.write(40 * day)
		pass(time.Minute)
		before := g.files()
		pass(day)
		status := g.Status()
		if status.BacklogSegments != 1 || status.BacklogBytes == 0 || !strings.Contains(strings.Join(status.Failures, ""), "mount the disk") {
			g.Errorf("status %+v", status)
		}
		if after := g.files(); !maps.Equal(before, after) {
			g.Errorf("the files changed from %v to %v", before, after)
		}

		g.check(os.Rename(tier+".away", tier))
		pass(6 * time.Minute)
		if status := g.Status(); status.BacklogSegments != 0 || len(status.Failures) != 0 {
			g.Errorf("status %+v", status)
		}
		g.wantSegments(0, 2)
	})
}

func TestLostCatalogIsRelistedWhenTierReturns(t *testing.T) {
	inBubble(t, func(g *gateway, tier string) {
		g.write(50 * day)
		g.wantFlush("file://"+tier, day, 1, 1)
		g.close()
		g.check(errors.Join(os.Remove(filepath.Join(g.dir, "catalog.db")), os.Rename(tier, tier+".away")))
		g.open()
		defer g.run("")()
		if pass(time.Hour); len(g.Status().Failures) != 1 {
			g.Errorf("status %+v", g.Status())
		}
		g.check(os.Rename(tier+".away", tier))
		pass(6 * time.Minute)
		g.wantAllRecords()
	})
}

func TestIdleCompactorSleeps(t *testing.T) {
	inBubble(t, func(g *gateway, _ string) {
		var looks atomic.Int64
		g.now = func() time.Time {
			looks.Add(1)
			return time.Now()
		}
		g.reopen()
		defer g.run("")()
		g.writeSegment(0)
		pass(time.Minute)
		looks.Store(0)
		if pass(10 * day); looks.Load() != 0 {
			g.Errorf("looked at the clock %d times", looks.Load())
		}
	})
}

// files gives the time of each file's last write.
func (g *gateway) files() map[string]time.Time {
	times := map[string]time.Time{}
	g.check(filepath.WalkDir(g.dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil {
			times[path] = must(entry.Info()).ModTime()
		}
		return err
	}))
	return times
}
