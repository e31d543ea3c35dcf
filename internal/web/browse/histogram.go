package browse

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/storage/columnar"
	"edgelog/internal/storage/scan"
	"edgelog/internal/text/units"
	"edgelog/store"
	"edgelog/store/record"
)

const (
	// maxBars bounds the bars that may be asked for.
	maxBars = 500
	// maxCulprits bounds the devices whose errors are told apart, to about 2 MiB.
	maxCulprits = 20_000
	topCulprits = 6
	// slack is how many milliseconds past an open end still count in the last bar: records go on
	// arriving after the end was found, and from clocks that run a little fast.
	slack = 60_000
)

// A Histogram counts a query's matches by time and level. Its times are in milliseconds since 1970.
type Histogram struct {
	Since  int64              `json:"since"`
	Until  int64              `json:"until"`
	Edges  []int64            `json:"edges"`  // where each bar starts, and the last one ends
	Step   int64              `json:"step"`   // on the zone's clock, so a day's bar may be 23 or 25 hours long
	Levels map[string][]int64 `json:"levels"` // a count for each bar; "none" is no level
	Total  int64              `json:"total"`
	Later  int64              `json:"later,omitempty"` // matches stamped ahead of the clock, which are in no bar

	Culprits []Culprit `json:"culprits"`                  // the devices with the most errors
	Unranked int64     `json:"unranked_errors,omitempty"` // of devices past maxCulprits
	api.Omissions
}

// A Culprit is a device and its records of level error or worse.
type Culprit struct {
	Gateway string `json:"gateway,omitempty"`
	Device  string `json:"device"`
	Errors  int64  `json:"errors"`
}

// Count makes a histogram of about as many bars as the query's Limit, or fewer. They follow the
// clock of now's zone.
func Count(ctx context.Context, db *store.Store, q store.Query, now time.Time) (*Histogram, error) {
	since, until, err := bounds(ctx, db, q, now)
	if err != nil {
		return nil, err
	}
	h := &Histogram{Since: since.UnixMilli(), Levels: map[string][]int64{}, Culprits: []Culprit{}}
	h.Until = max(until.Add(time.Millisecond-1).UnixMilli(), h.Since+1)
	h.Step = stepFor(h.Until-h.Since, min(cmp.Or(q.Limit, maxBars), maxBars))
	h.Edges = edges(h.Since, h.Until, h.Step, now.Location())

	c := &counter{Histogram: h, errors: map[string]map[string]*int64{}}
	q.Form = scan.Meta
	result, err := db.Scan(ctx, q, c.newVisitor)
	h.Omissions = api.Omitting(result.Incomplete)
	c.finish()
	return h, err
}

// bounds closes a query's open ends: at the records' own, or for a range like "the last hour" at the present.
func bounds(ctx context.Context, db *store.Store, q store.Query, now time.Time) (since, until time.Time, err error) {
	since, until = q.Since, q.Until
	if until.IsZero() && !since.IsZero() && since.Before(now) {
		until = now
	}
	if until.IsZero() {
		if until, err = endOf(ctx, db, q, false); err != nil {
			return since, until, err
		}
		until = cmp.Or(until, since, now).Add(1)
	}
	if since.IsZero() {
		if since, err = endOf(ctx, db, q, true); since.IsZero() || !since.Before(until) {
			since = until.Add(-time.Hour)
		}
	}
	return since, until, err
}

// endOf gives the time of the oldest record (if forward) or the newest, going only by stream, devices and range, or zero if
// there is none. It downloads nothing: the gaps that skipping the cold tier leaves say how far that reaches.
func endOf(ctx context.Context, db *store.Store, q store.Query, forward bool) (end time.Time, err error) {
	first := store.Query{Stream: q.Stream, Devices: q.Devices, Since: q.Since, Until: q.Until, Forward: forward, Form: scan.Meta, Limit: 1, ColdLimit: scan.SkipCold}
	result, err := db.Query(ctx, first, func(r *store.Record) error {
		end = r.Time()
		return nil
	})
	for _, gap := range result.Incomplete {
		switch {
		case gap.Cause != scan.ColdSkipped || q.ColdLimit == scan.SkipCold:
		case forward && (end.IsZero() || gap.Oldest.Before(end)):
			end = gap.Oldest
		case !forward && gap.Newest.After(end):
			end = gap.Newest
		}
	}
	return end, err
}

