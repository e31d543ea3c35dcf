// Package feed is the way from any source into the store. It batches, pushes back while the store is
// busy, decides when to sync, acknowledges after the sync, and keeps the source's state and counts.
package feed

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/backoff"
	"edgelog/internal/parse"
	"edgelog/store"
)

// syncAfter, with the linger and a slow card's sync, keeps a record on flash within five seconds.
const syncAfter = 4500 * time.Millisecond

// A Store is what a feed needs of the database.
type Store interface {
	Write(context.Context, store.Batch) (Receipt, error)
	Positions(prefix string) map[string][]byte
}

// A Receipt is a store.Receipt whose sync a test can watch or fail.
type Receipt struct {
	store.AppendResult
	Urgent bool
	Sync   func() error
}

// Into returns db as a Store.
func Into(db *store.Store) Store { return database{db} }

type database struct{ *store.Store }

func (d database) Write(ctx context.Context, batch store.Batch) (Receipt, error) {
	r, err := d.Store.Write(ctx, batch)
	return Receipt{r.AppendResult, r.Urgent, r.Sync}, err
}

// A Reading says how to read a source's records, and where to put them.
type Reading struct {
	parse.Options
	Stream string
}

// A Feed writes one source's batches in order, and syncs them.
type Feed struct {
	*Meter
	db      Store
	reading atomic.Pointer[Reading]
	life    context.Context
	abandon context.CancelFunc
	syncer  sync.WaitGroup

	writing sync.Mutex // keeps receipts in order
	syncing sync.Mutex // keeps acknowledgements in order

	mu    sync.Mutex
	due   *time.Timer  // runs only while something is unsynced
	sync  func() error // of the latest receipt; nil if all is synced
	ack   func()
	spent bool // a sync failed, so only a newer receipt's can succeed
}

// New starts a feed.
func New(db Store, meter *Meter, reading Reading) *Feed {
	f := &Feed{Meter: meter, db: db, due: time.NewTimer(time.Hour)}
	f.due.Stop()
	f.reading.Store(&reading)
	f.life, f.abandon = context.WithCancel(context.Background())
	f.syncer.Go(f.syncWhenDue)
	return f
}

// Reading returns the settings for the next batch.
func (f *Feed) Reading() Reading { return *f.reading.Load() }

// SetReading changes them.
func (f *Feed) SetReading(reading Reading) { f.reading.Store(&reading) }

// Sender returns a device id that the source can only guess at, unless the settings name one.
func (f *Feed) Sender(guess string) string {
	if f.reading.Load().Device != "" {
		return ""
	}
	if len(guess) > parse.MaxDeviceBytes {
		return strings.ToValidUTF8(guess[:parse.MaxDeviceBytes], "")
	}
	return guess
}

// Positions returns the stored positions whose names start with prefix.
func (f *Feed) Positions(prefix string) map[string][]byte { return f.db.Positions(prefix) }

// Write stores a batch, and waits for as long as the store cannot take it. It fails only once the
// feed is abandoned. After the sync, ack is called, unless a later one is: it must cover all before it.
func (f *Feed) Write(batch store.Batch, ack func()) error {
	f.writing.Lock()
	defer f.writing.Unlock()
	receipt, err := f.db.Write(f.life, batch)
	for pauses := backoff.New(retryPolicy); err != nil; receipt, err = f.db.Write(f.life, batch) {
		if f.life.Err() != nil || errors.Is(err, store.ErrClosed) {
			f.abandon() // a later batch must not pass this one
			return err
		}
		f.Problem(aboutWrite, fmt.Errorf("holding records back: %w", err))
		pauses.Wait(f.life)
	}
	f.Problem(aboutWrite, nil)
	f.count(&batch, &receipt.AppendResult)

	f.mu.Lock()
	defer f.mu.Unlock()
	if receipt.Urgent {
		f.due.Reset(0)
	} else if f.sync == nil {
		f.due.Reset(syncAfter)
	}
	if f.sync, f.spent = receipt.Sync, false; ack != nil {
		f.ack = ack
	}
	return nil
}

func (f *Feed) count(batch *store.Batch, result *store.AppendResult) {
	size := len(batch.Lines)
	for i := range batch.Messages {
		size += len(batch.Messages[i].Body)
	}
	f.Count(func(s *api.Source) {
		s.Bytes += int64(size)
		s.Records += int64(result.Accepted)
		s.Duplicates += int64(result.Duplicates)
		s.Unparsed += int64(result.Unparsed)
		s.Dropped += int64(result.Dropped)
		s.Refused += int64(len(result.Refused) + result.Unlisted)
		if result.Accepted > 0 {
			f.last = time.Now()
		}
	})
	if len(result.Refused) > 0 {
		f.Warn("refused a record: %s", result.Refused[0].Reason)
	}
}

// Hurry starts the sync of what is written, and does not wait for it.
func (f *Feed) Hurry() { f.due.Reset(0) }

func (f *Feed) syncWhenDue() {
	pauses := backoff.New(retryPolicy)
	for {
		select {
		case <-f.due.C:
		case <-f.life.Done():
			return
		}
		if f.Sync() == nil {
			pauses.Reset()
		} else {
			f.due.Reset(pauses.Next())
		}
	}
}

// Sync puts what is written on flash, and acknowledges it.
func (f *Feed) Sync() error {
	f.syncing.Lock()
	defer f.syncing.Unlock()
	if f.isSpent() {
		// The store takes this only once it has saved the failed log's records in another way.
		if err := f.Write(store.Batch{}, nil); err != nil {
			return err
		}
	}
	f.mu.Lock()
	sync, ack := f.sync, f.ack
	f.sync, f.ack = nil, nil
	f.due.Stop()
	f.mu.Unlock()
	if sync == nil {
		return nil
	}
	if err := sync(); err != nil {
		f.postpone(sync, ack)
		f.Problem(aboutSync, fmt.Errorf("holding acknowledgements back: %w", err))
		return err
	}
	f.Problem(aboutSync, nil)
	if ack != nil {
		ack()
	}
	return nil
}

func (f *Feed) isSpent() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.spent
}

// postpone leaves an acknowledgement for the next sync that succeeds.
func (f *Feed) postpone(failed func() error, ack func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.sync == nil {
		f.sync, f.spent = failed, true
		f.due.Reset(retryPolicy.First)
	}
	if f.ack == nil {
		f.ack = ack
	}
}

// Abandon makes every write fail from now on, so that a source can stop though the store takes nothing.
func (f *Feed) Abandon() { f.abandon() }

// Close syncs what is written.
func (f *Feed) Close() error {
	err := f.Sync()
	f.abandon()
	f.syncer.Wait()
	f.due.Stop()
	return err
}
