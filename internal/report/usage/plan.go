package usage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/config"
	"edgelog/internal/text/units"
	"edgelog/store"
)

const (
	year       = 365 * day
	daysAMonth = 365.0 / 12
	// fileBytes is what a segment's file takes beyond its contents however small it is.
	fileBytes = 44 << 10
	// A small sample says little of the slack in large files, so it is pooled with this many bytes of the usual.
	usualBytes, usualSlack = 1 << 20, 0.06
	// A log takes about this many times what its records will once sealed, up to the size of two full heads.
	logFactor, maxLogBytes = 4, 20 << 20
	// On average, records outstay their retention by this part of it.
	retentionLag = 40
	// fewRecords is too small a sample to show how well a long run compresses.
	fewRecords = 100_000
	// rateDays is how far back from the newest record a rate is measured.
	rateDays = 28
)

// Measure takes the sealed records of a stream, or of all, as a sample. If there are none yet, it seals the head.
func Measure(ctx context.Context, db *store.Store, stream string, now time.Time) (api.Sample, error) {
	sample, err := measureSealed(ctx, db, stream, now)
	if !errors.Is(err, errNoRecords) {
		return sample, err
	}
	if _, err := db.Compact(ctx, store.CompactOptions{OnlySeal: true}); err != nil {
		return api.Sample{}, err
	}
	return measureSealed(ctx, db, stream, now)
}

var errNoRecords = fmt.Errorf("%w: there are no records to measure: give a sample file", store.ErrInvalid)

func measureSealed(ctx context.Context, db *store.Store, stream string, now time.Time) (api.Sample, error) {
	var sealed store.Amount
	var local, slack int64
	rate := rateMeter{now: now.UnixNano(), days: map[int64]dayOfRecords{}}
	err := db.Segments(ctx, stream, func(seg *store.Segment) {
		parts := seg.Breakdown
		rate.add(seg, parts)
		if !seg.IsSealed {
			return
		}
		sealed = sealed.Plus(store.Amount{Records: seg.Records, Bytes: seg.Bytes, Raw: parts.Total.Raw})
		if seg.FileBytes > 0 {
			local, slack = local+seg.Bytes, slack+max(0, seg.FileBytes-seg.Bytes-fileBytes)
		}
	})
	if err != nil {
		return api.Sample{}, err
	}
	if sealed.Records == 0 {
		return api.Sample{}, errNoRecords
	}
	records := float64(sealed.Records)
	sample := api.Sample{Records: sealed.Records, RawBytes: float64(sealed.Raw) / records, ColdBytes: float64(sealed.Bytes) / records, Rate: rate.perSecond()}
	sample.HotBytes = sample.ColdBytes * (1 + (float64(slack)+usualSlack*usualBytes)/float64(local+usualBytes))
	return sample, nil
}

// A rateMeter finds how fast records came in the last weeks that have any.
type rateMeter struct {
	now, newest int64
	days        map[int64]dayOfRecords
}

type dayOfRecords struct{ records, oldest int64 }

func (m *rateMeter) add(seg *store.Segment, parts store.Breakdown) {
	if seg.Oldest <= m.now {
		m.newest = max(m.newest, min(seg.Newest, m.now))
	}
	for number, amount := range parts.Days {
		oldest := max(number*int64(day), seg.Oldest)
		if known, ok := m.days[number]; ok {
			oldest = min(oldest, known.oldest)
		}
		m.days[number] = dayOfRecords{m.days[number].records + amount.Records, oldest}
	}
}

// perSecond gives 0 if the records span under a minute.
func (m *rateMeter) perSecond() float64 {
	newest, oldest, records := m.newest, m.newest, int64(0)
	for ago := range int64(rateDays) {
		if known, ok := m.days[newest/int64(day)-ago]; ok {
			oldest, records = min(oldest, known.oldest), records+known.records
		}
	}
	if span := time.Duration(newest - oldest); span >= time.Minute {
		return float64(records) / span.Seconds()
	}
	return 0
}

// Plan forecasts one stream of records like the sample, once it has run for its whole retention, or
// for a year if it has none. The request's Rate is the sample's if it is zero.
func Plan(sample api.Sample, request api.PlanRequest, prices config.Cost) (api.Plan, error) {
	rate := cmp.Or(request.Rate.Records, request.Rate.Bytes/sample.RawBytes, sample.Rate)
	if rate == 0 {
		return api.Plan{}, fmt.Errorf("%w: the records span too little time to show a rate: give one, such as --rate 100/s", store.ErrInvalid)
	}
	kept := cmp.Or(request.Retention, year)
	p := api.Plan{Sample: sample, Rate: rate, HotWindow: units.FormatDuration(min(request.HotWindow, kept)), Retention: units.FormatDuration(kept)}
	daily, days := rate*day.Seconds()*sample.ColdBytes, func(span time.Duration) float64 { return float64(span) / float64(day) }
	if daily*days(kept) > 1<<60 {
		return api.Plan{}, fmt.Errorf("%w: that rate would fill more than an exbibyte: check its unit", store.ErrInvalid)
	}
	// A segment leaves a tier only when all of it is due, so each holds up to a segment's days more than it must.
	segmentDays := 1 / uploads(daily, 1)
	hot := func(window time.Duration) float64 {
		held := days(window) + min(segmentDays, days(window))
		return held*daily*sample.HotBytes/sample.ColdBytes + math.Ceil(held/segmentDays)*fileBytes
	}
	work := min(logFactor*daily, maxLogBytes) + daily*segmentDays // the log, and a merge's output beside its inputs
	tiered := month{flash: hot(min(request.HotWindow, kept)) + work}
	if uploadAge := min(request.HotWindow, cmp.Or(request.UploadAfter, request.HotWindow)); kept > uploadAge {
		tiered.stored, tiered.uploaded = daily*days(kept-uploadAge+request.Retention/retentionLag), daily*daysAMonth
		tiered.writes = uploads(tiered.uploaded, daysAMonth)
		tiered.reads = readsPerUpload * tiered.writes
	}
	allHot := month{flash: hot(kept) + work}
	p.FlashBytes, p.WorkBytes, p.BucketBytes, p.UplinkBytes = int64(tiered.flash), int64(work), int64(tiered.stored), int64(tiered.uploaded)
	p.Cost, p.AllHotBytes, p.AllHotCost = tiered.bill(prices), int64(allHot.flash), allHot.bill(prices).Total
	p.Saving, p.Notes = p.AllHotCost-p.Cost.Total, planNotes(sample, request, prices)
	return p, nil
}

func planNotes(sample api.Sample, request api.PlanRequest, prices config.Cost) []string {
	notes := []string{"Queries of cold data are not counted: they add downloads, and a cache on the flash."}
	if request.Retention == 0 {
		notes = append(notes, "With no retention the bucket grows for ever: this is its size after a year.")
	}
	if sample.Records < fewRecords {
		notes = append(notes, fmt.Sprintf("A sample of %s compresses worse than a long run, so the sizes may be too high.", units.Count(sample.Records, "record")))
	}
	if prices.Uplink == 0 {
		notes = append(notes, "The uplink counts as free: if it is metered, set cost.uplink_gib.")
	}
	return notes
}
