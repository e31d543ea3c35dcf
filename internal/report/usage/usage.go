// Package usage says what the stored records take and cost, and forecasts both.
// It reads only the catalog, the heads and the device directories, so it usually makes no network call.
package usage

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/config"
	"edgelog/store"
)

const day = 24 * time.Hour

// Options say what to report.
type Options struct {
	api.UsageRequest
	Now    time.Time
	Prices config.Cost
}

// totals sum up the store's segments.
type totals struct {
	hot, cold  store.Amount
	usesBucket bool
	streams    map[string]store.Amount // as their files or objects take
	blocks     store.Amount            // without indexes and the files' slack
	days       map[int64]store.Amount
	fields     map[field]store.Amount
	devices    map[string]store.Amount // in blocks of their own
	trend      trend
}

type field struct{ stream, name string }

// maxNames bounds the fields and the devices that are summed up, since keys may be ids that never repeat.
const maxNames = 10_000

func addTo[K comparable](amounts map[K]store.Amount, key K, added store.Amount) {
	if known, ok := amounts[key]; ok || len(amounts) < maxNames {
		amounts[key] = known.Plus(added)
	}
}

func sumUp(ctx context.Context, db *store.Store, stream string, now time.Time) (*totals, error) {
	c := &totals{streams: map[string]store.Amount{}, days: map[int64]store.Amount{}, fields: map[field]store.Amount{},
		devices: map[string]store.Amount{}, trend: newTrend(now)}
	sealed := map[string]store.Amount{}
	err := db.Segments(ctx, stream, func(seg *store.Segment) {
		parts, scale := seg.Breakdown, 1.0
		// Sealing will shrink a head several times over. Until then today would look like a surge.
		switch known := sealed[seg.Stream]; {
		case seg.IsSealed:
			sealed[seg.Stream] = known.Plus(parts.Total)
		case known.Raw > 0:
			scale = float64(parts.Total.Raw) * float64(known.Bytes) / float64(known.Raw) / float64(max(parts.Total.Bytes, 1))
		default:
			scale = float64(seg.FileBytes) / float64(max(parts.Total.Bytes, 1))
		}
		c.addFiles(seg, parts.Total.Raw)
		c.addBlocks(seg.Stream, parts, scale)
		c.trend.add(seg, parts, scale)
	})
	return c, err
}

func (c *totals) addFiles(seg *store.Segment, raw int64) {
	stored := store.Amount{Records: seg.Records, Raw: raw}
	if seg.ObjectBytes > 0 {
		stored.Bytes = seg.ObjectBytes
		c.cold, c.usesBucket = c.cold.Plus(stored), c.usesBucket || isBucket(seg.Tier)
	}
	if seg.FileBytes > 0 {
		stored.Bytes = seg.FileBytes
		c.hot = c.hot.Plus(stored)
	}
	c.streams[seg.Stream] = c.streams[seg.Stream].Plus(stored)
}

func (c *totals) addBlocks(stream string, parts store.Breakdown, scale float64) {
	scaled := func(a store.Amount) store.Amount {
		a.Bytes = int64(math.Round(float64(a.Bytes) * scale))
		return a
	}
	c.blocks = c.blocks.Plus(scaled(parts.Total))
	for number, amount := range parts.Days {
		c.days[number] = c.days[number].Plus(scaled(amount))
	}
	for name, amount := range parts.Fields {
		addTo(c.fields, field{stream, name}, scaled(amount))
	}
	for id, amount := range parts.Devices {
		addTo(c.devices, id, scaled(amount))
	}
}

func share(name string, a store.Amount) api.Share {
	s := api.Share{Name: name, Records: a.Records, Bytes: a.Bytes, RawBytes: a.Raw}
	if a.Bytes > 0 {
		s.Ratio = math.Round(10*float64(a.Raw)/float64(a.Bytes)) / 10
	}
	return s
}

func largestFirst(a, b api.Share) int {
	return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Stream, b.Stream))
}

// Report sums up a store.
func Report(ctx context.Context, db *store.Store, options Options) (api.Usage, error) {
	c, err := sumUp(ctx, db, options.Stream, options.Now)
	if err != nil {
		return api.Usage{}, err
	}
	status, err := db.Status(ctx, store.StatusOptions{Quick: true})
	if err != nil {
		return api.Usage{}, err
	}
	traffic, billed := trafficOf(status.Traffic, options.Now)
	u := api.Usage{Tiers: []api.Share{share("hot", c.hot), share("cold", c.cold)}, Traffic: traffic, Billed: billed,
		Streams: []api.Share{}, Fields: []api.Share{}, Days: []api.Share{}, Cost: c.forecast(options, billed), Estimates: estimates}
	var total store.Amount
	for name, amount := range c.streams {
		total, u.Streams = total.Plus(amount), append(u.Streams, share(name, amount))
	}
	u.Total = share("total", total)
	slices.SortFunc(u.Streams, largestFirst)
	for key, amount := range c.fields {
		s := share(key.name, amount)
		s.Stream = key.stream
		u.Fields = append(u.Fields, s)
	}
	slices.SortFunc(u.Fields, largestFirst)
	u.Fields = u.Fields[:min(len(u.Fields), options.Top)]
	for _, number := range slices.Sorted(maps.Keys(c.days)) {
		u.Days = append(u.Days, share(time.Unix(0, number*int64(day)).UTC().Format(time.DateOnly), c.days[number]))
	}
	devices, gaps, err := c.noisiest(ctx, db, options.UsageRequest)
	u.Devices, u.Omissions = devices, api.Omitting(gaps)
	return u, err
}

var estimates = []string{
	"Bytes as sent, and so every ratio, are estimated from a sample of each block.",
	"Bytes by device, field and day are estimated shares of the blocks, without indexes. Unsealed records count there as if sealed.",
	"The cost is a forecast: the month so far, and its rest at the last week's rate.",
}

// noisiest lists the devices with the most records.
func (c *totals) noisiest(ctx context.Context, db *store.Store, request api.UsageRequest) (top []api.Share, incomplete []store.Gap, err error) {
	shared := c.blocks
	for _, own := range c.devices {
		shared = shared.Plus(store.Amount{Records: -own.Records, Bytes: -own.Bytes, Raw: -own.Raw})
	}
	top = []api.Share{}
	incomplete, err = db.Devices(ctx, request.Stream, func(d store.Device) error {
		at, _ := slices.BinarySearchFunc(top, d.Records, func(s api.Share, records int64) int { return cmp.Or(cmp.Compare(records, s.Records), -1) })
		if at == request.Top {
			return nil
		}
		amount := shared.Of(d.Records)
		if own, ok := c.devices[d.ID]; ok {
			amount = own.Of(d.Records)
		}
		top = slices.Insert(top[:min(len(top), request.Top-1)], at, share(d.ID, amount))
		return nil
	})
	return top, incomplete, err
}
