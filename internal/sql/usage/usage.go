// Package usage counts what SQL queries hold, and has containers that count their size.
package usage

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
	"unsafe"

	"edgelog/internal/memory"
	"edgelog/internal/storage/fault"
	"edgelog/internal/text/units"
)

// ErrExceeded marks a query that cannot fit the budget.
var ErrExceeded = errors.New("the query needs too much memory")

// A Share is what one query holds of the memory that all have for grouping and sorting.
type Share struct {
	accountant *memory.Accountant
	mutex      sync.Mutex
	claim      memory.Claim
}

// Open starts a share, to be closed.
func Open(accountant *memory.Accountant) *Share {
	return &Share{accountant: accountant, claim: accountant.Claim(memory.Table)}
}

// Close gives everything back.
func (s *Share) Close() { s.claim.Release() }

// Limit is the most that all queries may hold together.
func (s *Share) Limit() int64 { return s.accountant.Limit(memory.Table) }

// AwaitRoom waits a short while until a quarter of the limit is free, and reports whether it is.
// The wait is bounded because the queries that hold the memory may be waiting too.
func (s *Share) AwaitRoom(ctx context.Context) bool {
	const patience = 5 * time.Second
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	room, err := s.accountant.Acquire(ctx, memory.Table, s.Limit()/4)
	room.Release()
	return err == nil
}

// add does not wait, since its caller is in the middle of a block. Other work shrinks to make room.
func (s *Share) add(bytes int64) (held int64) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.claim.Set(s.claim.Bytes() + bytes)
	return s.claim.Bytes()
}

// An Account counts for one step of a query. It is not safe for concurrent use.
type Account struct {
	share     *Share
	advice    string
	settled   int64
	unsettled int64
}

// Account takes what to tell the user if this step is the one that runs out.
func (s *Share) Account(advice string) *Account { return &Account{share: s, advice: advice} }

// Add counts bytes that were taken, or freed if negative.
func (a *Account) Add(bytes int) { a.unsettled += int64(bytes) }

// Held is what the account has counted.
func (a *Account) Held() int64 { return a.settled + a.unsettled }

// Close gives back what the account holds.
func (a *Account) Close() {
	a.share.add(-a.settled)
	a.settled, a.unsettled = 0, 0
}

// Settle fails unless the budget covers what was added.
func (a *Account) Settle() error {
	added, accountant := a.unsettled, a.share.accountant
	a.settled, a.unsettled = a.settled+added, 0
	switch held, limit := a.share.add(added), accountant.Limit(memory.Table); {
	case added <= 0 || accountant.Used(memory.Table) <= limit:
		return nil
	case held > limit:
		return fmt.Errorf("%w (over %s): %s, or raise the memory setting", ErrExceeded, units.FormatSize(limit), a.advice)
	}
	return fmt.Errorf("%w: other queries hold the memory for sorting and grouping", fault.ErrBusy)
}

const pageLength = 256

// A List grows a page at a time, so that it is never in memory twice.
type List[T any] struct{ pages []*[pageLength]T }

// Grow makes the list at least n long.
func (l *List[T]) Grow(n int, account *Account) {
	for len(l.pages)*pageLength < n {
		page := new([pageLength]T)
		l.pages = append(l.pages, page)
		account.Add(int(unsafe.Sizeof(*page)))
	}
}

// At points to an element.
func (l *List[T]) At(i uint32) *T { return &l.pages[i/pageLength][i%pageLength] }
