package store

import (
	"slices"
	"sync"
	"time"

	"edgelog/internal/storage/clock"
)

// A history is what the store has counted over its life. It is saved with every change of the
// catalog, and causes no write of its own until Close.
type history struct {
	Clock   clock.Reading `json:"clock"`
	Traffic []Traffic     `json:"traffic,omitempty"`
	Expired Removal       `json:"expired,omitzero"`
	Dropped Removal       `json:"dropped,omitzero"`

	Retentions retentionRules `json:"retentions,omitempty"` // as they were last set
}

// Traffic is one calendar month's use of one cold tier, failed requests included.
type Traffic struct {
	Month      string `json:"month"` // like 2027-01, in UTC
	Tier       string `json:"tier"`
	Uploaded   int64  `json:"uploaded_bytes"`
	Downloaded int64  `json:"downloaded_bytes"`
	Puts       int64  `json:"puts"`
	Gets       int64  `json:"gets"` // and HEADs
	Lists      int64  `json:"lists"`
	Deletes    int64  `json:"deletes"`
}

// Add adds the counts of more.
func (t *Traffic) Add(more Traffic) {
	t.Uploaded, t.Downloaded = t.Uploaded+more.Uploaded, t.Downloaded+more.Downloaded
	t.Puts, t.Gets, t.Lists, t.Deletes = t.Puts+more.Puts, t.Gets+more.Gets, t.Lists+more.Lists, t.Deletes+more.Deletes
}

// A Removal sums up the records that the store has deleted for one reason.
type Removal struct {
	Records int64     `json:"records"`
	Bytes   int64     `json:"bytes"`
	Oldest  time.Time `json:"oldest,omitzero"` // of the records' times
	Newest  time.Time `json:"newest,omitzero"`
}

func (r *Removal) add(seg *stored) {
	if oldest := time.Unix(0, seg.Oldest).UTC(); r.Records == 0 || oldest.Before(r.Oldest) {
		r.Oldest = oldest
	}
	if newest := time.Unix(0, seg.Newest).UTC(); newest.After(r.Newest) {
		r.Newest = newest
	}
	r.Records, r.Bytes = r.Records+seg.Records, r.Bytes+seg.Bytes
}

const (
	// maxTraffic bounds the months and tiers that are remembered.
	maxTraffic = 60
	// unsavedTime is the most running time that a clean close leaves unsaved.
	unsavedTime = time.Minute
)

// A historian guards the history. Its lock is taken last.
type historian struct {
	mutex sync.Mutex
	history
	unsavedTraffic bool
}

func (h *historian) get() history {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	copied := h.history
	copied.Traffic = slices.Clone(h.Traffic)
	return copied
}

func (h *historian) edit(change func(*history)) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	change(&h.history)
}

// toSave returns the history as it is now.
func (h *historian) toSave(now clock.Reading) history {
	h.mutex.Lock()
	if h.unsavedTraffic = false; now.Running >= h.Clock.Running { // which it may not be during Open
		h.Clock = now
	}
	h.mutex.Unlock()
	return h.get()
}

// isDue reports that there is more to lose than a short command that only read has.
func (h *historian) isDue(c *clock.Clock) bool {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.unsavedTraffic || c.Now()-max(h.Clock.Running, c.Start().Running) > unsavedTime
}

// CountTraffic adds to this month's use of a tier.
func (s *Store) CountTraffic(more Traffic) {
	month, h := s.options.Now().UTC().Format("2006-01"), &s.catalog.historian
	h.mutex.Lock()
	defer h.mutex.Unlock()
	at := slices.IndexFunc(h.Traffic, func(t Traffic) bool { return t.Month == month && t.Tier == more.Tier })
	if at < 0 {
		h.Traffic = append(h.Traffic[max(0, len(h.Traffic)+1-maxTraffic):], Traffic{Month: month, Tier: more.Tier})
		at = len(h.Traffic) - 1
	}
	h.Traffic[at].Add(more)
	h.unsavedTraffic = h.unsavedTraffic || more.Uploaded+more.Downloaded+more.Deletes > 0
}

// Traffic lists the use of the cold tiers by month and tier, in the order in which it began.
func (s *Store) Traffic() []Traffic { return s.catalog.historian.get().Traffic }

// saveHistory keeps what a close would otherwise lose.
func (s *Store) saveHistory() {
	c := s.catalog
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.historian.isDue(&s.clock) {
		_ = c.save(s.currentSegments(), c.catalogState, nil) // only counts are at stake
	}
}

// Removed counts the records that retention, and DropOldest, have ever deleted.
func (s *Store) Removed() (expired, dropped Removal) {
	h := s.catalog.historian.get()
	return h.Expired, h.Dropped
}
