package alert

import (
	"iter"
	"time"
)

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

	// A whole fleet falls silent at once when its broker fails. So an alert that nobody was told of one by one,
	// and that has no history of flapping, is only these two and takes no more memory.
	untold notice // grouped or unrecorded; otherwise there is no such alert
	since  int64
}

func (w watch) untoldAlert() (_ alert, exists bool) {
	return alert{since: w.since, last: w.since, phase: firing, notice: w.untold, firings: 1}, w.untold != announced
}

// put stores an alert, in its device's watch if that can hold it.
func (r *rule) put(k key, a alert) {
	if w, isWatched := r.watches[k]; isWatched {
		w.untold, w.since = announced, 0
		_, hasEntry := r.alerts[k]
		if !hasEntry && a.phase == firing && a.firings == 1 && (a.notice == grouped || a.notice == unrecorded) {
			w.untold, w.since = a.notice, a.since
		}
		if r.watches[k] = w; w.untold != announced {
			return
		}
	}
	r.alerts[k] = a
}

// allAlerts yields every alert of the rule: those in its map, and those that put stored in a watch.
func (r *rule) allAlerts() iter.Seq2[key, alert] {
	return func(yield func(key, alert) bool) {
		for k, a := range r.alerts {
			if !yield(k, a) {
				return
			}
		}
		for k, w := range r.watches {
			if a, exists := w.untoldAlert(); exists && !yield(k, a) {
				return
			}
		}
	}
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

// addGap updates the usual interval with the gap between two records. A longer gap raises it at once. A shorter one lowers
// it in proportion to the time that it covers, so a device that sends a burst of many records each hour stays known as hourly.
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
	if a, exists := w.untoldAlert(); exists {
		st.resolve(r, s.key, &a, st.wall, "")
	}
	w.heard, w.untold, w.since = st.running, announced, 0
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
		// No memory is reserved, since only as many as the rule's limit allows need any.
		if a := r.alerts[k]; a.phase != firing && w.untold == announced {
			a.cause = cause{}
			st.hold(r, k, a, st.wall-int64(st.running-w.heard))
		}
	}
}
