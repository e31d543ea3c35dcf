package compact

import "time"

const (
	// Writes are quiet after quietTime with no seal and fewer than quietRecords new records.
	quietTime    = 10 * time.Second
	quietRecords = 300

	// A head with records that are due in the cold tier is sealed at earlySealAge. That is for
	// imports: a device whose clock is always wrong gets earlySealBurst, then one each earlySealEvery.
	earlySealAge   = 5 * time.Second
	earlySealEvery = time.Hour
	earlySealBurst = 10
)

// A rhythm follows how records arrive, on the monotonic clock.
type rhythm struct {
	active   time.Time // when writes were last seen to be busy
	head     uint32    // the newest sealed head then
	unsealed int64     // and the records after it

	sealsPaid time.Time // when the early seals so far will have been earned
}

// untilQuiet takes a look at the store, and says how much longer it must stay so to be quiet.
func (r *rhythm) untilQuiet(now time.Time, head uint32, unsealed int64) time.Duration {
	if r.active.IsZero() || head != r.head || unsealed >= r.unsealed+quietRecords {
		r.active, r.head, r.unsealed = now, head, unsealed
	}
	return quietTime - now.Sub(r.active)
}

func (r *rhythm) allowEarlySeal(now time.Time) bool {
	debt := max(r.sealsPaid.Sub(now), 0)
	if debt > (earlySealBurst-1)*earlySealEvery {
		return false
	}
	r.sealsPaid = now.Add(debt + earlySealEvery)
	return true
}
