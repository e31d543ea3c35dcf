package compact_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"edgelog/cold"
	"edgelog/compact"
	"edgelog/internal/api"
	"edgelog/internal/config"
	"edgelog/internal/report/usage"
	"edgelog/internal/testkit"
	"edgelog/store"
)

// A plant sends a numbered batch of readings twice a day.
type plant struct {
	random   *rand.Rand
	size     int
	arrivals []time.Duration // of each batch, in the time that the gateway was on
}

const batchEvery = day / 2

func (p *plant) send(g *gateway, on time.Duration) {
	var body strings.Builder
	for i := range p.size {
		at := time.Now().Add(-batchEvery / time.Duration(p.size) * time.Duration(p.size-1-i))
		fmt.Fprintf(&body, `{"ts":%d,"device":"pump-%d","batch":%d,"msg":"flow %.2f at %d rpm","trace":"%016x%016x%016x"}`+"\n", at.UnixMilli(),
			p.random.IntN(20), len(p.arrivals), p.random.Float64()*50, p.random.IntN(3000), p.random.Uint64(), p.random.Uint64(), p.random.Uint64())
	}
	must(g.db.Append(g.Context(), strings.NewReader(body.String()), store.AppendOptions{}))
	p.arrivals = append(p.arrivals, on)
}

func (p *plant) youngerThan(age, on time.Duration) (batches int) {
	for _, arrival := range p.arrivals {
		if on-arrival < age {
			batches++
		}
	}
	return batches
}

func TestAYearUnattended(t *testing.T) {
	testkit.Slow(t)
	const hotWindow, retention, uploadRate = 30 * day, 180 * day, 2000
	inBubble(t, func(g *gateway, tier string) {
		p := &plant{random: rand.New(rand.NewPCG(1, 2)), size: 500}
		if g.options.Disk = store.MinDisk; testkit.IsLong() {
			p.size, g.options.Disk = 10_000, 64<<20
		}
		forecast := forecastOf(g, p.size, hotWindow, retention)
		g.options.HotWindow, g.options.Rates.Upload = hotWindow, uploadRate
		g.setStream("logs", compact.Stream{Retention: retention})
		s := g.serve("file://" + tier)
		defer s.end()

		var on time.Duration
		var flash, calmFlash int64
		var files, objects int
		for n := range int(365 * day / batchEvery) {
			p.send(g, on)
			switch today := n / 2; {
			case n%2 == 1:
			case today == 70, today == 200:
				g.check(os.Rename(tier, tier+".away"))
			case today == 79, today == 230:
				g.check(os.Rename(tier+".away", tier))
			case today%17 == 0:
				s.cutPower(3 * time.Hour)
			case today%23 == 0:
				s.restart(nil)
			}
			pass(batchEvery)
			on += batchEvery
			count, bytes := sizeOf(g.dir)
			inTier, _ := sizeOf(tier)
			if files, objects, flash = max(files, count), max(objects, inTier), max(flash, bytes); n/2 > 240 {
				calmFlash = max(calmFlash, bytes)
			}
			var kept int64
			for _, seg := range g.db.Segments() {
				kept += seg.Records
			}
			unsealed := g.db.Folder.Unsealed().Records()
			if kept = (kept + unsealed) / int64(p.size); kept < int64(p.youngerThan(retention, on)) || kept > int64(p.youngerThan(retention+retention/16, on)) {
				g.Fatalf("day %d: %d batches are kept, and %d are within the retention", n/2, kept, p.youngerThan(retention, on))
			}
		}
		g.wantNewestBatches(p)
		status, stored := g.Status(), must(g.db.Status(g.Context()))
		g.wantObjects("file://"+tier, stored.ColdSegments)
		if flash > g.options.Disk || files > 30 || objects > 60 || status.Dropped.Records+int64(len(status.Failures)+len(stored.Problems)) > 0 ||
			status.Expired.Records+stored.Records != int64(p.size*len(p.arrivals)) {
			g.Errorf("at most %d bytes in %d files, and %d objects; status %+v, %+v", flash, files, objects, status, stored)
		}
		var uploaded int64
		for _, month := range g.db.Folder.Manifest.Traffic() {
			uploaded += month.Uploaded
		}
		g.Logf("at most %d files and %d objects", files, objects)
		g.wantNear("flash", forecast.FlashBytes, calmFlash)
		g.wantNear("bucket", forecast.BucketBytes, stored.ColdBytes)
		g.wantNear("uplink", forecast.UplinkBytes, uploaded*30/int64((365*day-hotWindow)/day))
	})
}

// forecastOf is what plan says after a week's sample.
func forecastOf(g *gateway, size int, hotWindow, retention time.Duration) api.Plan {
	sample, p := newGateway(g.T, cold.Keys{}), &plant{random: rand.New(rand.NewPCG(3, 4)), size: size}
	for range 7 * day / batchEvery {
		p.send(sample, 0)
		time.Sleep(batchEvery)
	}
	must(sample.Compact(g.Context()))
	sample.close()
	defer sample.open()
	db := must(store.Open(sample.dir, store.Options{ShortLived: true}))
	defer func() { g.check(db.Close()) }()
	request := api.PlanRequest{Rate: api.Rate{Records: float64(size) / batchEvery.Seconds()}, HotWindow: hotWindow, Retention: retention}
	return must(usage.Plan(must(usage.Measure(g.Context(), db, "logs", time.Now())), request, config.DefaultCost))
}

func (g *gateway) wantNear(what string, planned, measured int64) {
	off := float64(planned)/float64(measured) - 1
	if g.Logf("%s: planned %d, measured %d (%+.1f%%)", what, planned, measured, 100*off); math.Abs(off) > 0.15 {
		g.Errorf("the plan for the %s is over 15%% off", what)
	}
}

// wantNewestBatches checks that what is kept is whole batches up to the last, and that devices agrees.
func (g *gateway) wantNewestBatches(p *plant) {
	lines, incomplete := g.query()
	counts := map[int]int{}
	for _, line := range lines {
		var batch int
		must(fmt.Sscanf(line[strings.Index(line, `"batch"`):], `"batch":%d`, &batch))
		counts[batch]++
	}
	for batch := len(p.arrivals) - len(counts); batch < len(p.arrivals); batch++ {
		if counts[batch] != p.size {
			g.Errorf("batch %d has %d records", batch, counts[batch])
		}
	}
	listed := 0
	must(g.db.Devices(g.Context(), "", func(d store.Device) error {
		listed += int(d.Records)
		return nil
	}))
	if listed != len(lines) || len(incomplete) > 0 {
		g.Errorf("devices counts %d of %d records; incomplete: %q", listed, len(lines), incomplete)
	}
}
