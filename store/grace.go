package store

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"edgelog/internal/text/units"
)

// retentionGrace is how long a new or shorter retention waits before it takes effect, so that a slip in
// the settings can be noticed and taken back. It is running time, which no setting of the clock shortens.
const retentionGrace = 24 * time.Hour

// A retentionRule is one stream's retention, and the one that holds until that takes effect. Zero is for
// ever. The catalog saves the rules together with the running clock, so the two are lost only together,
// and then every retention counts as new.
type retentionRule struct {
	Wanted   time.Duration `json:"wanted"`
	Previous time.Duration `json:"previous,omitempty"`
	From     time.Duration `json:"from,omitempty"` // the running time at which Wanted takes effect
}

// retentionRules are by stream. They are replaced, never changed.
type retentionRules map[string]retentionRule

func (r retentionRule) isPending(now time.Duration) bool { return now < r.From }

// inForce is the retention that deletes now.
func (r retentionRule) inForce(now time.Duration) time.Duration {
	if r.isPending(now) {
		return r.Previous
	}
	return r.Wanted
}

// period is the span of arrival whose segments are merged, and so expire together.
func (r retentionRule) period(now time.Duration) time.Duration {
	retention := r.Wanted
	if r.isPending(now) {
		// By the previous retention, merges would mix the records that are about to expire with new ones.
		// By a very short wanted one, a day's small segments would pile up unmerged.
		retention = min(cmp.Or(r.Previous, never), max(r.Wanted, retentionGrace))
	}
	if retention == 0 {
		return foreverPeriod
	}
	return max(retention/periodsInRetention, shortestPeriod)
}

// changedTo gives the rule for a stream whose setting is now wanted.
func (r retentionRule) changedTo(wanted, now time.Duration, hasRecords bool) retentionRule {
	inForce := r.inForce(now)
	switch {
	case wanted == r.Wanted:
		return r
	case hasRecords && cmp.Or(wanted, never) < cmp.Or(inForce, never):
		return retentionRule{Wanted: wanted, Previous: inForce, From: now + retentionGrace}
	}
	return retentionRule{Wanted: wanted}
}

// changedTo gives the rules for new settings. A stream that is kept for ever has none.
func (rules retentionRules) changedTo(wanted map[string]time.Duration, now time.Duration, hasRecords func(stream string) bool) retentionRules {
	changed := retentionRules{}
	for stream, retention := range wanted {
		if retention > 0 {
			changed[stream] = rules[stream].changedTo(retention, now, hasRecords(stream))
		}
	}
	return changed
}

// untilNextChange says when the next of the pending retentions takes effect.
func (rules retentionRules) untilNextChange(now time.Duration) time.Duration {
	wait := never
	for _, rule := range rules {
		if rule.isPending(now) {
			wait = min(wait, rule.From-now)
		}
	}
	return wait
}

// A PendingRetention is a new or shorter retention that has not taken effect yet.
type PendingRetention struct {
	Stream    string  `json:"stream"`
	Retention string  `json:"retention"`          // like 30d
	Seconds   int64   `json:"seconds_until_then"` // of running time
	Deletes   Removal `json:"deletes"`            // those of the stored records that will have expired by then
}

// PendingRetentions lists, by stream, the retentions that are in their day of grace.
func (s *Store) PendingRetentions() (pending []PendingRetention) {
	rules, now := s.retentionRules(), s.clock.Now()
	for _, stream := range slices.Sorted(maps.Keys(rules)) {
		if rule := rules[stream]; rule.isPending(now) {
			pending = append(pending, PendingRetention{Stream: stream, Retention: units.FormatDuration(rule.Wanted),
				Seconds: int64((rule.From - now).Round(time.Second).Seconds()), Deletes: s.expiredAt(stream, rule, now)})
		}
	}
	return pending
}

// expiredAt sums up the records of a stream that a pending rule will delete as it takes effect.
func (s *Store) expiredAt(stream string, rule retentionRule, now time.Duration) (expired Removal) {
	s.view.Lock()
	defer s.view.Unlock()
	for _, seg := range s.segments {
		if seg.Stream == stream && rule.untilExpiry(seg, rule.From) <= 0 {
			expired.add(seg)
		}
	}
	for _, h := range s.heads {
		if unsealed := h.stream(stream); unsealed != nil && rule.Wanted <= rule.From-now {
			seg := new(stored)
			seg.Records, seg.Oldest, seg.Newest = unsealed.records, unsealed.oldest, unsealed.newest
			expired.add(seg)
		}
	}
	return expired
}
