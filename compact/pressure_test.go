package compact_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"edgelog/cold"
	"edgelog/compact"
	"edgelog/internal/storage/scan"
	"edgelog/internal/testkit"
	"edgelog/store"
)

// smallGateway has the smallest budget, and a number of batches that would fill it four times.
// With EDGELOG_LONG=1 it has 50 MB, and they come to 500 MB.
func smallGateway(t *testing.T) (g *gateway, batches int) {
	g, batches = newGateway(t, cold.Keys{}), 350
	if g.options.Disk = store.MinDisk; testkit.IsLong() {
		g.options.Disk, batches = 50e6, 5000
	}
	g.SetOptions(g.options)
	return g, batches
}

// absentTier has been used, and is then unplugged.
func (g *gateway) absentTier() (url string, plugIn func()) {
	tier := g.TempDir() + "/usb"
	g.send("first", "first", 0)
	g.wantFlush("file://"+tier, 0, 1, 1)
	g.check(os.Rename(tier, tier+".away"))
	return "file://" + tier, func() { g.check(os.Rename(tier+".away", tier)) }
}

func (g *gateway) sendNoise(batch int, at time.Time) error {
	_, err := g.db.Append(g.Context(), noise(batch, at), store.AppendOptions{})
	return err
}

// wantNumbers checks that the noise is that from one number up to another, each once.
func (g *gateway) wantNumbers(from, until int64) {
	g.Helper()
	seen, count := make([]bool, until), int64(0)
	result := must(g.db.Query(g.Context(), store.Query{Stream: "logs", Form: scan.Raw}, func(r *store.Record) error {
		n := gjson.Get(r.Raw, "n").Int()
		if n < from || n >= until || seen[n] {
			return errors.New("unwanted: " + r.Raw)
		}
		seen[n], count = true, count+1
		return nil
	}))
	if count != until-from || len(result.Incomplete) > 0 {
		g.Errorf("%d records from %d until %d; incomplete: %q", count, from, until, result.Incomplete)
	}
}

func TestFullBudgetRefusesThenResumes(t *testing.T) {
	testkit.Slow(t)
	g, batches := smallGateway(t)
	url, plugIn := g.absentTier()
	g.check(os.MkdirAll(filepath.Join(g.dir, "damaged"), 0o700))
	g.check(os.WriteFile(filepath.Join(g.dir, "damaged", "catalog.db"), make([]byte, 2<<20), 0o600))
	defer g.watchDisk()()
	s := g.serve(url)
	defer s.end()
	stored, err := 0, error(nil)
	for ; err == nil && stored < batches; stored++ {
		err = g.sendNoise(stored, time.Now())
	}
	if stored--; !errors.Is(err, store.ErrUnavailable) || !strings.Contains(err.Error(), "disk budget") || !strings.Contains(err.Error(), "mount the disk") {
		t.Fatalf("after %d batches: %v", stored, err)
	}
	s.restart(nil)
	g.wantNumbers(0, int64(stored)*1000)

	plugIn()
	for ; stored < batches; stored++ {
		testkit.Eventually(t, "room for a batch", func() bool {
			err := g.sendNoise(stored, time.Now())
			if err != nil && !strings.Contains(err.Error(), "mount the disk") {
				t.Fatal(err)
			}
			return err == nil
		})
	}
	g.wantNumbers(0, int64(batches)*1000)
}

func TestFullBudgetRefusesBodiesWhole(t *testing.T) {
	g, _ := smallGateway(t)
	g.options.Disk = 16 << 20
	g.SetOptions(g.options)
	for batch := 0; batch < 1000; batch += 2 {
		result, err := g.db.Append(t.Context(), io.MultiReader(noise(batch, time.Now()), noise(batch+1, time.Now())), store.AppendOptions{})
		if err != nil {
			if !errors.Is(err, store.ErrUnavailable) || result.Accepted > 0 {
				t.Errorf("%d records were stored before: %v", result.Accepted, err)
			}
			return
		}
	}
	t.Error("the budget was never short")
}

func TestFullBudgetDropsTheOldestAndCountsThem(t *testing.T) {
	testkit.Slow(t)
	g, batches := smallGateway(t)
	url, _ := g.absentTier()
	g.options.DropOldest = true
	defer g.watchDisk()()
	s := g.serve(url)
	defer s.end()
	start := time.Now()
	for batch := range batches {
		g.check(g.sendNoise(batch, start))
	}
	s.restart(nil)
	status := g.Status()
	g.wantNumbers(status.Dropped.Records, int64(batches)*1000)
	if status.Dropped.Oldest.Unix() != start.Unix() || status.Used < status.Budget/2 {
		t.Errorf("status %+v", status)
	}
}

func TestImportWaitsForUploadsWithNoBackground(t *testing.T) {
	testkit.Slow(t)
	g, batches := smallGateway(t)
	g.options.ColdURL, g.options.OnDemand, g.options.DropOldest = "file://"+t.TempDir(), true, true
	g.SetOptions(g.options)
	defer g.watchDisk()()
	for batch := range batches {
		g.check(g.sendNoise(batch, time.Now().Add(-400*day)))
	}
	g.wantNumbers(0, int64(batches)*1000)
	if objects := len(g.objects(g.options.ColdURL)); objects > batches/4 {
		t.Errorf("%d objects for %d batches", objects, batches)
	}
}

func TestCopiesGoBeforeAnythingIsUploadedEarly(t *testing.T) {
	testkit.Slow(t)
	inBubble(t, func(g *gateway, tier string) {
		g.options.Disk = store.MinDisk
		g.setStream("logs", compact.Stream{UploadAfter: time.Hour})
		defer g.run("file://" + tier)()
		g.send("other", "older", day)
		for batch := range 100 {
			g.check(g.sendNoise(batch, time.Now()))
			pass(13 * time.Minute)
		}
		dropped := 0
		for _, seg := range g.db.Segments() {
			if seg.Stream == "other" && seg.Object != nil {
				g.Errorf("uploaded %+v", seg)
			} else if seg.FileBytes == 0 {
				dropped++
			}
		}
		if g.wantNumbers(0, 100_000); dropped == 0 {
			g.Error("the budget was never short")
		}
	})
}

// A slow query keeps the files of dropped segments, so dropping frees nothing until it ends.
func TestASlowQueryCostsNoMoreThanOneRoundOfDropping(t *testing.T) {
	inBubble(t, func(g *gateway, _ string) {
		g.options.Disk, g.options.DropOldest = store.MinDisk, true
		g.SetOptions(g.options)
		batch := 0
		for ; g.Status().Dropped.Records == 0; batch++ {
			g.check(g.sendNoise(batch, time.Now()))
		}
		g.check(g.db.Seal(g.Context()))
		slow, before := g.db.Folder.Snapshot(), g.Status().Dropped.Records
		held := int64(batch)*1000 - before
		var err error
		for limit := batch + 100; err == nil && batch < limit; batch++ {
			err = g.sendNoise(batch, time.Now())
		}
		if dropped := g.Status().Dropped.Records - before; !errors.Is(err, store.ErrUnavailable) || dropped > held/2 {
			t.Errorf("%d of %d records were dropped, and the write gave %v", dropped, held, err)
		}
		slow.Release()
		g.check(g.sendNoise(batch, time.Now()))
	})
}
