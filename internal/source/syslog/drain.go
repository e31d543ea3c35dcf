package syslog

import (
	"context"
	"sync"
	"time"
)

const (
	// Syslog has no acknowledgements, so what waits in a socket when it closes is lost. A source that
	// stops therefore reads on until its senders pause for drainQuiet, or for drainTime at most.
	drainQuiet = 100 * time.Millisecond
	drainTime  = 2 * time.Second
)

type deadliner interface{ SetReadDeadline(time.Time) error }

// A drain sets a socket's deadlines, and shortens them once the source is stopping.
type drain struct {
	socket deadliner
	close  func() bool

	mu       sync.Mutex
	deadline time.Time
	until    time.Time // zero until the source stops
	woken    bool      // the read under way was cut short, and may have missed data
}

func newDrain(ctx context.Context, socket deadliner) *drain {
	d := &drain{socket: socket}
	d.close = context.AfterFunc(ctx, func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.until, d.woken = time.Now().Add(drainTime), true
		_ = socket.SetReadDeadline(time.Now())
	})
	return d
}

// before sets the deadline of the next read.
func (d *drain) before(deadline time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.woken = false; !d.until.IsZero() {
		if deadline = time.Now().Add(drainQuiet); deadline.After(d.until) {
			deadline = d.until
		}
	}
	if deadline != d.deadline {
		d.deadline = deadline
		_ = d.socket.SetReadDeadline(deadline)
	}
}

func (d *drain) wasWoken() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.woken
}

func (d *drain) isDraining() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return !d.until.IsZero()
}
