// Package memory bounds what SQL queries hold, and has containers that count their size.
package memory

import (
	"errors"
	"fmt"
	"sync/atomic"
	"unsafe"

	"edgelog/internal/units"
	"edgelog/store"
)

// ErrExceeded marks a query that cannot fit the budget.
var ErrExceeded = errors.New("the query needs too much memory")

// A Budget is shared by all running queries.
type Budget struct {
	Bytes int64
	used  atomic.Int64
}

// An Account counts what one query holds. Only one of a query's steps may use it at a time.
type Account struct {
	budget        *Budget
	held, settled int64
}

// Open starts an account, to be closed.
func (b *Budget) Open() *Account { return &Account{budget: b} }

// Add counts bytes that were taken, or freed if negative.
func (a *Account) Add(bytes int) { a.held += int64(bytes) }

// Settle reports whether the budget covers what was added. If not, the error has the advice.
func (a *Account) Settle(advice string) error {
	if a.held == a.settled {
		return nil
	}
	used := a.budget.used.Add(a.held - a.settled)
	switch a.settled = a.held; {
	case a.held > a.budget.Bytes:
		return fmt.Errorf("%w (over %s): %s, or raise the memory setting", ErrExceeded, units.FormatSize(a.budget.Bytes), advice)
	case used > a.budget.Bytes:
		return fmt.Errorf("%w: other queries hold the memory for sorting and grouping", store.ErrBusy)
	}
	return nil
}

// Close gives everything back.
func (a *Account) Close() { a.budget.used.Add(-a.settled) }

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
