package mqtt

import "time"

const (
	// A broker sends only so many messages before it wants acknowledgements. 3.1.1 cannot say how many,
	// so it starts from Mosquitto's 20. Under 5 we sync well before our own limit.
	usualWindow = 20
	roomyWindow = receiveMaximum / 4
	// stallSilence is a pause in the messages that may mean that the broker waits for us.
	stallSilence = time.Second
	// probeSilence is the shorter pause after which we sync to find out. Meanwhile a waiting
	// broker's queue fills, and EMQX's drops messages once it has 1,000.
	probeSilence = 50 * time.Millisecond
	// maxProbes allows for a broker that is at its limit but has nothing more to send just then.
	maxProbes = 3
	// A learnt limit is tested again after so many syncs. The gap doubles each time that the limit holds.
	firstRetestGap = 4
	maxRetestGap   = 256
)

// A phase is where a window is in finding out whether the broker has stopped to wait for our acknowledgements.
// Any message puts it back to flowing.
type phase uint8

const (
	// flowing: nothing is being tested.
	flowing phase = iota
	// probing: the broker fell silent, so we have asked for a sync. Its acknowledgements lead to watching.
	probing
	// watching: we have acknowledged everything after a silence, and pinged. If a message comes before the answer,
	// the broker seems to have been waiting, and candidateSize becomes the size.
	watching
	// retesting: the window is full, but we hold back the sync. If a message comes all the same, the size was too small.
	retesting
)

// A window decides when unacknowledged messages must not wait for the usual sync. It learns the
// broker's limit: if acknowledging n messages after a silence brings more at once, the limit is n.
// That can also happen by chance, so it tests a learnt limit again from time to time.
//
// The Receive Maximum that a broker announces is only a hint at that limit. EMQX keeps to it, whatever
// the client allows. Mosquitto announces 20 and sends thousands, and a sync for each 20 would wear the flash.
type window struct {
	usualSize     int
	announcedSize int // 0 if the broker has announced none
	size          int // we sync after this many messages

	unacked     int
	unhurried   int // those of unacked that no sync has been asked for
	lastMessage time.Time

	phase         phase
	candidateSize int // while watching
	peakUnacked   int
	probesAtPeak  int
	retests       retestSchedule
}

func newWindow(d dialect, announced int) window {
	if d == mqtt5 {
		return window{usualSize: roomyWindow, size: roomyWindow, announcedSize: announced}
	}
	return window{usualSize: usualWindow, size: usualWindow}
}

// received counts a message, and reports whether to sync now.
func (w *window) received(now time.Time) (hurry bool) {
	w.unacked++
	w.unhurried++
	w.lastMessage = now
	if w.unacked > w.peakUnacked {
		w.peakUnacked, w.probesAtPeak = w.unacked, 0
	}
	if w.phase == watching && w.candidateSize < w.size {
		w.size, w.retests = w.candidateSize, retestSchedule{gap: firstRetestGap}
	} else if w.unacked > w.size {
		w.size = w.usualSize // and no more: Mosquitto 2.0 oversteps its limit at times, and then keeps to it
	}
	w.phase = flowing
	if w.unhurried < w.size {
		return false
	}
	if w.isSizeGuessed() && w.retests.windowFilled(now) {
		w.phase = retesting
		return false
	}
	w.unhurried = 0
	return true
}

// isSizeGuessed reports that only the timing of some messages speaks for the size.
func (w *window) isSizeGuessed() bool { return w.size != w.usualSize && w.size != w.announcedSize }

// probeDelay is the silence after which to call probe, or 0 if there is nothing to find out.
func (w *window) probeDelay() time.Duration {
	switch {
	case w.phase == retesting: // long enough for the next message to come, if nothing holds it back
		return max(2*w.retests.fillTime, time.Millisecond)
	case w.mayBeFull():
		return probeSilence
	}
	return 0
}

// mayBeFull reports that the broker has never had more messages in flight than now. Each such count
// is worth a few probes, and the announced one as many as it takes.
func (w *window) mayBeFull() bool {
	return w.unhurried > 0 && w.unacked == w.peakUnacked && (w.probesAtPeak < maxProbes || w.unacked == w.announcedSize)
}

// probe is called after a silence of probeDelay, and reports whether to sync now.
func (w *window) probe() (hurry bool) {
	switch {
	case w.phase == retesting: // the limit has held
		w.phase = flowing
	case w.mayBeFull():
		w.phase = probing
		w.probesAtPeak++
	default:
		return false
	}
	w.unhurried = 0
	return true
}

// acked says that we have sent n acknowledgements, and a ping after them.
func (w *window) acked(n int, now time.Time) {
	w.unacked -= n
	w.unhurried = min(w.unhurried, w.unacked)
	switch {
	case w.unacked > 0:
	case w.phase == probing:
		w.phase, w.candidateSize = watching, w.peakUnacked
	case now.Sub(w.lastMessage) >= stallSilence:
		w.phase, w.candidateSize = watching, n
	default:
		w.phase = flowing
	}
}

// answered says that the broker has answered a ping, and so has dealt with the acknowledgements before it.
func (w *window) answered() {
	if w.phase == watching {
		w.phase = flowing
	}
}

// A retestSchedule says when to test a learnt limit again. Without that, a limit that is too small would never
// show: we would acknowledge each time before the broker could overstep it.
type retestSchedule struct {
	gap, fills int // full windows from one test to the next, and since the last
	lastFilled time.Time
	fillTime   time.Duration // between the last two full windows
}

// windowFilled counts a full window, and reports whether a test is due.
func (s *retestSchedule) windowFilled(now time.Time) (isDue bool) {
	s.fillTime, s.lastFilled = now.Sub(s.lastFilled), now
	s.fills++
	if s.fills < s.gap {
		return false
	}
	s.fills, s.gap = 0, min(2*s.gap, maxRetestGap)
	return true
}
