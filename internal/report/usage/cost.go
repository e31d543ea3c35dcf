package usage

import (
	"strings"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/config"
	"edgelog/internal/storage/segment"
	"edgelog/store"
)

const (
	gibibyte = 1 << 30
	// budgetMargin is how far off its budget a month may be without a flag.
	budgetMargin = 0.15
	// An upload is a PUT, and the reads that probe the tier and verify the object.
	readsPerUpload = 3

	monthLayout = "2006-01"
)

// A month is what is billed for, in bytes and requests.
type month struct{ flash, stored, uploaded, downloaded, writes, reads float64 }

func (m month) bill(prices config.Cost) api.Cost {
	cost := api.Cost{Currency: prices.Currency, Budget: prices.Budget}
	add := func(name string, quantity float64, unit string, price float64) {
		cost.Items = append(cost.Items, api.CostItem{Name: name, Quantity: quantity, Unit: unit, Cost: quantity * price})
		cost.Total += quantity * price
	}
	add("flash", m.flash/gibibyte, "GiB", prices.Flash)
	add("storage", m.stored/gibibyte, "GiB", prices.Storage)
	add("uplink", (m.uploaded+m.downloaded)/gibibyte, "GiB", prices.Uplink)
	add("download", m.downloaded/gibibyte, "GiB", prices.Download)
	add("writes", m.writes, "requests", prices.Writes/1000)
	add("reads", m.reads, "requests", prices.Reads/1000)
	switch {
	case cost.Budget == 0:
	case cost.Total >= (1+budgetMargin)*cost.Budget:
		cost.Flag = "over"
	case cost.Total <= (1-budgetMargin)*cost.Budget:
		cost.Flag = "under"
	}
	return cost
}

// uploads counts the objects that some days' bytes make: one for each week at the least.
func uploads(bytes, days float64) float64 {
	if bytes == 0 {
		return 0
	}
	return max(bytes/segment.MaxBytes, days*float64(day)/float64(segment.MaxSpan))
}

func isBucket(tier string) bool { return !strings.HasPrefix(tier, "file:") }

// trafficOf sums up a month: all of it, and the part that is billed because it did not go to a folder.
func trafficOf(counts []store.Traffic, now time.Time) (all, billed api.Traffic) {
	add := func(sum *api.Traffic, t store.Traffic) {
		sum.UploadedBytes, sum.DownloadedBytes = sum.UploadedBytes+t.Uploaded, sum.DownloadedBytes+t.Downloaded
		sum.WriteRequests, sum.ReadRequests = sum.WriteRequests+t.Puts+t.Lists+t.Deletes, sum.ReadRequests+t.Gets
	}
	for _, t := range counts {
		if t.Month != now.UTC().Format(monthLayout) {
			continue
		}
		if add(&all, t); isBucket(t.Tier) {
			add(&billed, t)
		}
	}
	return all, billed
}

// forecast takes what is stored now for the month's mean. Where uploads happen, they go on at the rate
// that records arrive. Downloads follow no rate: they are somebody's queries.
func (c *totals) forecast(options Options, used api.Traffic) api.Cost {
	now := options.Now.UTC()
	if options.Stream != "" { // the budget and the traffic so far are of all streams together
		options.Prices.Budget, used = 0, api.Traffic{}
	}
	m := month{float64(c.hot.Bytes), float64(c.cold.Bytes), float64(used.UploadedBytes), float64(used.DownloadedBytes),
		float64(used.WriteRequests), float64(used.ReadRequests)}
	if c.usesBucket {
		daysLeft := float64(time.Date(now.Year(), now.Month()+1, 1, 0, 0, 0, 0, time.UTC).Sub(now)) / float64(day)
		more := c.trend.daily() * daysLeft
		objects := uploads(more, daysLeft)
		m.uploaded, m.writes, m.reads = m.uploaded+more, m.writes+objects, m.reads+readsPerUpload*objects
	}
	cost := m.bill(options.Prices)
	cost.Month, cost.Growth = now.Format(monthLayout), c.trend.growth()
	return cost
}
