package compact_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"edgelog/cold"
	"edgelog/compact"
	"edgelog/internal/testkit"
	"edgelog/store"
)

// The slack of 32 days is two days.
var month = compact.Stream{Retention: 32 * day}

func TestRetentionGoesByArrivalInEveryTier(t *testing.T) {
	inBubble(t, func(g *gateway, tier string) {
		g.setStream("logs", month)
		defer g.run("file://" + tier)()
		g.send("logs", "imported", 400*day)
		g.send("logs", "future", -300*day)
		g.send("other", "kept", 400*day)
		pass(10 * day)
		g.send("logs", "later", 399*day)
		pass(22*day - time.Minute)
		g.wantDevices("future", "imported", "kept", "later")
		g.wantObjects("file://"+tier, 3)
		pass(2 * day)
		g.wantDevices("kept", "later")
		pass(10 * day)
		g.wantDevices("kept")
		g.wantObjects("file://"+tier, 1)
		if status := g.Status(); status.Expired.Records != 3 || status.ObjectsToDelete != 0 || len(status.Failures) > 0 {
			g.Errorf("status %+v", status)
		}
	})
}

func TestWhatIsAboutToExpireIsNotUploaded(t *testing.T) {
	inBubble(t, func(g *gateway, tier string) {
		g.options.HotWindow = month.Retention
		g.setStream("logs", month)
		defer g.run("file://" + tier)()
		g.send("logs", "a", time.Minute)
		pass(35 * day)
		if g.wantDevices(); slices.ContainsFunc(g.db.Folder.Manifest.Traffic(), func(t store.Traffic) bool { return t.Puts+t.Gets > 0 || t.Lists > 1 }) {
			g.Errorf("traffic %+v", g.db.Folder.Manifest.Traffic())
		}
	})
}

func TestShortRetentionReachesTheHead(t *testing.T) {
	inBubble(t, func(g *gateway, _ string) {
		g.setStream("debug", compact.Stream{Retention: time.Minute})
		defer g.run("")()
		g.send("logs", "kept", 0)
		pass(time.Hour)
		g.send("debug", "brief", 0)
		pass(59 * time.Second)
		g.wantDevices("brief", "kept")
		pass(5 * time.Second)
		g.wantDevices("kept")
	})
}

func TestMergesNeitherShortenNorStretchRetention(t *testing.T) {
	testkit.Slow(t)
	inBubble(t, func(g *gateway, _ string) {
		g.setStream("logs", month)
		defer g.run("")()
		const step = 6 * time.Hour
		for n := range int(40 * day / step) {
			g.writeSegment(0)
			must(g.Compact(g.Context()))
			pass(step)
			kept := must(g.db.Status(g.Context())).Records
			if least, most := min(n+1, int(32*day/step)-1), int(34*day/step); kept < int64(least) || kept > int64(most) {
				g.Fatalf("%d of %d records are kept, want %d to %d", kept, n+1, least, most)
			}
		}
		if segments := len(g.db.Segments()); segments > 35 {
			g.Errorf("%d segments", segments)
		}
	})
}

func TestWrongClockChangesNoExpiry(t *testing.T) {
	inBubble(t, func(g *gateway, tier string) {
		var wrong atomic.Int64
		g.now = func() time.Time { return time.Now().Round(0).Add(time.Duration(wrong.Load())) }
		g.reopen()
		g.setStream("logs", month)
		s := g.serve("file://" + tier)
		defer s.end()
		s.restart(nil)
		g.send("logs", "a", 0)
		for device, year := range map[string]int{"b": 2036, "c": 1970} {
			wrong.Store(int64(time.Until(time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC))))
			pass(5 * day)
			g.send("logs", device, 0)
			s.cutPower(0)
		}
		wrong.Store(0)
		pass(22*day - time.Minute)
		g.wantDevices("a", "b", "c")
		wrong.Store(int64(-time.Since(time.Unix(0, 0))))
		pass(2 * day)
		g.wantDevices("b", "c")
		pass(10 * day)
		g.wantDevices()
		g.wantObjects("file://"+tier, 0)
	})
}

func TestRunningTimeSurvivesRestartsAndSkipsOutages(t *testing.T) {
	inBubble(t, func(g *gateway, _ string) {
		s := g.serve("")
		defer s.end()
		g.send("logs", "a", 0)
		pass(time.Hour)
		g.send("logs", "b", 0)
		for _, step := range []struct {
			name string
			do   func()
			want time.Duration
		}{
			{"a power cut", func() { s.cutPower(100 * day) }, time.Hour},
			{"an idle day and a power cut", func() { pass(2 * time.Minute); before := g.files(); pass(day); g.wantFiles(before); s.cutPower(0) }, time.Hour},
			{"an idle day and a restart", func() { pass(day); s.restart(func() { time.Sleep(100 * day) }) }, day + time.Hour},
			{"a write and a lost catalog", func() {
				g.send("logs", "c", 0)
				s.restart(func() { g.check(os.Remove(filepath.Join(g.dir, "catalog.db"))) })
			}, day + time.Hour},
		} {
			// The machine's real uptime adds the moments between a close and an open.
			if step.do(); g.db.Folder.Clock.Now() < step.want || g.db.Folder.Clock.Now() > step.want+time.Minute {
				g.Errorf("after %s it has run for %v, want %v", step.name, g.db.Folder.Clock.Now(), step.want)
			}
		}
	})
}

func (g *gateway) wantFiles(before map[string]time.Time) {
	g.Helper()
	for path, modified := range g.files() {
		if !modified.Equal(before[path]) {
			g.Errorf("%s was written", path)
		}
	}
}

