package alert

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"edgelog/internal/alert/event"
)

const (
	// limitSpan is the time that a rule's limit is for.
	limitSpan = time.Hour

	// The pause before each report of a storm is twice the last, so a burst is counted soon and a long storm stays quiet.
	firstStormPause   = 2 * time.Second
	longestStormPause = 15 * time.Minute
	// stormCheckEvery is how often a storm is looked at to see whether its alerts can be announced one by one.
	stormCheckEvery = time.Minute
	stormExamples   = 10

	groupLabel = "grouped"
)

// An allowance is a token bucket, kept as the running time at which it will be full again.
type allowance time.Duration

// left counts the tokens of a bucket that holds limit, and fills in limitSpan.
func (a allowance) left(limit int, now time.Duration) int {
	return int((limitSpan - max(0, time.Duration(a)-now)) / (limitSpan / time.Duration(limit)))
}

func (a *allowance) take(limit int, now time.Duration) bool {
	if a.left(limit, now) < 1 {
		return false
	}
	*a = allowance(max(time.Duration(*a), now) + limitSpan/time.Duration(limit))
	return true
}

// A storm stands for the alerts of one rule that are past its limit. It is reported as one alert.
type storm struct {
	Since    int64         `json:"since"`
	Members  int           `json:"members"`  // that fire now; a one-off rule has none
	Joined   int           `json:"joined"`   // since the last report
	Examples []string      `json:"examples"` // of their devices
	Pause    time.Duration `json:"pause"`
	Due      time.Duration `json:"due"` // of the next report
	IsFiring bool          `json:"firing"`
}

func (st *state) joinStorm(r *rule, device string) {
	s := &r.Storm
	if s.Since == 0 {
		*s = storm{Since: st.wall, Pause: firstStormPause, Due: st.running + firstStormPause}
	}
	r.counts.Grouped++
	s.Joined++
	if !r.kind.isOneOff() {
		s.Members++
	}
	if device != "" && len(s.Examples) < stormExamples && !slices.Contains(s.Examples, device) {
		s.Examples = append(s.Examples, device)
	}
	r.schedule(s.Due)
}

func (st *state) leaveStorm(r *rule) {
	if r.Storm.Members--; r.Storm.Members == 0 {
		r.schedule(st.running)
	}
}

func (st *state) tickStorm(r *rule) {
	s := &r.Storm
	if s.Since == 0 {
		return
	}
	if s.Joined > 0 && s.Due <= st.running {
		st.emit(st.describeStorm(r, event.Firing))
		s.Joined, s.Examples, s.IsFiring = 0, nil, !r.kind.isOneOff()
		s.Pause = min(2*s.Pause, longestStormPause)
		s.Due = st.running + s.Pause
	}
	if s.Joined == 0 && s.Members > 0 && s.Members <= r.Announced.left(r.limit, st.running) {
		s.Members = 0 // those that outlast a storm must not stay hidden in it
		st.announceAgain(r, func(a *alert, _ string) bool { return a.notice == grouped })
	}
	if s.Joined == 0 && s.Members == 0 {
		st.endStorm(r)
	}
	// Its pause is kept while the rule is near its limit, or a storm that comes in gusts would be reported for each.
	switch {
	case s.Joined > 0:
		r.schedule(s.Due)
	case s.Members == 0 && r.Announced.left(r.limit, st.running) > r.limit/2:
		*s = storm{}
	default:
		r.schedule(st.running + stormCheckEvery)
	}
}

func (st *state) endStorm(r *rule) {
	if r.Storm.IsFiring {
		st.emit(st.describeStorm(r, event.Resolved))
		r.Storm.IsFiring = false
	}
}

// announceAgain announces some of the alerts that fire, and that nobody was told of one by one.
func (st *state) announceAgain(r *rule, picks func(a *alert, device string) bool) {
	for k, a := range r.allAlerts() {
		if a.isFiring() && picks(&a, st.deviceOf(r, k)) {
			st.announce(r, k, &a)
			r.put(k, a)
		}
	}
}

func (st *state) describeStorm(r *rule, status event.Status) event.Event {
	s := &r.Storm
	e := st.newEvent(r, row{Labels: map[string]string{groupLabel: "true"}}, &alert{since: s.Since}, status)
	if status == event.Resolved {
		e.Summary, e.EndsAt = r.title("")+": the storm is over, and any of its alerts that still fire are sent one by one", timeOf(max(st.wall, s.Since))
		return e
	}
	e.Grouped = max(s.Members, s.Joined)
	e.Values = map[string]string{"count": strconv.Itoa(e.Grouped)}
	e.Summary = fmt.Sprintf("%s: %d more in a storm, grouped because the rule is past its limit of %d alerts an hour",
		cmp.Or(r.spec.Summary, r.name), e.Grouped, r.limit)
	if len(s.Examples) > 0 {
		e.Summary += "; among their devices are " + strings.Join(s.Examples, ", ")
	}
	return e
}
