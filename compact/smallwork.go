package compact

import (
	"time"

	"golang.org/x/time/rate"
)

// Old records in small amounts are sealed or uploaded at once smallWorkBurst times, and after that once in
// each smallWorkEvery. So a user's small imports leave promptly, while a device whose clock is always
// wrong cannot cause a file or an object every few seconds.
const (
	smallWorkEvery = time.Hour
	smallWorkBurst = 10
)

func newSmallWorkLimiter() *rate.Limiter {
	return rate.NewLimiter(rate.Every(smallWorkEvery), smallWorkBurst)
}

// takeToken takes one and returns 0, or else says how long it is until there is one.
func takeToken(limiter *rate.Limiter, now time.Time) (wait time.Duration) {
	reservation := limiter.ReserveN(now, 1)
	if wait = reservation.DelayFrom(now); wait > 0 {
		reservation.CancelAt(now)
	}
	return wait
}
