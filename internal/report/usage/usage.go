// Package usage says what the stored records take and cost, and forecasts both.
// It reads only the catalog, the heads and the device directories, so it makes no network call.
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
	"edgelog/internal/storage"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/reader"
	"edgelog/internal/storage/segment"
	"edgelog/store"
)

const day = 24 * time.Hour

// A Source is the folder that is reported on.
type Source struct {
	Folder *storage.Folder
	Reader *reader.Reader
}

// Options say what to report.
type Options struct {
	api.UsageRequest
	Now    time.Time
	Prices config.Cost
}

// A census sums up the store's holdings.
type census struct {
	hot, cold  segment.Amount
	usesBucket bool
	streams    map[string]segment.Amount // as their files or objects take
	blocks     segment.Amount            // without indexes and the files' slack
	days       map[int64]segment.Amount
	fields     map[field]segment.Amount
	devices    map[string]segment.Amount // in blocks of their own
	trend      trend
}

type field struct{ stream, name string }

// maxNames bounds the fields and the devices of a census, since keys may be ids that never repeat.
const maxNames = 10_000

func addTo[K comparable](amounts map[K]segment.Amount, key K, added segment.Amount) {
	if known, ok := amounts[key]; ok || len(amounts) < maxNames {
		amounts[key] = known.Plus(added)
	}
}

func isHead(seg *manifest.Segment) bool { return seg.ID == 0 }

func takeCensus(ctx context.Context, db Source, stream string, now time.Time) (*census, error) {
	c := &census{streams: map[string]segment.Amount{}, days: map[int64]segment.Amount{}, fields: map[field]segment.Amount{},
		devices: map[string]segment.Amount{}, trend: newTrend(now)}
	sealed := map[string]segment.Amount{}
	err := db.Reader.Holdings(ctx, stream, func(seg *manifest.Segment) {
		parts, scale := seg.Makeup.Breakdown(), 1.0
		// Sealing will shrink a head several times over. Until then today would look like a surge.
		switch known := sealed[seg.Stream]; {
		case !isHead(seg):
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

func (c *census) addFiles(seg *manifest.Segment, raw int64) {
	stored := segment.Amount{Records: seg.Records, Raw: raw}
	if seg.Object != nil && seg.Object.Size > 0 {
		stored.Bytes = seg.Object.Size
		c.cold, c.usesBucket = c.cold.Plus(stored), c.usesBucket || isBucket(seg.Object.Tier)
	}
	if seg.FileBytes > 0 {
		stored.Bytes = seg.FileBytes
		c.hot = c.hot.Plus(stored)
	}
	c.streams[seg.Stream] = c.streams[seg.Stream].Plus(stored)
}

func (c *census) addBlocks(stream string, parts segment.Breakdown, scale float64) {
	scaled := func(a segment.Amount) segment.Amount {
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

func share(name string, a segment.Amount) api.Share {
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
func Report(ctx context.Context, db Source, options Options) (api.Usage, error) {
	c, err := takeCensus(ctx, db, options.Stream, options.Now)
	if err != nil {
		return api.Usage{}, err
	}
	traffic, billed := trafficOf(db.Folder.Manifest.Traffic(), options.Now)
	u := api.Usage{Tiers: []api.Share{share("hot", c.hot), share("cold", c.cold)}, Traffic: traffic,
		Streams: []api.Share{}, Fields: []api.Share{}, Days: []api.Share{}, Cost: c.forecast(options, billed), Estimates: estimates}
	var total segment.Amount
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
func (c *census) noisiest(ctx context.Context, db Source, request api.UsageRequest) (top []api.Share, incomplete []store.Gap, err error) {
	shared := c.blocks
	for _, own := range c.devices {
		shared = shared.Plus(segment.Amount{Records: -own.Records, Bytes: -own.Bytes, Raw: -own.Raw})
	}
	top = []api.Share{}
	incomplete, err = db.Reader.Devices(ctx, request.Stream, func(d reader.Device) error {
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
