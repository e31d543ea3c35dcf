package alert

import (
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"edgelog/internal/alert/event"
)

// never is the deadline of what has none.
const never = time.Duration(math.MaxInt64)

// A state is all that the rules remember, and the steps that change it. It does no I/O and reads no clock,
// so the live rules and a test on stored records run the same code.
//
// It keeps two kinds of time. Times of day, in nanoseconds, are compared with records' own, and all move
// when the gateway's clock jumps. Deadlines are in running time, which passes only while the rules run.
type state struct {
	gateway string
	wall    int64
	running time.Duration
	started int64 // the time of day at which this process took over

	rules   []*rule // in order of name
	devices map[key]device
	mutes   []Mute
	outbox  []event.Event // that are not stored yet
	emitted int64         // the time of the last event

	// findNewerFalse keeps a late record from raising an alert about a condition that is already over. It returns the time
	// of a record of the same device that arrived before s, has a later time, and makes the rule's condition false; or 0.
	findNewerFalse func(r *rule, s *sighting, newest int64) int64

	bytes, maxBytes int64
	sweepAt         int  // the count of devices at which the unused ones are forgotten
	isFull          bool // something went unwatched for lack of memory
	nextReclaim     time.Duration
}

// A key is the hash of a device's id, or of the labels of a row.
type key uint64

// A rule is a definition and what it remembers.
type rule struct {
	definition
	fields []string // those that its condition tests

	alerts   map[key]alert
	rows     map[key]row         // of a polled rule: what each of its alerts is about
	watches  map[key]watch       // of a silent rule
	patterns map[uint64]struct{} // of a new_pattern rule
	progress

	mostAlerts int // that the map has held
	reach      reach
	due        time.Duration // nothing of it runs out before this
	nextPoll   time.Duration
	counts     Counts
	problem    string
	notes      []string // on the last answer of its query
}

// progress is the small part of what a rule remembers.
type progress struct {
	HasLearned bool          `json:"learned,omitempty"` // from the records that were stored before it
	QuietUntil time.Duration `json:"quiet_until,omitempty"`
	Storm      storm         `json:"storm,omitzero"`
	Announced  allowance     `json:"announced,omitempty"`
	Muted      allowance     `json:"muted,omitempty"`
}

// Counts are of one rule, since the program started.
type Counts struct {
	Fired   int64 `json:"fired"`
	Grouped int64 `json:"grouped"` // of those, in a storm
	TooOld  int64 `json:"too_old"` // records that met its condition, and were taken for history
}

func newState(maxBytes int64) *state { return &state{devices: map[key]device{}, maxBytes: maxBytes} }

func newRule(d definition) *rule {
	return &rule{definition: d, alerts: map[key]alert{}, rows: map[key]row{}, watches: map[key]watch{}, patterns: map[uint64]struct{}{}}
}

// setRules keeps what the unchanged rules remember, and ends the alerts of the others.
func (st *state) setRules(definitions []definition) {
	old := map[string]*rule{}
	for _, r := range st.rules {
		old[r.name] = r
	}
	st.rules = nil
	for _, d := range definitions {
		r := newRule(d)
		if known := old[d.name]; known != nil && known.raisesSameAlerts(&d) {
			r = known
			r.redefine(d)
			delete(old, d.name)
		}
		st.rules = append(st.rules, r)
	}
	slices.SortFunc(st.rules, func(a, b *rule) int { return strings.Compare(a.name, b.name) })
	for _, name := range slices.Sorted(maps.Keys(old)) {
		st.forget(old[name], func(string) bool { return true }, "the rule was changed or removed")
		st.endStorm(old[name])
	}
	st.isFull = false
}

func (r *rule) redefine(d definition) {
	for k, a := range r.alerts {
		if a.phase == pending {
			a.due += d.hold - r.hold
			r.alerts[k] = a
		}
	}
	r.definition, r.due, r.nextPoll = d, 0, 0
}

// forget ends a rule's alerts and watches for some devices.
func (st *state) forget(r *rule, picks func(device string) bool, why string) {
	for k, a := range r.allAlerts() {
		if !picks(st.deviceOf(r, k)) {
			continue
		}
		if a.isFiring() {
			st.resolve(r, k, &a, st.wall, why)
		}
		st.remove(r, k)
	}
	r.shrink()
	for k := range r.watches {
		if d := st.devices[k]; picks(d.name) {
			d.watches--
			st.devices[k] = d
			delete(r.watches, k)
		}
	}
}

func (st *state) deviceOf(r *rule, k key) string {
	if r.kind.isPolled() {
		return r.rows[k].Device
	}
	return st.devices[k].name
}

// observe shows a record to the rules.
func (st *state) observe(s *sighting) {
	k := keyOf(s.device)
	d, isKnown := st.devices[k]
	if !isKnown {
		st.makeRoomForDevice()
	}
	s.key, s.newestBefore = k, d.newest
	s.at, s.age = d.correctTime(s.place.Time, s.received, st.wall)
	if s.piece.judged.Has(s.index) {
		d.newest = max(d.newest, s.at)
	}
	st.devices[k] = d

	for _, v := range s.piece.passed {
		if v.rows.Has(s.index) {
			st.observeMatch(v.rule, s)
		}
	}
	if d.states == 0 {
		return // so a record that fails every condition costs nothing more
	}
	for _, v := range s.piece.failed {
		if len(v.rule.alerts) > 0 && v.rows.Has(s.index) {
			st.observeFailure(v.rule, s)
		}
	}
}

func (st *state) observeMatch(r *rule, s *sighting) {
	isHistory := s.age > r.maxAge
	switch {
	case r.kind == Silent:
		st.hear(r, s, isHistory)
	case r.kind == NewPattern:
		if r.learnPattern(s.piece.patterns[s.index], st) && !isHistory && st.running >= r.QuietUntil {
			st.report(r, s)
		}
	case isHistory:
		r.counts.TooOld++
	case r.kind == Match:
		st.report(r, s)
	default:
		st.observeState(r, s)
	}
}

// schedule makes sure that the rule is looked at by a deadline.
func (r *rule) schedule(due time.Duration) { r.due = min(r.due, due) }

// tick acts on the deadlines that have passed. Call it only when every record so far has been observed.
func (st *state) tick() {
	st.endMutes()
	for _, r := range st.rules {
		if r.due > st.running {
			continue
		}
		r.due = never
		st.tickAlerts(r)
		st.tickWatches(r)
		st.tickStorm(r)
		r.shrink()
		if r.QuietUntil > st.running {
			r.schedule(r.QuietUntil) // so that the time until then is saved as it passes
		}
		// Going through a large fleet takes a while, so it is not done for each deadline.
		const pausePerEntry = 2 * time.Microsecond
		r.due = max(r.due, st.running+time.Duration(1+len(r.alerts)+len(r.watches))*pausePerEntry)
	}
}

// nextDeadline is the running time at which tick may next have work, apart from the end of a mute.
func (st *state) nextDeadline() time.Duration {
	due := never
	for _, r := range st.rules {
		due = min(due, r.due)
	}
	return due
}
