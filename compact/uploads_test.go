package compact_test

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"edgelog/compact"
	"edgelog/internal/testkit"
	"edgelog/internal/testkit/s3test"
	"edgelog/internal/text/remedy"
	"edgelog/store"
)

func TestStreamsHaveTheirOwnTierAndWindow(t *testing.T) {
	inBubble(t, func(g *gateway, tier string) {
		shared, own := "file://"+tier, "file://"+tier+"-audit"
		g.setStream("audit", compact.Stream{ColdURL: own, HotWindow: day})
		stop := g.run(shared)
		g.send("audit", "a", 0)
		g.send("logs", "b", 0)
		pass(2 * day)
		g.wantSegments(1, 1)
		stop()
		g.send("audit", "c", 0)
		g.wantFlush(shared, 0, 2, 2)
		g.send("audit", "d", 0)
		g.wantFlush(shared, 0, 1, 1)
		g.SetOptions(compact.Options{Gateway: g.options.Gateway, Streams: g.options.Streams})
		g.send("logs", "e", 0)
		g.wantFlush("", 0, 1, 1) // not to the tier last used, which is the audit's
		g.wantObjects(own, 3)
		g.wantObjects(shared, 2)
		g.wantDevices("a", "b", "c", "d", "e")
	})
}

func TestUploadAfterBoundsWhatADeadCardCosts(t *testing.T) {
	inBubble(t, func(g *gateway, tier string) {
		g.setStream("logs", compact.Stream{UploadAfter: time.Hour, HotWindow: 2 * day})
		defer g.run("file://" + tier)()
		for sent := range int64(60) {
			g.write(0)
			pass(10*time.Minute + time.Second)
			var uploaded int64
			for _, seg := range g.db.Segments() {
				if seg.Object != nil && seg.Object.Size > 0 {
					uploaded += seg.Records
				}
			}
			if sent+1-uploaded > 5 {
				g.Fatalf("%d of %d records are uploaded", uploaded, sent+1)
			}
		}
		g.wantSegments(10, 10)
		pass(2*day + time.Minute)
		g.wantSegments(0, 10)
		g.wantAllRecords()
	})
}

func TestScheduleKeepsHeavyWorkForTheNight(t *testing.T) {
	inBubble(t, func(g *gateway, tier string) {
		g.now = func() time.Time { return time.Now().UTC() }
		g.reopen()
		g.options.Rates.Upload = 1000
		g.options.Schedule = []compact.Shift{{From: 23 * time.Hour, Until: 20 * time.Hour, Rates: compact.Rates{Upload: compact.Paused, Merge: compact.Paused}}}
		defer g.run("file://" + tier)()
		for batch := range 2 {
			g.check(g.sendNoise(batch, time.Now().Add(-400*day)))
			g.check(g.db.Seal(g.Context()))
		}
		pass(20*time.Hour - time.Second) // from midnight
		if g.wantSegments(2, 0); !g.Status().UploadsPaused || g.Status().BacklogSegments != 2 {
			g.Errorf("status %+v", g.Status())
		}
		pass(3 * time.Minute) // too short for 200 kB
		g.wantSegments(1, 0)
		pass(2 * time.Minute)
		g.wantSegments(0, 1)
		if traffic := g.db.Folder.Manifest.Traffic(); len(traffic) != 1 || traffic[0].Uploaded != g.objects("file://" + tier)[0].Size || traffic[0].Puts != 1 {
			g.Errorf("traffic %+v", traffic)
		}
	})
}

func TestMergeRateSpacesMerges(t *testing.T) {
	inBubble(t, func(g *gateway, _ string) {
		for _, age := range []time.Duration{0, 0, 400 * day, 400 * day} {
			g.writeSegment(age)
		}
		g.options.Rates.Merge = compact.Rate(2 * g.db.Segments()[0].FileBytes / 60)
		defer g.run("")()
		pass(time.Minute)
		g.wantSegments(3, 0)
		pass(time.Minute)
		g.wantSegments(2, 0)
	})
}

