package compact

import (
	"cmp"
	"math"
	"time"
)

// A Rate is bytes a second, or one of the constants. Zero is not set.
type Rate int64

const (
	// Unlimited lifts a limit for a shift.
	Unlimited Rate = math.MaxInt64
	// Paused makes background work wait for the end of a shift. Work that was asked for, or that makes
	// room for a writer, goes on at the rate outside shifts.
	Paused Rate = -1
)

// Rates bound the background's work.
type Rates struct {
	Upload Rate
	Merge  Rate // on average: a merge runs at full speed, and the next one waits
}

// A Shift gives other rates to a part of each day, in the zone of the folder's clock.
type Shift struct {
	From, Until time.Duration // since midnight; if Until is the earlier, it is on the next day
	Rates
}

func (s Shift) covers(timeOfDay time.Duration) bool {
	return (timeOfDay-s.From+day)%day < (s.Until-s.From+day)%day
}

// rates returns those in force, and when to ask again.
func (o *Options) rates() (rates Rates, change time.Duration) {
	if len(o.Schedule) == 0 {
		return o.Rates, untilWoken
	}
	hour, minute, second := o.clock().Clock()
	now := time.Duration((hour*60+minute)*60+second) * time.Second
	change, found := clockCheck, false
	for _, shift := range o.Schedule {
		if !found && shift.covers(now) {
			rates, found = shift.Rates, true
		}
		for _, edge := range []time.Duration{shift.From, shift.Until} {
			change = min(change, cmp.Or((edge-now+day)%day, day))
		}
	}
	return Rates{cmp.Or(rates.Upload, o.Rates.Upload), cmp.Or(rates.Merge, o.Rates.Merge)}, change
}

// uploadRate is the limit on an upload that is under way, or 0.
func (s *shared) uploadRate() int64 {
	opts := s.options.Load()
	rates, _ := opts.rates()
	if rates.Upload == Paused {
		rates.Upload = opts.Rates.Upload
	}
	return rates.Upload.limit()
}

func (r Rate) limit() int64 {
	if r == Unlimited || r == Paused {
		return 0
	}
	return int64(r)
}
