package usage

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"edgelog/compact"
	"edgelog/internal/api"
	"edgelog/internal/config"
	"edgelog/internal/testkit/storetest"
	"edgelog/store"
)

var now = time.Date(2024, 3, 21, 12, 0, 0, 0, time.UTC)

type fixture struct {
	*testing.T
	db   *store.Store
	sent int64 // bytes
}

func newFixture(t *testing.T) *fixture {
	db, err := store.Open(t.TempDir(), store.Options{ShortLived: true, Now: func() time.Time { return now }})
	f := &fixture{T: t, db: db}
	f.must(err)
	t.Cleanup(func() { f.must(db.Close()) })
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// send stores a record a minute between two numbers of days before now. Half are of the device loud.
func (f *fixture) send(stream string, from, until int, more func() string) {
	var lines strings.Builder
	for i := from * 1440; i > until*1440; i-- {
		device := []string{"loud", "a", "loud", "b"}[i%4]
		fmt.Fprintf(&lines, `{"ts":%q,"device":%q,"msg":"took %d ms","temp":%d%s}`+"\n",
			now.Add(-time.Duration(i)*time.Minute).Format(time.RFC3339), device, i*7919%1000, i%30, more())
	}
	_, err := f.db.Append(f.Context(), strings.NewReader(lines.String()), store.AppendOptions{Stream: stream})
	f.must(err)
	f.sent += int64(lines.Len())
}

func nothing() string { return "" }

func (f *fixture) near(what string, got, want, tolerance float64) {
	f.Helper()
	if !(math.Abs(got-want) <= tolerance*want) {
		f.Errorf("%s is %v; want %v", what, got, want)
	}
}

func TestReportCoversEveryTierAndNamesWhatGrew(t *testing.T) {
	f, random := newFixture(t), rand.New(rand.NewPCG(1, 2))
	f.send("meters", 20, 0, nothing)
	f.send("logs", 20, 6, nothing)
	tier := t.TempDir()
	_, err := f.db.Flush(t.Context(), compact.FlushOptions{ColdURL: "file://" + tier, OlderThan: new(5 * day)})
	f.must(errors.Join(err, os.RemoveAll(tier))) // the report must not need it
	trace := func() string { return fmt.Sprintf(`,"debug":{"trace":"%016x"}`, random.Uint64()) }
	f.send("logs", 6, 1, trace)
	f.must(storetest.Seal(t, f.db))
	f.send("logs", 1, 0, trace)

	u, err := Report(t.Context(), f.db, Options{api.UsageRequest{Top: 2}, now, config.Cost{Flash: gibibyte, Storage: gibibyte, Budget: 1}})
	f.must(err)
	status, err := f.db.Status(t.Context(), store.StatusOptions{})
	f.must(err)
	f.near("records", float64(u.Total.Records), 40*1440, 0)
	f.near("hot", float64(u.Tiers[0].Bytes), float64(status.HotBytes), 0)
	f.near("cold", float64(u.Tiers[1].Bytes), float64(status.ColdBytes), 0)
	f.near("cold records", float64(u.Tiers[1].Records), (15+14)*1440, 0)
	f.near("bytes as sent", float64(u.Total.RawBytes), float64(f.sent), 0.03)
	f.near("cost", u.Cost.Total, float64(status.HotBytes+status.ColdBytes), 1e-9)
	if len(u.Days) != 21 || u.Days[0].Records != 2*720 || u.Days[1] != (api.Share{Name: "2024-03-02", Records: 2 * 1440,
		Bytes: u.Days[1].Bytes, RawBytes: u.Days[1].RawBytes, Ratio: u.Days[1].Ratio}) {
		t.Errorf("days: %+v", u.Days)
	}
	if len(u.Devices) != 2 || u.Devices[0].Name != "loud" || u.Devices[0].Records != 20*1440 || u.Devices[1].Name != "a" {
		t.Errorf("devices: %+v", u.Devices)
	}
	if top := u.Fields[0]; len(u.Fields) != 2 || top.Name != "debug.trace" || top.Stream != "logs" || top.Records != 6*1440 {
		t.Errorf("fields: %+v", u.Fields)
	}
	f.near("bytes of 64 random bits", float64(u.Fields[0].Bytes)/(6*1440), 8, 0.15)
	f.near("bytes of their key and value", float64(u.Fields[0].RawBytes)/(6*1440), float64(len(`"trace":"0123456789abcdef",`)), 0.01)
	if g := u.Cost.Growth; u.Cost.Flag != "over" || g == nil || g.Stream.Name != "logs" || g.Field.Name != "debug.trace" {
		t.Errorf("cost: %+v, growth %+v", u.Cost, g)
	}
}

func TestABudgetIsFlaggedFromFifteenPercentOff(t *testing.T) {
	for stored, want := range map[float64]string{84: "under", 86: "", 114: "", 116: "over"} {
		if got := (month{stored: stored * gibibyte}).bill(config.Cost{Storage: 1, Budget: 100}).Flag; got != want {
			t.Errorf("%v of 100 is %q; want %q", stored, got, want)
		}
	}
}

func TestOnlyThisMonthsTrafficToBucketsIsBilled(t *testing.T) {
	all, billed := trafficOf([]store.Traffic{{Month: "2024-02", Tier: "s3://logs", Uploaded: 1},
		{Month: "2024-03", Tier: "s3://logs", Uploaded: 10, Puts: 2, Lists: 1, Gets: 4}, {Month: "2024-03", Tier: "file:///mnt/usb", Uploaded: 100}}, now)
	if all.UploadedBytes != 110 || billed != (api.Traffic{UploadedBytes: 10, WriteRequests: 3, ReadRequests: 4}) {
		t.Errorf("all %+v, billed %+v", all, billed)
	}
}

func TestPlan(t *testing.T) {
	f := newFixture(t)
	f.send("logs", 100, 90, nothing)
	sample, err := Measure(t.Context(), f.db, "", now)
	f.must(err)
	f.near("the sample's rate", sample.Rate, 1.0/60, 0.01)
	f.near("its bytes as sent", sample.RawBytes, float64(f.sent)/14400, 0.03)

	// A gibibyte a day.
	sample, prices := api.Sample{RawBytes: 100, HotBytes: 11, ColdBytes: 10}, config.Cost{Flash: 1, Storage: 0.1, Uplink: 2}
	p, err := Plan(sample, api.PlanRequest{Rate: api.Rate{Bytes: 10 * gibibyte / day.Seconds()}, HotWindow: 10 * day, Retention: 110 * day}, prices)
	f.must(err)
	f.near("flash", float64(p.FlashBytes), 11*gibibyte, 0.01)
	f.near("bucket", float64(p.BucketBytes), 100*gibibyte, 0.04)
	f.near("uplink", float64(p.UplinkBytes), 30.4*gibibyte, 0.01)
	f.near("saving", p.Saving, 121-(11+10+60.8), 0.1)
	if p, err = Plan(sample, api.PlanRequest{Rate: api.Rate{Records: 1}, HotWindow: 30 * day, Retention: 7 * day}, prices); err != nil || p.UplinkBytes+p.BucketBytes != 0 || p.Saving != 0 {
		t.Errorf("with a retention within the hot window: %+v, %v", p, err)
	}
	if _, err = Plan(sample, api.PlanRequest{HotWindow: day}, prices); err == nil {
		t.Error("a plan was made with no rate")
	}
}