func TestBacklogDrainsAfterARestartWhileRecordsArrive(t *testing.T) {
	inBubble(t, func(g *gateway, _ string) {
		url, plugIn := g.absentTier()
		g.options.HotWindow, g.options.Rates.Upload = time.Hour, 10_000
		s := g.serve(url)
		defer s.end()
		batch := 0
		for ; batch < 28; batch++ {
			g.check(g.sendNoise(batch, time.Now()))
			pass(day / 4)
		}
		// A start reads no segment, so its cost cannot depend on them.
		s.stop()
		g.close()
		contents := map[string][]byte{}
		for _, path := range must(filepath.Glob(g.dir + "/segments/*")) {
			contents[path] = must(os.ReadFile(path))
			g.check(os.Truncate(path, 0))
		}
		g.open()
		for path, data := range contents {
			g.check(os.WriteFile(path, data, 0o600))
		}
		if status := g.Status(); status.BacklogBytes < 28*100_000 {
			g.Fatalf("status %+v", status)
		}
		plugIn()
		s.stop = g.run(url)
		for pass(time.Second); g.Status().BacklogSegments > 0; batch++ {
			start := time.Now()
			if g.check(g.sendNoise(batch, time.Now())); time.Since(start) > 0 || batch > 50 {
				g.Fatalf("batch %d waited %v", batch, time.Since(start))
			}
			pass(time.Minute)
		}
		if g.wantNumbers(0, int64(batch)*1000); batch < 28+4 {
			g.Errorf("only %d batches arrived meanwhile", batch-28)
		}
	})
}

func TestLateRecordsOverwriteNoObject(t *testing.T) {
	url, keys := s3test.Start(t)
	g := newGateway(t, keys)
	monday := time.Now().Add(-40 * day).Truncate(time.Second)
	for _, seconds := range [][]int{{0, 2, 4}, {0, 1, 3, 4}} { // the same range of time, so the same name but for its id
		for _, second := range seconds {
			g.write(time.Since(monday) - time.Duration(second)*time.Second - time.Second/2)
		}
		g.wantFlush(url, day, int64(len(seconds)), 1)
	}
	g.wantObjects(url, 2)
	g.wantAllRecords()
	newer := time.Now()
	must(g.db.Query(t.Context(), store.Query{}, func(r *store.Record) error {
		at := r.Time()
		if at.After(newer) {
			t.Errorf("%v comes after %v", at, newer)
		}
		newer = at
		return nil
	}))
}

func TestSkewedBucketKeepsTheDataAndIsNamed(t *testing.T) {
	testkit.Slow(t)
	var ahead atomic.Int64
	ahead.Store(int64(time.Hour))
	tier, keys := s3test.StartBehind(t, func(w http.ResponseWriter, r *http.Request, bucket http.Handler) {
		if !s3test.RefuseSkew(w, r, time.Duration(ahead.Load())) {
			bucket.ServeHTTP(w, r)
		}
	})
	g := newGateway(t, keys)
	g.writeSegment(40 * day)
	defer g.run(tier)()
	testkit.Eventually(t, "the failure to be shown", func() bool { return len(g.Status().Failures) > 0 })
	if g.wantSegments(1, 0); !strings.Contains(g.Status().Failures[0], "clock skew: the server is 1h0m ahead") {
		t.Errorf("status %+v", g.Status())
	}
	ahead.Store(0)
	testkit.Eventually(t, "the upload", func() bool { return g.db.Segments()[0].FileBytes == 0 })
	g.wantAllRecords()
}

func TestHomeThatIsGoneHidesNoOther(t *testing.T) {
	inBubble(t, func(g *gateway, tier string) {
		gone, _ := g.absentTier()
		g.send("logs", "second", 0)
		g.wantFlush("file://"+tier, 0, 1, 1)
		s := g.serve("")
		defer s.end()
		s.restart(func() { g.check(os.Remove(filepath.Join(g.dir, "catalog.db"))) })
		g.writeSegment(0)
		g.writeSegment(0)
		pass(time.Minute)
		before := g.files()
		pass(time.Hour)
		g.wantFiles(before)
		lines, incomplete := g.query()
		if g.wantSegments(1, 1); len(lines) != 3 || len(incomplete) != 1 || !strings.Contains(g.Status().Failures[0], remedy.Forget.String()+" '"+gone) {
			g.Errorf("records %q, incomplete %q, status %+v", lines, incomplete, g.Status())
		}
		if _, err := g.Forget(g.Context(), "file://"+tier, false); !errors.Is(err, store.ErrInvalid) {
			g.Errorf("forgetting a tier that answers: %v", err)
		}
		must(g.Forget(g.Context(), gone, false))
		pass(time.Second)
		g.wantDevices("pump-0", "pump-1", "second")
	})
}

func TestLostHomesAreFoundInTheNamedTier(t *testing.T) {
	inBubble(t, func(g *gateway, tier string) {
		g.send("logs", "cold", 0)
		g.wantFlush("file://"+tier, 0, 1, 1)
		g.close()
		g.check(errors.Join(os.Remove(filepath.Join(g.dir, "catalog.db")), os.Remove(filepath.Join(g.dir, "tiers"))))
		g.open()
		g.wantFlush("file://"+tier, 0, 0, 0)
		g.wantDevices("cold")
	})
}
