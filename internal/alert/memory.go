package alert

import (
	"maps"
	"time"
)

// About what an entry takes in each kind of map, with its share of the empty slots.
const (
	deviceBytes  = 80
	watchBytes   = 43
	alertBytes   = 75
	rowBytes     = 800
	patternBytes = 20
)

// reclaimEvery bounds how often a full state is searched for what it can do without.
const reclaimEvery = time.Second

// measure estimates the memory in use.
func (st *state) measure() int64 {
	st.bytes = int64(len(st.devices)) * deviceBytes
	for _, r := range st.rules {
		st.bytes += int64(r.alertSlots())*alertBytes + int64(len(r.rows))*rowBytes + int64(len(r.watches))*watchBytes + int64(len(r.patterns))*patternBytes
	}
	return st.bytes
}

// reserve reports whether there is memory for one more entry. It may remove calm alerts.
func (st *state) reserve(bytes int64) bool {
	if st.bytes+bytes > st.maxBytes && st.running >= st.nextReclaim {
		st.reclaim()
	}
	if st.bytes+bytes > st.maxBytes {
		st.isFull = true
		return false
	}
	st.bytes += bytes
	return true
}

// reclaim forgets the calm alerts, which only help to detect flapping and late records. A storm leaves many of them
// behind, and they must not use up the memory that new alerts need.
func (st *state) reclaim() {
	for _, r := range st.rules {
		for k, a := range r.alerts {
			if a.phase == calm {
				st.remove(r, k)
			}
		}
		r.shrink()
	}
	st.nextReclaim = st.running + reclaimEvery
	st.measure()
}

// noteRoom ends the problem of a full memory once a good part is free, so that it does not come and go with each entry.
func (st *state) noteRoom() { st.isFull = st.isFull && st.bytes > st.maxBytes/10*9 }

// alertSlots counts the alerts that a rule's map has memory for, since a map keeps that of removed ones.
func (r *rule) alertSlots() int { return max(len(r.alerts), r.mostAlerts) }

// reserveAlert reports whether there is memory for one more alert of a when rule.
func (st *state) reserveAlert(r *rule) bool {
	return len(r.alerts) < r.mostAlerts || st.reserve(alertBytes)
}

// shrink gives back the memory of removed alerts. It waits until few are left, since for a moment those are held twice.
func (r *rule) shrink() {
	if len(r.alerts) < r.mostAlerts/8 {
		r.alerts, r.rows, r.mostAlerts = maps.Collect(maps.All(r.alerts)), maps.Collect(maps.All(r.rows)), 0
	}
}
