package memory

import (
	"context"
	"slices"
	"time"
)

// headPatience bounds a large body's wait for the heads to shrink, since a stalled query may keep one for long.
const headPatience = 3 * time.Second

// A Claim is the memory that one holder has of one class. It is not safe for concurrent use.
type Claim struct {
	accountant *Accountant
	class      Class
	bytes      int64
}

// Bytes is what the claim holds.
func (c *Claim) Bytes() int64 { return c.bytes }

// TryGrow adds bytes to the claim if there is room now and nobody is waiting for it.
func (c *Claim) TryGrow(bytes int64) bool {
	a := c.accountant
	a.mutex.Lock()
	defer a.mutex.Unlock()
	own := &a.accounts[c.class]
	if len(own.queue) > 0 || !a.fits(own, bytes) {
		return false
	}
	a.add(own, bytes)
	c.bytes += bytes
	return true
}

// Grow waits, in order of arrival, until there is room for bytes more. If ctx ends first, the claim is unchanged.
//
// A request that finds no room goes on once every other holder of its class has finished or is waiting too.
// So a request of any size is granted in the end, and runs alone in its class. It overdraws the common
// share, which keeps all other classes to their reserves until it is done.
func (c *Claim) Grow(ctx context.Context, bytes int64) error {
	if bytes <= 0 || c.TryGrow(bytes) {
		return nil
	}
	a, r := c.accountant, &request{held: c.bytes, bytes: bytes, granted: make(chan struct{}), awaitsHeads: c.class == LargeBody}
	if r.awaitsHeads {
		defer time.AfterFunc(headPatience, func() {
			a.mutex.Lock()
			defer a.mutex.Unlock()
			r.awaitsHeads = false
			a.grantWaiting()
		}).Stop()
	}
	own := &a.accounts[c.class]
	a.mutex.Lock()
	a.enqueue(own, r)
	a.grantWaiting()
	a.mutex.Unlock()

	select {
	case <-r.granted:
	case <-ctx.Done():
		a.mutex.Lock()
		defer a.mutex.Unlock()
		if at := slices.Index(own.queue, r); at >= 0 { // or else it was granted meanwhile
			a.dequeue(own, at)
			a.grantWaiting()
			return context.Cause(ctx)
		}
	}
	c.bytes += bytes
	return nil
}

// Set makes the claim that large without waiting. It is for shrinking, and for memory that is already in use.
func (c *Claim) Set(bytes int64) {
	if bytes == c.bytes {
		return
	}
	a := c.accountant
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.add(&a.accounts[c.class], bytes-c.bytes)
	c.bytes = bytes
	a.grantWaiting()
}

// Release gives back all that the claim holds. It may be used again afterwards.
func (c *Claim) Release() { c.Set(0) }
