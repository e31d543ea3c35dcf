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
)

// A window decides when unacknowledged messages must not wait for the usual sync. It learns the
// broker's limit: if acknowledging n messages after a silence brings more at once, the limit is n.
//
// The Receive Maximum that a broker announces is only a hint at that limit. EMQX keeps to it, whatever
// the client allows. Mosquitto announces 20 and sends thousands, and a sync for each 20 would wear the flash.
type window struct {
	usual, size int
	announced   int // 0 if the broker has not
	unacked     int
	unhurried   int // those of unacked that no sync has been asked for
	most        int // the highest that unacked has been
	probes      int // since most last grew
	isProbing   bool
	heard       time.Time
	suspect     int // a size to take if a message comes before the answer to our acknowledgements
}

func newWindow(d dialect, announced int) window {
	if d == mqtt5 {
		return window{usual: roomyWindow, size: roomyWindow, announced: announced}
	}
	return window{usual: usualWindow, size: usualWindow}
}

// received counts a message, and reports whether to sync now.
func (w *window) received(now time.Time) (hurry bool) {
	w.unacked, w.unhurried, w.heard, w.isProbing = w.unacked+1, w.unhurried+1, now, false
	if w.unacked > w.most {
		w.most, w.probes = w.unacked, 0
	}
	if w.suspect > 0 {
		w.size, w.suspect = min(w.suspect, w.size), 0
	} else if w.unacked > w.size {
		w.size = w.usual // and no more: Mosquitto 2.0 oversteps its limit at times, and then keeps to it
	}
	if hurry = w.unhurried >= w.size; hurry {
		w.unhurried = 0
	}
	return hurry
}

// mayBeFull reports that the broker has never had more messages in flight than now. Each such count
// is worth a few probes, and the announced one as many as it takes.
func (w *window) mayBeFull() bool {
	return w.unhurried > 0 && w.unacked == w.most && (w.probes < maxProbes || w.unacked == w.announced)
}

// probe is called after probeSilence, and reports whether to sync now.
func (w *window) probe() (hurry bool) {
	if !w.mayBeFull() {
		return false
	}
	w.probes, w.unhurried, w.isProbing = w.probes+1, 0, true
	return true
}

func (w *window) acked(n int, now time.Time) {
	w.unacked -= n
	w.unhurried = min(w.unhurried, w.unacked)
	switch {
	case w.unacked > 0:
	case w.isProbing:
		w.suspect = w.most
	case now.Sub(w.heard) >= stallSilence:
		w.suspect = n
	}
}

// answered says that the broker has dealt with our acknowledgements.
func (w *window) answered() { w.suspect = 0 }
