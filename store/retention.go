package store

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"edgelog/internal/storage/segment"
)

// Running time is cut into periods, and the segments of a stream whose last records arrived in one
// period are a cohort. A cohort expires whole, one retention after its period ends. So its segments
// can be merged without keeping any record longer.
const (
	// A record stays up to two periods longer than asked: one in its head, and one in its cohort.
	periodsInRetention = 32
	shortestPeriod     = time.Second
	// foreverPeriod is for streams with no retention, which may be given one later.
	foreverPeriod = segment.MaxGap

	never = time.Duration(math.MaxInt64)
)

// SetRetention says how long each stream's records are kept after they arrive, in running time.
// Streams that it does not name are kept for ever. Only Expire deletes.
//
// For a stream that has records, a retention that is new or shorter than before takes effect a day later.
// Until then PendingRetentions lists it. SetRetention reports whether any differs from what the folder last had.
func (s *Store) SetRetention(byStream map[string]time.Duration) (changed bool) {
	streams, unlisted := s.Streams(), s.Unlisted()
	hasRecords := func(stream string) bool { return unlisted || slices.Contains(streams, stream) }
	c := s.catalog
	c.mutex.Lock()
	defer c.mutex.Unlock()
	before := c.historian.get().Retentions
	rules := before.changedTo(byStream, s.clock.Now(), hasRecords)
	s.retentions.Store(&rules)
	if maps.Equal(rules, before) {
		return false
	}
	c.historian.edit(func(h *history) { h.Retentions = rules })
	if err := c.save(s.currentSegments(), c.catalogState, nil); err != nil {
		s.options.Log.Warn("cannot save the change of retention until the catalog is next written", "error", err)
	}
	return true
}

// retentionRules has none until SetRetention is called, whatever the catalog remembers.
func (s *Store) retentionRules() retentionRules {
	if rules := s.retentions.Load(); rules != nil {
		return *rules
	}
	return nil
}

// cohort is the end of the period in which a segment's last record arrived.
func (s *Store) cohort(seg *segment.Info) time.Duration {
	return s.retentionRules()[seg.Stream].cohort(seg, s.clock.Now())
}

func (r retentionRule) cohort(seg *segment.Info, now time.Duration) time.Duration {
	period := r.period(now)
	return seg.Arrived.Truncate(period) + period
}

// notAfter holds a segment's arrival to the clock, which is behind it if its readings were lost.
func notAfter(now time.Duration, seg *stored) *stored {
	if seg.Arrived > now {
		seg = new(*seg)
		seg.Arrived = now
	}
	return seg
}

// untilExpiry is not positive for a segment that has expired.
func (r retentionRule) untilExpiry(seg *stored, now time.Duration) time.Duration {
	retention := r.inForce(now)
	if retention == 0 || seg.Object != nil && seg.Object.Borrowed {
		return never
	}
	age := now - r.cohort(&seg.Info, now)
	if age < 0 && retention > never+age {
		return never
	}
	return retention - age
}

// untilStale says how much longer a head may take records, if its first are to expire on time.
// It needs the writing or the view lock.
func (s *Store) untilStale(h *head, now time.Duration) time.Duration {
	wait := never
	for _, stream := range h.streams {
		if rule := s.retentionRules()[stream.name]; rule.Wanted > 0 {
			wait = min(wait, rule.period(now)-(now-h.firstArrival))
		}
	}
	return wait
}

func (s *Store) untilHeadsStale() time.Duration {
	s.view.Lock()
	defer s.view.Unlock()
	wait := never
	for _, h := range s.heads {
		wait = min(wait, s.untilStale(h, s.clock.Now()))
	}
	return wait
}

func (s *Store) expired() (expired []*stored, next time.Duration) {
	rules, now := s.retentionRules(), s.clock.Now()
	next = rules.untilNextChange(now)
	for _, seg := range s.currentSegments() {
		if wait := rules[seg.Stream].untilExpiry(seg, now); wait <= 0 {
			expired = append(expired, seg)
		} else {
			next = min(next, wait)
		}
	}
	return expired, next
}

// Expire discards the records that have outlived their retention, in every tier, and says when it
// will next have work unless more records arrive. With nothing to do, it writes nothing.
func (s *Store) Expire(ctx context.Context) (next time.Duration, err error) {
	if s.untilHeadsStale() <= 0 {
		err = s.Seal(ctx) // on a full disk this fails, and then the rest matters most
	}
	expired, next := s.expired()
	if len(expired) > 0 {
		s.merging.Lock()
		defer s.merging.Unlock()
		expired, next = s.expired()
		err = cmp.Or(s.remove(expired, func(h *history) *Removal { return &h.Expired }), err)
	}
	return min(next, s.untilHeadsStale()), err
}

// DropOldest discards the local segments that arrived first and have no verified object, until about
// that many bytes are free, and counts the loss.
func (s *Store) DropOldest(bytes int64) (dropped Removal, err error) {
	s.merging.Lock()
	defer s.merging.Unlock()
	victims := slices.DeleteFunc(slices.Clone(s.currentSegments()), func(seg *stored) bool { return !seg.isLocal() || seg.isUploaded() })
	slices.SortStableFunc(victims, func(a, b *stored) int { return cmp.Compare(a.Head, b.Head) })
	for i, seg := range victims {
		dropped.add(seg)
		if bytes -= seg.FileBytes; bytes <= 0 {
			victims = victims[:i+1]
			break
		}
	}
	if err := s.remove(victims, func(h *history) *Removal { return &h.Dropped }); err != nil {
		return Removal{}, err
	}
	return dropped, nil
}

// remove discards segments, and counts them in the transaction that does. It needs the merging lock.
func (s *Store) remove(segments []*stored, reason func(*history) *Removal) error {
	if s.life.Err() != nil {
		return ErrClosed
	}
	if len(segments) == 0 {
		return nil
	}
	var ids []segment.ID
	var before Removal
	s.catalog.historian.edit(func(h *history) {
		before = *reason(h)
		for _, seg := range segments {
			reason(h).add(seg)
			ids = append(ids, seg.ID)
		}
	})
	err := s.discard(change{removed: ids})
	if err != nil {
		s.catalog.historian.edit(func(h *history) { *reason(h) = before })
	}
	return err
}
