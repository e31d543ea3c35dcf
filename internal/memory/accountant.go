// Package memory keeps a store within its budget of memory. Work says what it will take before it
// starts, and waits while there is no room for that.
//
// The budget is divided into a reserve for each class of work, and a common share that all borrow from.
// budget.go has the numbers, and docs/internals/design.md the reasons.
package memory

import (
	"context"
	"slices"
	"sync"
)

// An Accountant knows how much memory each class of work holds. It is safe for concurrent use.
type Accountant struct {
	common int64

	mutex    sync.Mutex
	accounts [classCount]account
	borrowed int64 // of the common share; it may be overdrawn
	waiting  int   // requests, in all classes
}

// An account is the state of one class.
type account struct {
	reserve, limit int64
	used           int64
	queue          []*request
	heldByQueue    int64 // of used
}

// A request waits to add bytes to a claim that already has some held.
type request struct {
	held, bytes int64
	granted     chan struct{}
	awaitsHeads bool // it may not overdraw the common share while heads have some of that
}

// New makes an accountant for a process that may have the given resident size.
func New(budget int64) *Accountant {
	unit := budget / wholeShare
	a := &Accountant{common: commonShare * unit}
	for class, share := range shares {
		a.accounts[class] = account{reserve: share.reserve * unit, limit: share.limit * unit}
	}
	return a
}

// Acquire waits until there is room for bytes of a class, or until ctx ends. Release the claim after the work.
func (a *Accountant) Acquire(ctx context.Context, class Class, bytes int64) (Claim, error) {
	claim := a.Claim(class)
	err := claim.Grow(ctx, bytes)
	return claim, err
}

// Claim returns one that holds nothing yet.
func (a *Accountant) Claim(class Class) Claim { return Claim{accountant: a, class: class} }

// Limit is the most that several holders of a class may have together.
func (a *Accountant) Limit(class Class) int64 { return a.accounts[class].limit }

// Used is what the holders of a class have now.
func (a *Accountant) Used(class Class) int64 {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return a.accounts[class].used
}

// HasWaiters reports whether some request waits for memory of the class.
func (a *Accountant) HasWaiters(class Class) bool {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return len(a.accounts[class].queue) > 0
}

// ShouldShrink reports whether the class has borrowed memory that others need now.
func (a *Accountant) ShouldShrink(class Class) bool {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if own := &a.accounts[class]; own.used <= own.reserve {
		return false
	}
	if a.borrowed > a.common {
		return true
	}
	for i := 0; a.waiting > 0 && i < len(a.accounts); i++ {
		// A request within its class's limit can be waiting only for the common share.
		if c := &a.accounts[i]; len(c.queue) > 0 && (c.used+c.queue[0].bytes <= c.limit || c.queue[0].awaitsHeads) {
			return true
		}
	}
	return false
}

// IsShort reports that the common share is overdrawn, or that a large body has most of it. Nobody counts
// the buffers that are kept for a next use, so their owners let them go then.
func (a *Accountant) IsShort() bool {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return a.borrowed > a.common || a.accounts[LargeBody].used > 0
}

// toBorrow is how much more of the common share the class would have, if it took bytes more.
func (c *account) toBorrow(bytes int64) int64 {
	return max(c.used+bytes-c.reserve, 0) - max(c.used-c.reserve, 0)
}

func (a *Accountant) fits(c *account, bytes int64) bool {
	after := c.used + bytes
	return after <= c.reserve || after <= c.limit && a.borrowed+c.toBorrow(bytes) <= a.common
}

// add counts bytes as taken or, if they are negative, as given back.
func (a *Accountant) add(c *account, bytes int64) {
	a.borrowed += c.toBorrow(bytes)
	c.used += bytes
}

// enqueue puts a request that holds memory before those that hold none, since it will give that back sooner.
func (a *Accountant) enqueue(c *account, r *request) {
	at := len(c.queue)
	for r.held > 0 && at > 0 && c.queue[at-1].held == 0 {
		at--
	}
	c.queue = slices.Insert(c.queue, at, r)
	c.heldByQueue += r.held
	a.waiting++
}

func (a *Accountant) dequeue(c *account, at int) {
	c.heldByQueue -= c.queue[at].held
	c.queue = slices.Delete(c.queue, at, at+1)
	a.waiting--
}

// grantWaiting grants requests in two passes. In a class whose holders are all waiting, nobody will release
// anything, so its first request is granted even if it does not fit. Then the requests that fit are granted.
// In the other order, the same free memory would be given out twice.
func (a *Accountant) grantWaiting() {
	if a.waiting == 0 {
		return
	}
	for i := range a.accounts {
		if c := &a.accounts[i]; len(c.queue) > 0 && c.used == c.heldByQueue && !a.isHeldUpByHeads(c) {
			a.grantFirst(c)
		}
	}
	for i := len(a.accounts) - 1; i >= 0; i-- { // from the classes that others wait for
		for c := &a.accounts[i]; len(c.queue) > 0 && a.fits(c, c.queue[0].bytes); {
			a.grantFirst(c)
		}
	}
}

// isHeldUpByHeads reports that a class's first request is to wait for a seal, or for the queries that keep sealed heads.
func (a *Accountant) isHeldUpByHeads(c *account) bool {
	heads, first := &a.accounts[Head], c.queue[0]
	return first.awaitsHeads && a.borrowed+c.toBorrow(first.bytes) > a.common && (heads.used > heads.reserve || a.accounts[Snapshot].used > 0)
}

func (a *Accountant) grantFirst(c *account) {
	first := c.queue[0]
	a.dequeue(c, 0)
	a.add(c, first.bytes)
	close(first.granted)
}
