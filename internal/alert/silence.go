package alert

import "time"

// With silent = "auto", a device is silent after autoIntervals of its usual interval.
const (
	autoIntervals  = 3
	minAutoSilence = 10 * time.Second
	// minGaps is how many gaps between its records show a device's usual interval.
	minGaps = 4
	// Records that are closer than minGap came together.
	minGap = 200 * time.Millisecond
	// maxGrowth bounds what one outage adds to the usual interval.
	maxGrowth = 4
	// forgetting is about how many usual intervals it takes for shorter gaps to replace it.
	forgetting = 8
)

// A watch is what a silent rule knows of one device.
type watch struct {
	heard time.Duration // in running time
	usual float32       // about the longest of its recent gaps, in seconds
	gaps  uint8
}

// silenceOf gives how long a device may say nothing.
func (r *rule) silenceOf(w watch) time.Duration {
	switch {
	case r.silence > 0:
		return r.silence
	case w.gaps < minGaps:
		return maxDuration
	}
	return max(minAutoSilence, time.Duration(autoIntervals*float64(w.usual)*float64(time.Second)).Round(time.Second))
}

// addGap goes by the longest gaps, and lets those fade with time and not with the count of records.
// So a device that sends a burst each hour is known as hourly.
func (w *watch) addGap(gap time.Duration) {
	if gap < minGap {
		return
	}
	switch seconds := float32(gap.Seconds()); {
	case seconds <= w.usual:
		w.usual -= (w.usual - seconds) * seconds / w.usual / forgetting
	case w.gaps < minGaps:
		w.usual = seconds
	default:
		w.usual = min(seconds, maxGrowth*max(w.usual, float32(minAutoSilence.Seconds())/autoIntervals))
	}
	w.gaps = min(w.gaps+1, minGaps)
}

// hear takes a record as a sign of life, however old it is. But history alone starts no watch, or an
// import would be followed by an alert for each device that it names.
func (st *state) hear(r *rule, s *sighting, isHistory bool) {
	w, isWatched := r.watches[s.key]
	switch {
	case isWatched:
		w.addGap(st.running - w.heard)
	case isHistory && s.age > r.silence, !st.reserve(watchBytes):
		return
	default:
		st.use(r, s)
	}
	w.heard = st.running
	r.watches[s.key] = w
	r.schedule(w.heard + r.silenceOf(w))
	if a := r.alerts[s.key]; a.phase == firing {
		a.cause = causeAt(s.place)
		st.release(r, s.key, a, st.wall)
	}
}

func (st *state) tickWatches(r *rule) {
	for k, w := range r.watches {
		if due := w.heard + r.silenceOf(w); due > st.running {
			r.schedule(due)
			continue
		}
		a, isKnown := r.alerts[k]
		if a.phase != firing && (isKnown || st.reserveAlert(r)) {
			a.cause = cause{}
			st.hold(r, k, a, st.wall-int64(st.running-w.heard))
		}
	}
}
