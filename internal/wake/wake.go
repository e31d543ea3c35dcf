// Package wake tells one goroutine that there is something new to look at.
package wake

// A Signal is received by one listener. It remembers one notification, so none is missed while the
// listener is busy, and several in a row wake it once.
type Signal chan struct{}

// NewSignal makes a signal with no notification pending.
func NewSignal() Signal { return make(Signal, 1) }

// Notify never blocks.
func (s Signal) Notify() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Clear drops a pending notification.
func (s Signal) Clear() {
	select {
	case <-s:
	default:
	}
}
