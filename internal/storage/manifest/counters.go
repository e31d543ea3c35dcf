package manifest

import (
	"slices"
	"sync"
	"time"

	"edgelog/internal/storage/clock"
	"edgelog/internal/storage/retention"
	"edgelog/internal/storage/segment"
)

const (
	// maxTraffic bounds the months and tiers that are remembered.
	maxTraffic = 60
	// unsavedTime is the most running time that a clean close leaves unsaved.
	unsavedTime = time.Minute
)

// savedCounters are what the folder has counted over its life. They are saved with every change of the
// catalog, and cause no write of their own until Close.
type savedCounters struct {
	Clock   clock.Reading `json:"clock"`
	Traffic []Traffic     `json:"traffic,omitempty"`
	Expired Removal       `json:"expired,omitzero"`
	Dropped Removal       `json:"dropped,omitzero"`

	Retentions retention.Rules `json:"retentions,omitempty"` // the version's, kept here since their times are on that clock
	Expiries   Expiries        `json:"expiries,omitempty"`   // the version's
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

// A Removal sums up records that were deleted.
type Removal struct {
	Records int64     `json:"records"`
	Bytes   int64     `json:"bytes"`
	Oldest  time.Time `json:"oldest,omitzero"` // of the records' times
	Newest  time.Time `json:"newest,omitzero"`
}

// Add counts a segment's records.
func (r *Removal) Add(seg *Segment) {
	r.join(Removal{seg.Records, seg.Bytes, time.Unix(0, seg.Oldest).UTC(), time.Unix(0, seg.Newest).UTC()})
}

func (r *Removal) join(more Removal) {
	if more.Records == 0 {
		return
	}
	if r.Records == 0 || more.Oldest.Before(r.Oldest) {
		r.Oldest = more.Oldest
	}
	if more.Newest.After(r.Newest) {
		r.Newest = more.Newest
	}
	r.Records, r.Bytes = r.Records+more.Records, r.Bytes+more.Bytes
}

// counters have a mutex of their own, so that counting a request never waits for the disk.
type counters struct {
	mutex sync.Mutex
	savedCounters
	hasUnsavedTraffic bool
}

func (c *counters) get() savedCounters {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	copied := c.savedCounters
	copied.Traffic = slices.Clone(c.Traffic)
	return copied
}

func (c *counters) addRemovals(expired, dropped Removal) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.Expired.join(expired)
	c.Dropped.join(dropped)
}

func (c *counters) toSave(now clock.Reading) savedCounters {
	c.mutex.Lock()
	c.hasUnsavedTraffic = false
	if now.Running >= c.Clock.Running { // during Open, the clock has yet to resume
		c.Clock = now
	}
	c.mutex.Unlock()
	return c.get()
}

// areWorthSaving is false after a short command that only read, which should write nothing.
func (c *counters) areWorthSaving(running *clock.Clock) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.hasUnsavedTraffic || running.Now()-max(c.Clock.Running, running.Start().Running) > unsavedTime
}

// CountTraffic adds to this month's use of a tier.
func (m *Manifest) CountTraffic(more Traffic) {
	month, c := m.options.Clock.Wall().UTC().Format("2006-01"), &m.counters
	c.mutex.Lock()
	defer c.mutex.Unlock()
	at := slices.IndexFunc(c.Traffic, func(t Traffic) bool { return t.Month == month && t.Tier == more.Tier })
	if at < 0 {
		c.Traffic = append(c.Traffic[max(0, len(c.Traffic)+1-maxTraffic):], Traffic{Month: month, Tier: more.Tier})
		at = len(c.Traffic) - 1
	}
	c.Traffic[at].Add(more)
	c.hasUnsavedTraffic = c.hasUnsavedTraffic || more.Uploaded+more.Downloaded+more.Deletes > 0
}

// Traffic lists the use of the cold tiers by month and tier, in the order in which it began.
func (m *Manifest) Traffic() []Traffic { return m.counters.get().Traffic }

// Removed counts the records that have ever expired, and those that were dropped to make room.
func (m *Manifest) Removed() (expired, dropped Removal) {
	counted := m.counters.get()
	return counted.Expired, counted.Dropped
}

// ResumeClock moves the running clock on to the reading that the catalog has, and to the log's. Call it
// once, before the manifest is shared.
func (m *Manifest) ResumeClock(logged clock.Reading) {
	running := m.options.Clock
	running.Resume(m.counters.get().Clock)
	running.Resume(logged)
	now, clamped := running.Now(), map[segment.ID]*Segment{}
	for seg := range m.Current().Within(func(chunk *Chunk) bool { return chunk.lastArrival > now }) {
		if seg.Arrived > now {
			clamped[seg.ID], m.catalog.unsaved[seg.ID] = seg.clampArrival(now), true
		}
	}
	if len(clamped) > 0 {
		next, err := m.Current().withEntries(clamped, nil)
		if err != nil {
			m.options.Problems.Set("catalog", err)
		}
		m.versions.set(next)
	}
}
