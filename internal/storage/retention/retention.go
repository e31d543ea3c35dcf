// Package retention works out when records expire. All its times are running time: see package clock.
//
// Running time is cut into periods, and the segments of a stream whose last records arrived in one
// period are a cohort. A cohort expires whole, one retention after its period ends. So its segments
// can be merged without keeping any record longer.
package retention

import (
	"cmp"
	"maps"
	"math"
	"time"

	"edgelog/internal/storage/segment"
)

// Never is the wait for what will not happen.
const Never = time.Duration(math.MaxInt64)

const (
	// A record stays up to two periods longer than asked: one in its head, and one in its cohort.
	periodsInRetention = 32
	shortestPeriod     = time.Second
	// foreverPeriod is for streams with no retention, which may be given one later.
	foreverPeriod = segment.MaxGap

	// grace is how long a new or shorter retention waits before it takes effect, so that a slip in
	// the settings can be noticed and taken back. No setting of the wall clock shortens it.
	grace = 24 * time.Hour
)

// A Rule is one stream's retention, and the one that holds until that takes effect. Zero is for
// ever. The catalog saves the rules together with the running clock, so the two are lost only together,
// and then every retention counts as new.
type Rule struct {
	Wanted   time.Duration `json:"wanted"`
	Previous time.Duration `json:"previous,omitempty"`
	From     time.Duration `json:"from,omitempty"` // when Wanted takes effect
}

// IsPending reports that the wanted retention is still in its day of grace.
func (r Rule) IsPending(now time.Duration) bool { return now < r.From }

// inForce is the retention that deletes now.
func (r Rule) inForce(now time.Duration) time.Duration {
	if r.IsPending(now) {
		return r.Previous
	}
	return r.Wanted
}

// period is the span of arrival whose segments are merged, and so expire together.
func (r Rule) period(now time.Duration) time.Duration {
	retention := r.Wanted
	if r.IsPending(now) {
		// By the previous retention, merges would mix the records that are about to expire with new ones.
		// By a very short wanted one, a day's small segments would pile up unmerged.
		retention = min(cmp.Or(r.Previous, Never), max(r.Wanted, grace))
	}
	if retention == 0 {
		return foreverPeriod
	}
	return max(retention/periodsInRetention, shortestPeriod)
}

// Cohort is the end of the period of an arrival.
func (r Rule) Cohort(arrived, now time.Duration) time.Duration {
	period := r.period(now)
	return arrived.Truncate(period) + period
}

// UntilExpiry is not positive for a segment that has expired. Arrived is when its last record did.
func (r Rule) UntilExpiry(arrived, now time.Duration) time.Duration {
	retention, age := r.inForce(now), now-r.Cohort(arrived, now)
	if retention == 0 || age < 0 && retention > Never+age {
		return Never
	}
	return retention - age
}

// UntilSeal says how much longer a head may take records, if those that arrived first are to expire on time.
func (r Rule) UntilSeal(firstArrival, now time.Duration) time.Duration {
	if r.Wanted == 0 {
		return Never
	}
	return r.period(now) - (now - firstArrival)
}

// changedTo gives the rule for a stream whose setting is now wanted.
func (r Rule) changedTo(wanted, now time.Duration, hasRecords bool) Rule {
	inForce := r.inForce(now)
	switch {
	case wanted == r.Wanted:
		return r
	case hasRecords && cmp.Or(wanted, Never) < cmp.Or(inForce, Never):
		return Rule{Wanted: wanted, Previous: inForce, From: now + grace}
	}
	return Rule{Wanted: wanted}
}

// Rules are by stream. One that is kept for ever has none. They are replaced, never changed.
type Rules map[string]Rule

// ChangedTo gives the rules for new settings.
func (rules Rules) ChangedTo(wanted map[string]time.Duration, now time.Duration, hasRecords func(stream string) bool) Rules {
	changed := Rules{}
	for stream, retention := range wanted {
		if retention > 0 {
			changed[stream] = rules[stream].changedTo(retention, now, hasRecords(stream))
		}
	}
	return changed
}

// Sparing gives rules under which a segment that has just become the folder's to expire lasts for the day of grace.
func (rules Rules) Sparing(seg *segment.Info, now time.Duration) Rules {
	rule, graceEnd := rules[seg.Stream], now+grace
	spared := Rule{Wanted: rule.Wanted, From: graceEnd}
	if rule == spared || rule.UntilExpiry(seg.Arrived, graceEnd) > 0 && rule.UntilExpiry(seg.Arrived, now) >= grace {
		return rules
	}
	changed := maps.Clone(rules)
	changed[seg.Stream] = spared
	return changed
}

// Cohort is the same for the segments of a stream that expire together.
func (rules Rules) Cohort(seg *segment.Info, now time.Duration) time.Duration {
	return rules[seg.Stream].Cohort(seg.Arrived, now)
}

// UntilNextChange says when the next of the pending retentions takes effect.
func (rules Rules) UntilNextChange(now time.Duration) time.Duration {
	wait := Never
	for _, rule := range rules {
		if rule.IsPending(now) {
			wait = min(wait, rule.From-now)
		}
	}
	return wait
}
