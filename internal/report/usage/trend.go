package usage

import (
	"maps"
	"math"
	"slices"
	"time"

	"edgelog/internal/api"
	"edgelog/store"
)

// The two periods of a trend, in days. Today is the last of the recent ones.
const recentDays, earlierDays = 7, 28

// minRise is the share by which a stream must grow to be named, since days differ by chance.
const minRise = 0.05

// A trend compares what was stored lately with what was stored before.
type trend struct {
	now, oldest int64 // oldest is of any record
	recent      int64 // the first day of each period
	earlier     int64
	streams     map[string]periods
	fields      map[field]periods
}

// periods are bytes.
type periods struct{ earlier, recent float64 }

func (p periods) plus(q periods, share float64) periods {
	return periods{p.earlier + q.earlier*share, p.recent + q.recent*share}
}

func newTrend(now time.Time) trend {
	recent := now.UnixNano()/int64(day) - recentDays + 1
	return trend{now: now.UnixNano(), oldest: now.UnixNano(), recent: recent, earlier: recent - earlierDays,
		streams: map[string]periods{}, fields: map[field]periods{}}
}

func (t *trend) add(seg *store.Segment, parts store.Breakdown, scale float64) {
	var own periods
	for number, amount := range parts.Days {
		switch {
		case number >= t.recent+recentDays:
		case number >= t.recent:
			own.recent += scale * float64(amount.Bytes)
		case number >= t.earlier:
			own.earlier += scale * float64(amount.Bytes)
		}
	}
	if own == (periods{}) {
		return
	}
	t.oldest, t.streams[seg.Stream] = min(t.oldest, seg.Oldest), t.streams[seg.Stream].plus(own, 1)
	for name, amount := range parts.Fields {
		key := field{seg.Stream, name}
		t.fields[key] = t.fields[key].plus(own, float64(amount.Bytes)/float64(max(parts.Total.Bytes, 1)))
	}
}

// daysOf gives how long each period has had records for.
func (t *trend) daysOf() (earlier, recent float64) {
	span := func(firstDay, end int64) float64 {
		return max(0, float64(end-max(t.oldest, firstDay*int64(day)))/float64(day))
	}
	return span(t.earlier, t.recent*int64(day)), span(t.recent, t.now)
}

// daily is the bytes a day of late. A store's first hours count as a whole day, lest a burst be taken for a rate.
func (t *trend) daily() (bytes float64) {
	_, days := t.daysOf()
	for _, stream := range t.streams {
		bytes += stream.recent / max(days, 1)
	}
	return bytes
}

// growth is nil if nothing grew, or if there is not a day to compare with.
func (t *trend) growth() *api.Growth {
	earlier, recent := t.daysOf()
	if earlier < 1 {
		return nil
	}
	steepest := func(named map[string]periods) (best api.Rise) {
		for _, name := range slices.Sorted(maps.Keys(named)) {
			rise := api.Rise{Name: name, Before: int64(math.Round(named[name].earlier / earlier)), Now: int64(math.Round(named[name].recent / recent))}
			if float64(rise.Now) > (1+minRise)*float64(rise.Before) && rise.Now-rise.Before > best.Now-best.Before {
				best = rise
			}
		}
		return best
	}
	stream, fields := steepest(t.streams), map[string]periods{}
	if stream.Name == "" {
		return nil
	}
	for key, bytes := range t.fields {
		if key.stream == stream.Name {
			fields[key.name] = bytes
		}
	}
	return &api.Growth{Stream: stream, Field: steepest(fields)}
}
