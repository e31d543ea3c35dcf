package mqtt

import "time"

const (
	// A broker sends only so many messages before it wants acknowledgements. 3.1.1 cannot say how many,
	// so it starts from Mosquitto's 20. Under 5 we sync well before our own limit.
	usualWindow = 20
	roomyWindow = receiveMaximum / 4
	// stallSilence is a pause in the messages that may mean that the broker waits for us.
	stallSilence = time.Second
)

// A window decides when unacknowledged messages must not wait for the usual sync. It learns the
// broker's limit: if acknowledging n messages after a silence brings more at once, the limit is n.
type window struct {
	usual, size int
	unacked     int
	unhurried   int // those of unacked that no sync has been asked for
	heard       time.Time
	suspect     int // a size to take if a message comes before the answer to our acknowledgements
}

func newWindow(d dialect) window {
	if d == mqtt5 {
		return window{usual: roomyWindow, size: roomyWindow}
	}
	return window{usual: usualWindow, size: usualWindow}
}

// received counts a message, and reports whether to sync now.
func (w *window) received(now time.Time) (hurry bool) {
	w.unacked, w.unhurried, w.heard = w.unacked+1, w.unhurried+1, now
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

func (w *window) acked(n int, now time.Time) {
	w.unacked -= n
	if w.unhurried = min(w.unhurried, w.unacked); w.unacked == 0 && now.Sub(w.heard) >= stallSilence {
		w.suspect = n
	}
}

// answered says that the broker has dealt with our acknowledgements.
func (w *window) answered() { w.suspect = 0 }
