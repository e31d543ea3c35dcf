package alert

import (
	"time"

	"edgelog/internal/alert/event"
	"edgelog/store/record"
)

const (
	// An alert is flapping once it has fired flapFirings times with no calm of flapCalm between them.
	flapFirings = 5
	flapCalm    = 10 * time.Minute
)

// A phase is where an alert is in its life.
//
//	calm -> pending -> firing -> calm
//	                   firing <-> settling, while it is flapping
type phase uint8

const (
	calm     phase = iota // its state does not hold; it is remembered for a while, to tell flapping and late records
	pending               // its state holds, but has not held for long enough
	firing                // its state has held for long enough
	settling              // its state does not hold, but it has flapped, so it counts as firing until it has been calm
)

// A notice says how the notifiers were told that an alert fires, and so how they must be told that it is over.
type notice uint8

const (
	announced  notice = iota // by an event of its own
	grouped                  // as one of a storm
	muted                    // nobody, but an event is in the history
	unrecorded               // nobody, and too many were muted for the history to have each
)

// An alert is the state of one rule for one device or row. It is small, since there may be one for each device.
type alert struct {
	since int64         // when its state began, or while it is calm, ended
	last  int64         // the time of the newest record that spoke of it
	due   time.Duration // when its phase runs out, unless that is firing
	cause cause

	phase   phase
	notice  notice
	firings uint8 // since it was last calm for long
}

// A cause is the place of a record of this folder, or zero.
type cause struct {
	time       int64
	head, rank uint32
}

func causeAt(p record.Place) cause { return cause{p.Time, p.Head, p.Rank} }

func (a *alert) isFiring() bool   { return a.phase == firing || a.phase == settling }
func (a *alert) isFlapping() bool { return a.firings >= flapFirings }

// calmSpan is how long an alert must stay quiet before its earlier firings stop counting as flapping.
// It is longer for a slow rule, whose firings would otherwise always be too far apart to count.
func (r *rule) calmSpan() time.Duration {
	if r.kind.isPolled() {
		return max(flapCalm, 2*(r.hold+r.every))
	}
	return max(flapCalm, 2*(r.hold+r.silence))
}

// observeState takes a record for which a when rule's condition is true.
func (st *state) observeState(r *rule, s *sighting) {
	a, isKnown := r.alerts[s.key]
	if !isKnown {
		if !st.reserveAlert(r) {
			return
		}
		st.use(r, s)
		// Nothing is kept of a device that is well, so only the store can tell whether a newer record said so.
		if s.at < max(s.newestBefore, st.started) && st.findNewerFalse != nil && st.devices[s.key].skew == 0 {
			a.last = st.findNewerFalse(r, s, s.newestBefore)
		}
		st.becomeCalm(r, &a, a.last)
		r.alerts[s.key] = a
	}
	if s.at < a.last {
		return // it is late, and a newer record has had its say
	}
	if a.phase == calm && time.Duration(s.at-a.since) > r.calmSpan() {
		a.firings = 0
	}
	a.cause = causeAt(s.place)
	st.hold(r, s.key, a, s.at)
}

// observeFailure takes a record for which a when rule's condition is false.
func (st *state) observeFailure(r *rule, s *sighting) {
	a, isKnown := r.alerts[s.key]
	if !isKnown || s.at < a.last {
		return
	}
	// A state lasts until a record says otherwise. Had these records come on time, it would have fired.
	if a.phase == pending && time.Duration(s.at-a.since) > r.hold {
		st.fire(r, s.key, &a)
	}
	if a.phase == firing {
		a.cause = causeAt(s.place)
	}
	st.release(r, s.key, a, s.at)
}

// hold notes that an alert's condition was true at some time. The alert fires once it has been so for the rule's "for".
func (st *state) hold(r *rule, k key, a alert, at int64) {
	switch a.phase {
	case calm:
		a.phase, a.since, a.due = pending, at, st.running+r.hold
	case settling:
		a.phase = firing
	}
	a.last = at
	if left := r.hold - time.Duration(at-a.since); a.phase == pending && left <= 0 {
		st.fire(r, k, &a)
	} else if a.phase == pending {
		a.due = min(a.due, st.running+left)
		r.schedule(a.due)
	}
	r.put(k, a)
}

// release notes that an alert's condition was false at some time. That resolves the alert, unless it is flapping.
func (st *state) release(r *rule, k key, a alert, at int64) {
	switch {
	case a.phase == firing && a.isFlapping():
		a.phase, a.due = settling, st.running+r.calmSpan()
		r.schedule(a.due)
	case a.phase == firing:
		st.resolve(r, k, &a, at, "")
		st.becomeCalm(r, &a, at)
	case a.phase == pending:
		st.becomeCalm(r, &a, at)
	}
	a.last = at
	r.alerts[k] = a
}

func (st *state) becomeCalm(r *rule, a *alert, at int64) {
	a.phase, a.since, a.due = calm, at, st.running+r.calmSpan()
	r.schedule(a.due)
}

func (st *state) tickAlerts(r *rule) {
	for k, a := range r.alerts {
		switch {
		case a.phase == firing:
		case a.due > st.running:
			r.schedule(a.due)
		case a.phase == pending:
			st.fire(r, k, &a)
			r.alerts[k] = a
		case a.phase == settling:
			st.resolve(r, k, &a, st.wall, "it has stopped flapping")
			st.remove(r, k)
		default:
			st.remove(r, k)
		}
	}
}

func (st *state) remove(r *rule, k key) {
	r.mostAlerts = r.alertSlots()
	delete(r.alerts, k)
	delete(r.rows, k)
	if r.kind == When {
		d := st.devices[k]
		d.states--
		st.devices[k] = d
	}
}

func (st *state) fire(r *rule, k key, a *alert) {
	a.phase, a.firings = firing, min(a.firings+1, flapFirings)
	r.counts.Fired++
	st.announce(r, k, a)
}

// announce tells of an alert that fires, as far as mutes and the rule's limit allow.
func (st *state) announce(r *rule, k key, a *alert) {
	a.notice = st.chooseNotice(r, st.deviceOf(r, k))
	if a.notice == announced || a.notice == muted {
		st.emit(st.describe(r, k, a, event.Firing))
	}
}

// report tells of a record that a one-off rule picked.
func (st *state) report(r *rule, s *sighting) {
	r.counts.Fired++
	device := string(s.device)
	if notice := st.chooseNotice(r, device); notice == announced || notice == muted {
		st.emit(st.newEvent(r, row{Device: device}, &alert{since: s.at, cause: causeAt(s.place), notice: notice}, event.Firing))
	}
}

func (st *state) chooseNotice(r *rule, device string) notice {
	isMuted := st.isMuted(r.name, device)
	switch {
	case isMuted && r.Muted.take(r.limit, st.running):
		return muted
	case isMuted:
		return unrecorded
	case r.Announced.take(r.limit, st.running):
		return announced
	}
	st.joinStorm(r, device)
	return grouped
}

// resolve tells those who were told of an alert that it is over. No mute or limit holds that back,
// or a receiver would show the alert for ever.
func (st *state) resolve(r *rule, k key, a *alert, at int64, why string) {
	switch a.notice {
	case grouped:
		st.leaveStorm(r)
	case announced, muted:
		ended := *a
		if why != "" {
			ended.cause = cause{}
		}
		e := st.describe(r, k, &ended, event.Resolved)
		e.EndsAt = timeOf(max(at, a.since))
		if why != "" {
			e.Summary = r.title(e.Device) + ": " + why
		}
		st.emit(e)
	}
}