// stepFor gives the shortest round step at which a span takes no more bars than given.
func stepFor(span int64, bars int) int64 {
	const second, minute, hour, day = 1000, 60_000, 3_600_000, 86_400_000
	least := (span + int64(bars) - 1) / int64(bars)
	for _, step := range []int64{1, 2, 5, 10, 20, 50, 100, 200, 500, second, 2 * second, 5 * second, 10 * second, 15 * second, 30 * second,
		minute, 2 * minute, 5 * minute, 10 * minute, 15 * minute, 30 * minute, hour, 2 * hour, 3 * hour, 6 * hour, 12 * hour} {
		if step >= least {
			return step
		}
	}
	return (least + day - 1) / day * day
}

// edges cuts a span at the multiples of step on a zone's clock.
func edges(since, until, step int64, zone *time.Location) []int64 {
	_, seconds := time.UnixMilli(since).In(zone).Zone()
	offset := int64(seconds) * 1000
	wall := since + offset - ((since+offset)%step+step)%step
	// Bars of up to an hour stay even, so that an hour which comes twice has bars of its own.
	moment := func(wall int64) int64 { return wall - offset }
	if step > time.Hour.Milliseconds() {
		moment = func(wall int64) int64 { return units.FromWallClock(time.UnixMilli(wall).UTC(), zone).UnixMilli() }
	}
	all := []int64{min(since, moment(wall))}
	for all[len(all)-1] < until {
		if wall += step; moment(wall) > all[len(all)-1] {
			all = append(all, moment(wall))
		}
	}
	return all
}

// A counter fills a Histogram from several goroutines.
type counter struct {
	*Histogram
	bar int // of the latest record, and so most likely of the next

	mutex  sync.Mutex
	counts [record.Fatal + 1][]int64
	errors map[string]map[string]*int64 // by gateway and device
	ranked int                          // the devices in errors
}

func (c *counter) newVisitor() scan.Visitor {
	var levels []record.Level
	return func(block *columnar.Block, _ string, rows []uint32) error {
		times, part := block.Vector(columnar.Time), block.Part(columnar.Level)
		levels = part.Levels(levels[:0])
		var devices *columnar.Part
		if slices.Max(levels) >= record.Error {
			devices = block.Part(columnar.Device)
		}
		gateway := block.Gateway()
		if block.Err() != nil {
			return nil
		}
		c.mutex.Lock()
		defer c.mutex.Unlock()
		for _, row := range rows {
			level := levels[part.Of[row]]
			if c.add(times[row]/1e6, level); level >= record.Error {
				c.blame(gateway, devices.Text(row))
			}
		}
		return nil
	}
}

func (c *counter) add(at int64, level record.Level) {
	if c.Total++; at >= c.Until+slack {
		c.Later++
		return
	}
	if c.counts[level] == nil {
		c.counts[level] = make([]int64, len(c.Edges)-1)
	}
	if at < c.Edges[c.bar] || at >= c.Edges[c.bar+1] {
		c.bar, _ = slices.BinarySearch(c.Edges[1:len(c.Edges)-1], at+1)
	}
	c.counts[level][c.bar]++
}

func (c *counter) blame(gateway string, device []byte) {
	switch count := c.errors[gateway][string(device)]; {
	case count != nil:
		*count++
	case c.ranked < maxCulprits:
		if c.errors[gateway] == nil {
			c.errors[strings.Clone(gateway)] = map[string]*int64{}
		}
		c.errors[gateway][string(device)] = new(int64(1))
		c.ranked++
	default:
		c.Unranked++
	}
}

func (c *counter) finish() {
	for level, counts := range c.counts {
		if counts != nil {
			c.Levels[cmp.Or(record.Level(level).String(), "none")] = counts
		}
	}
	for gateway, devices := range c.errors {
		for device, count := range devices {
			c.Culprits = append(c.Culprits, Culprit{gateway, device, *count})
		}
	}
	slices.SortFunc(c.Culprits, func(a, b Culprit) int {
		return cmp.Or(cmp.Compare(b.Errors, a.Errors), cmp.Compare(a.Gateway, b.Gateway), cmp.Compare(a.Device, b.Device))
	})
	c.Culprits = c.Culprits[:min(len(c.Culprits), topCulprits)]
}
