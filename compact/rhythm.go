package compact

import "time"

const (
	// Writes are quiet after quietTime with no seal and fewer than quietRecords new records.
	quietTime    = 10 * time.Second
	quietRecords = 300

	// Two seals within burstTime are a burst, during which merges wait so that writers have the cores.
	burstTime = 2 * time.Second
)

// A rhythm follows how records arrive, on the monotonic clock.
type rhythm struct {
	active   time.Time    // when writes were last seen to be busy
	head     uint32       // the newest sealed head then
	unsealed int64        // and the records after it
	seals    [2]time.Time // when the last two were seen, the older first
	rested   time.Time    // when the merge rate allows the next
}

// untilQuiet takes a look at the store, and says how much longer it must stay so to be quiet.
func (r *rhythm) untilQuiet(now time.Time, head uint32, unsealed int64) time.Duration {
	if head != r.head {
		r.seals = [2]time.Time{r.seals[1], now}
	}
	if r.active.IsZero() || head != r.head || unsealed >= r.unsealed+quietRecords {
		r.active, r.head, r.unsealed = now, head, unsealed
	}
	return quietTime - now.Sub(r.active)
}

// untilBurstEnds is positive during a burst. A backlog that would fill a merge ends the wait, so
// that the files stay few however long the load lasts.
func (r *rhythm) untilBurstEnds(now time.Time, segments run) time.Duration {
	waiting := segments.where(func(seg entry) bool { return mergeable(seg) && len(seg.Replaces) == 0 })
	if len(waiting) >= maxInputs {
		return 0
	}
	return r.seals[0].Add(burstTime).Sub(now)
}
