// Package memory bounds what SQL queries hold, and has containers that count their size.
package memory

import (
	"errors"
	"fmt"
	"sync/atomic"
	"unsafe"

	"edgelog/internal/storage/fault"
	"edgelog/internal/text/units"
)

// ErrExceeded marks a query that cannot fit the budget.
var ErrExceeded = errors.New("the query needs too much memory")

// A Budget is shared by all running queries.
type Budget struct {
	Bytes int64
	used  atomic.Int64
}

// A Share is what one query holds of the budget.
type Share struct {
	budget *Budget
	held   atomic.Int64
}

// Open starts a share, to be closed.
func (b *Budget) Open() *Share { return &Share{budget: b} }

// Close gives everything back.
func (s *Share) Close() { s.budget.used.Add(-s.held.Load()) }

// An Account counts for one step of a query. It is not safe for concurrent use.
type Account struct {
	share     *Share
	advice    string
	unsettled int64
}

// Account takes what to tell the user if this step is the one that runs out.
func (s *Share) Account(advice string) *Account { return &Account{share: s, advice: advice} }

// Add counts bytes that were taken, or freed if negative.
func (a *Account) Add(bytes int) { a.unsettled += int64(bytes) }

// Settle fails unless the budget covers what was added.
func (a *Account) Settle() error {
	added, budget := a.unsettled, a.share.budget
	held, used := a.share.held.Add(added), budget.used.Add(added)
	switch a.unsettled = 0; {
	case added <= 0 || used <= budget.Bytes:
		return nil
	case held > budget.Bytes:
		return fmt.Errorf("%w (over %s): %s, or raise the memory setting", ErrExceeded, units.FormatSize(budget.Bytes), a.advice)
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