func TestTimeBetweenCommandsCounts(t *testing.T) {
	if _, err := os.Stat("/proc/sys/kernel/random/boot_id"); err != nil {
		t.Skip("this system does not name its boots")
	}
	g := newGateway(t, cold.Keys{})
	start := time.Now()
	g.send("logs", "a", 0)
	first := g.db.Folder.Clock.Now()
	g.close()
	time.Sleep(300 * time.Millisecond)
	g.open()
	if ran := g.db.Folder.Clock.Now() - first; ran < 290*time.Millisecond || ran > time.Since(start) {
		t.Errorf("counted %v of %v", ran, time.Since(start))
	}
}

func TestExpiryWhileTheTierIsAway(t *testing.T) {
	inBubble(t, func(g *gateway, tier string) {
		g.setStream("logs", month)
		s := g.serve("file://" + tier)
		defer s.end()
		g.send("logs", "first", 400*day)
		pass(10 * day)
		g.send("logs", "second", 400*day)
		pass(time.Hour)
		g.check(os.Rename(tier, tier+".away"))
		pass(24 * day)
		status, stored := g.Status(), must(g.db.Status(g.Context()))
		if status.ObjectsToDelete != 1 || len(status.Failures) != 1 || stored.Records != 1 || stored.Devices != 1 {
			g.Errorf("status %+v, %+v", status, stored)
		}
		// Listing finds the object before it is deleted, and must not bring it back.
		s.stop()
		g.close()
		g.check(os.Remove(filepath.Join(g.dir, "catalog.db")))
		g.check(os.Rename(tier+".away", tier))
		g.open()
		g.check(g.Relist(g.Context()))
		g.wantDevices("second")
		s.stop = g.run("file://" + tier)
		pass(time.Minute)
		g.wantObjects("file://"+tier, 1)
		pass(34 * day) // the clock went back to its reading in the log
		g.wantObjects("file://"+tier, 0)
	})
}

func TestRetentionSetLaterRecountsDevices(t *testing.T) {
	inBubble(t, func(g *gateway, tier string) {
		defer g.run("file://" + tier)()
		g.send("logs", "first", 400*day)
		pass(40 * day)
		g.send("logs", "second", 400*day)
		pass(time.Hour)
		g.check(os.Rename(tier, tier+".away"))
		g.setStream("logs", month)
		g.SetOptions(g.options)
		pass(day + time.Minute)
		if problems := must(g.db.Status(g.Context())).Problems; !strings.Contains(strings.Join(problems, ""), "devices of 1 cold records are left out") {
			g.Errorf("problems: %q", problems)
		}
		g.check(os.Rename(tier+".away", tier))
		pass(6 * time.Minute)
		g.wantDevices("second")
	})
}

func TestClonesNeitherOverwriteNorExpireEachOther(t *testing.T) {
	inBubble(t, func(g *gateway, tier string) {
		url := "file://" + tier
		g.send("logs", "before", 0)
		g.close()
		clone := &gateway{T: g.T, dir: g.TempDir(), options: g.options}
		g.check(os.CopyFS(clone.dir, os.DirFS(g.dir)))
		g.open()
		clone.open()
		defer clone.close()
		g.send("logs", "mine", 0)
		clone.send("logs", "theirs", 0)
		g.wantFlush(url, 0, 2, 1)
		clone.wantFlush(url, 0, 2, 1)
		g.wantObjects(url, 2)

		g.setStream("logs", month)
		s := g.serve(url)
		defer s.end()
		s.restart(func() { g.check(os.Remove(filepath.Join(g.dir, "catalog.db"))) }) // so that it finds both
		pass(100 * day)
		g.wantObjects(url, 1)
		clone.wantDevices("before", "theirs")
		if status := g.Status(); status.Expired.Records != 2 || status.BorrowedObjects != 1 {
			g.Errorf("status %+v", status)
		}
		g.check(g.db.Discard(g.Context(), g.db.Segments()[0].ID))
		pass(time.Hour)
		s.restart(func() { g.check(os.Remove(filepath.Join(g.dir, "catalog.db"))) })
		pass(time.Hour)
		g.wantDevices()
		clone.wantDevices("before", "theirs")
	})
}

func TestDiscardIsFinishedAfterACrash(t *testing.T) {
	g, url := newGateway(t, cold.Keys{}), "file://"+t.TempDir()
	for _, device := range []string{"cold", "neighbour"} {
		g.send("logs", device, 0)
		g.wantFlush(url, 0, 1, 1)
	}
	g.send("logs", "hot", 0)
	g.check(g.db.Seal(t.Context()))
	before, segments := t.TempDir(), g.db.Segments()
	g.check(os.CopyFS(before, os.DirFS(g.dir)))
	g.check(g.db.Discard(t.Context(), segments[0].ID))
	g.close()
	// Only the list of the doomed had been written.
	g.check(os.Rename(filepath.Join(g.dir, "doomed"), filepath.Join(before, "doomed")))
	g.dir = before
	g.open()
	if left, err := g.Purge(t.Context()); left != 0 || err != nil {
		t.Errorf("Purge = %d, %v", left, err)
	}
	g.check(g.db.Uploads.Recount(t.Context(), g.db.Reader))
	g.wantDevices("hot", "neighbour")
	g.wantObjects(url, 1)
	if result := must(g.db.Query(t.Context(), store.Query{}, func(*store.Record) error { return nil })); len(result.Incomplete) > 0 {
		t.Error(result.Incomplete)
	}
}
