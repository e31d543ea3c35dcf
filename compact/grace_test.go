package compact_test

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"edgelog/compact"
)

func (g *gateway) reloadRetention(retention time.Duration) {
	g.setStream("logs", compact.Stream{Retention: retention})
	g.SetOptions(g.options)
}

func TestANewOrShorterRetentionSparesRecordsForADay(t *testing.T) {
	for name, before := range map[string]time.Duration{"new": 0, "shorter": 365 * day} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(g *gateway, tier string) {
				g.reloadRetention(before)
				defer g.run("file://" + tier)()
				g.send("logs", "cold", 400*day)
				pass(10 * day)
				g.send("logs", "unsealed", 0)
				pass(time.Hour)
				g.reloadRetention(time.Minute)
				pass(day - time.Minute)
				g.wantDevices("cold", "unsealed")
				g.wantObjects("file://"+tier, 1)
				pass(2 * time.Minute)
				g.wantDevices()
				g.wantObjects("file://"+tier, 0)
			})
		})
	}
}

func TestARetentionThatIsTakenBackDeletesNothing(t *testing.T) {
	inBubble(t, func(g *gateway, _ string) {
		defer g.run("")()
		g.send("logs", "a", 0)
		for range 2 { // the same slip gets its day each time
			g.reloadRetention(time.Minute)
			pass(23 * time.Hour)
			g.reloadRetention(0)
			pass(2 * day)
			g.wantDevices("a")
		}
		g.reloadRetention(time.Hour)
		pass(23 * time.Hour)
		g.reloadRetention(time.Minute) // another slip, and so another day
		pass(23 * time.Hour)
		g.wantDevices("a")
	})
}

func TestTheOldRetentionHoldsDuringTheDayOfGrace(t *testing.T) {
	inBubble(t, func(g *gateway, _ string) {
		g.reloadRetention(10 * time.Hour)
		defer g.run("")()
		g.send("logs", "a", 0)
		g.reloadRetention(time.Minute)
		pass(10*time.Hour - time.Minute)
		g.wantDevices("a")
		pass(time.Hour)
		g.wantDevices()
	})
}

func TestTheDayOfGraceSurvivesRestartsAndAWrongClock(t *testing.T) {
	inBubble(t, func(g *gateway, _ string) {
		var wrong atomic.Int64
		g.now = func() time.Time { return time.Now().Round(0).Add(time.Duration(wrong.Load())) }
		g.reopen()
		s := g.serve("")
		defer s.end()
		g.send("logs", "a", 0)
		pass(10 * day)
		g.setStream("logs", compact.Stream{Retention: time.Minute})
		s.restart(nil)
		s.cutPower(100 * day)
		for _, offset := range []time.Duration{3650 * day, -3650 * day} {
			wrong.Store(int64(offset))
			pass(11 * time.Hour)
			s.restart(nil)
			g.wantDevices("a")
		}
		pass(3 * time.Hour) // a restart did not begin the day again
		g.wantDevices()
	})
}

func TestALostCatalogDoesNotEndTheDayOfGrace(t *testing.T) {
	inBubble(t, func(g *gateway, tier string) {
		s := g.serve("file://" + tier)
		defer s.end()
		g.send("logs", "cold", 400*day)
		pass(10 * day)
		g.reloadRetention(time.Minute)
		s.restart(func() { g.check(os.Remove(filepath.Join(g.dir, "catalog.db"))) })
		pass(23 * time.Hour)
		g.wantDevices("cold")
		pass(2 * time.Hour)
		g.wantDevices()
	})
}

func TestTheLogAndStatusSayWhatARetentionWillDelete(t *testing.T) {
	inBubble(t, func(g *gateway, _ string) {
		var log bytes.Buffer
		g.log = slog.New(slog.NewTextHandler(&log, nil))
		g.reopen()
		g.writeSegment(0, 0)
		pass(40 * day)
		g.writeSegment(0)
		g.reloadRetention(30 * day)
		pass(time.Hour)
		pending := g.Status().PendingRetentions
		if len(pending) != 1 || pending[0].Stream != "logs" || pending[0].Deletes.Records != 2 || pending[0].Seconds != 23*60*60 {
			g.Errorf("pending: %+v", pending)
		}
		if text := log.String(); !strings.Contains(text, "WARN") || !strings.Contains(text, "retention=30d") || !strings.Contains(text, "records=2") {
			g.Errorf("the log says %q", text)
		}
		g.write(0)
		g.reloadRetention(time.Minute)
		if pending = g.Status().PendingRetentions; len(pending) != 1 || pending[0].Deletes.Records != 4 {
			g.Errorf("with an unsealed record: %+v", pending)
		}
		pass(day)
		if pending = g.Status().PendingRetentions; len(pending) > 0 {
			g.Errorf("after the day: %+v", pending)
		}
	})
}
