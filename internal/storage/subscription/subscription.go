// Package subscription delivers records in order of arrival, whatever their times, and misses none.
//
// A subscriber has no queue. It has a bookmark, and at each step reads the next records from wherever
// they are then: a head, a local segment or a cold object. So one that is behind holds no memory, keeps
// nothing from expiring, and delays no writer.
//
// While a subscriber is in a head, records come in exactly the order in which they were committed, also
// after that head is sealed (see package arrival). Heads that were sealed before it reached them have lost
// that order. It reads those together, in order of time.
package subscription

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"edgelog/internal/storage"
	"edgelog/internal/storage/arrival"
	"edgelog/internal/storage/batch"
	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/reader"
	"edgelog/internal/storage/scan"
	"edgelog/store/record"
)

const (
	// maxTails bounds the memory of the subscribers without a name, which may each stall with a delivery in hand.
	maxTails     = 16
	maxNameBytes = 200
)

// ErrUnreadable ends a named subscription whose next records cannot be read for now, as when the cold tier
// is out of reach. Its position stays before them, so subscribe again later.
var ErrUnreadable = errors.New("the subscription's next records cannot be read for now")

// Options say which records to follow, and from where.
type Options struct {
	// Name makes the subscription durable: its position is stored in the log, and it goes on from there
	// when it is next run. It is given only records that are on flash. Without a name it is a tail, which
	// writes nothing and sees records as soon as queries do.
	Name string
	// Query picks the records. For a tail that starts from now, its Limit is how many of the newest stored ones come first.
	Query scan.Query

	// These say where to start if no position is stored. With neither, it starts from now.
	From       *Bookmark
	FromOldest bool

	// ManualCommit leaves it to the subscriber to store a Delivery's Position, by writing it in a batch.
	// Otherwise it is stored after each delivery that succeeds.
	ManualCommit bool
	// ReportCaughtUp adds a Delivery with no records where that is the only way to say CaughtUp.
	// It suits a subscriber that gathers several deliveries before it acts.
	ReportCaughtUp bool
	// OnlyCount makes one Delivery, which has nothing but the Backlog after the stored position, and then ends.
	// It downloads and writes nothing, and may be used while the subscription runs.
	OnlyCount bool

	// Visit, if set, is shown the records in columns, which costs far less than a copy of each. A Delivery
	// with no Records then follows each step. Its records may not be on flash yet, so the subscriber must
	// act on them only by writing a batch, which is never on flash before them.
	Visit Visitor
	// Wake makes a subscription that has caught up take another step. With Visit, that gives a Delivery.
	Wake <-chan struct{}
}

// A Delivery is one step of a subscription. It may have no records. It is valid until the next.
type Delivery struct {
	Records    []record.Record
	Incomplete []scan.Gap // what could not be delivered before them
	Bookmark   Bookmark   // just after them

	// Position is the bookmark as a named subscription stores it. Written in one batch with records
	// that follow from the delivery, it makes those happen exactly once.
	Position batch.Position

	// CaughtUp says that no more records had arrived when these were read.
	CaughtUp bool
	Backlog  Backlog // with OnlyCount

	start arrival.Bookmark // before the records
	rows  []int            // of each record, counted from start; nil if they come in order of time
}

// BookmarkAfter is just after Records[i], for a named subscription that has dealt with only some of them.
func (d *Delivery) BookmarkAfter(i int) Bookmark {
	if i == len(d.Records)-1 {
		return d.Bookmark
	}
	at, place := d.start, arrival.PlaceOf(d.Records[i].Place)
	if d.rows == nil {
		at.Reached = place
	} else {
		at.Rows, at.Last = at.Rows+uint32(d.rows[i])+1, place
	}
	return Bookmark{at}
}

// A Bookmark says how far a subscription has come. Keep one by its String.
type Bookmark struct{ at arrival.Bookmark }

func (b Bookmark) String() string { return b.at.String() }

// Position is the bookmark as the subscription of that name stores it.
func (b Bookmark) Position(name string) batch.Position {
	return batch.Position{Name: arrival.PositionPrefix + name, Value: b.at.Encode()}
}

// ParseBookmark is the inverse of Bookmark.String.
func ParseBookmark(text string) (*Bookmark, error) {
	at, err := arrival.ParseBookmark(text)
	if err != nil {
		return nil, err
	}
	return &Bookmark{*at}, nil
}

// End is the position that, once written in a batch, makes the folder forget a named subscription.
func End(name string) batch.Position { return batch.Position{Name: arrival.PositionPrefix + name} }

// A Service runs the subscriptions of one folder. It is safe for concurrent use.
type Service struct {
	folder *storage.Folder
	reader *reader.Reader

	mutex   sync.Mutex
	running map[string]int // by name
}

// New starts nothing.
func New(folder *storage.Folder, reader *reader.Reader) *Service {
	return &Service{folder: folder, reader: reader, running: map[string]int{}}
}

// Run calls deliver once at the start, and then as records arrive. It returns when ctx ends or deliver fails.
func (s *Service) Run(ctx context.Context, options Options, deliver func(*Delivery) error) error {
	if options.OnlyCount {
		backlog, err := s.Backlog(ctx, options)
		if err != nil {
			return err
		}
		return deliver(&Delivery{Backlog: backlog})
	}
	if err := s.enter(options.Name); err != nil {
		return err
	}
	defer s.leave(options.Name)
	watcher := s.folder.Arrivals.NewWatcher()
	defer watcher.Close()
	c := newCursor(s.folder, s.reader, watcher, options)
	sub := subscriber{cursor: c, commits: s.folder.Commits, options: options, deliver: deliver}
	return sub.run(ctx)
}

func (s *Service) enter(name string) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	switch {
	case len(name) > maxNameBytes:
		return fmt.Errorf("%w: a subscription's name may take %d bytes, and this one takes %d", fault.ErrInvalid, maxNameBytes, len(name))
	case name == "" && s.running[name] == maxTails:
		return fmt.Errorf("%w: %d tails are open, which is the most it takes", fault.ErrBusy, maxTails)
	case name != "" && s.running[name] > 0:
		return fmt.Errorf("%w: the subscription %q is already running", fault.ErrBusy, name)
	}
	s.running[name]++
	return nil
}

func (s *Service) leave(name string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.running[name]--; s.running[name] == 0 {
		delete(s.running, name)
	}
}
