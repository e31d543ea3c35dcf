package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"edgelog/internal/storage/clock"
	"edgelog/internal/storage/evidence"
	"edgelog/internal/storage/ledger"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segment"
	"edgelog/internal/vfs"
	"edgelog/store/record"
)

const (
	// DefaultStream takes the records that name no stream.
	DefaultStream = record.DefaultStream
	// DefaultMemory bounds a process's resident memory unless Options say otherwise.
	DefaultMemory = 64 << 20
)

// Test for these with errors.Is.
var (
	// ErrLocked is Open's answer while another process has the folder.
	ErrLocked = vfs.ErrLocked
	// ErrClosed ends the calls that are running when the store is closed, and those that follow.
	ErrClosed = errors.New("the store is closed")
	// ErrBusy means that nothing was stored, and that trying again soon should work.
	ErrBusy = errors.New("the store is busy")
	// ErrUnavailable means that the disk is full or failing. Writes resume by themselves once it is not.
	ErrUnavailable = errors.New("the store cannot write")
	// ErrInvalid marks bad options.
	ErrInvalid = errors.New("invalid request")
	// ErrUnreachable is wrapped by Cold when a whole tier is out of reach.
	ErrUnreachable = scan.Errorf(scan.Unreachable, "the cold tier is unreachable")
)

type (
	// A Query picks records and says how to return them.
	Query = scan.Query
	// A Result says what a query left out.
	Result = scan.Result
	// A Gap is something that an answer lacks.
	Gap = scan.Gap
	// A Record is one stored log record.
	Record = record.Record
)

// Options configure a Store. The zero value suits most.
type Options struct {
	// Memory is the resident size, in bytes, that buffers are sized for. The program should keep
	// Go's own memory limit to about two thirds of it.
	Memory int64
	Cold   Cold             // without it, answers that need cold data are incomplete
	Now    func() time.Time // time.Now if nil
	Log    *slog.Logger     // silent if nil

	// Indexes lists, for each stream, the fields to index in segments written from now on.
	Indexes map[string][]string
	// Keywords are indexed in every field. If nil, they are words such as "timeout" and "panic".
	Keywords []string
	// Streams has the rules of those that have any.
	Streams map[string]StreamRules
	// Routes choose the stream of records that were sent to none. The first that fits counts.
	Routes []Route
	// Restrict narrows a query by a condition, in whatever language those of routes and streams are.
	Restrict func(q *Query, condition string, now time.Time) error
	// ReadFilter turns the text that was given to Erase into a query.
	ReadFilter func(filter string) (Query, error)
}

// A budget shares out the memory, in bytes.
type budget struct {
	head    int // each of two, with what sealing it takes
	window  int // of the rows that a seal or merge gathers at a time
	page    int // of a large answer
	indexes int // of open segments
}

func newBudget(memory int64) budget {
	share := int(min(memory, 512<<20) / 64) // past that, larger buffers gain nothing
	return budget{head: 10 * share, window: 6 * share, page: 8 * share, indexes: 3 * share}
}

// The folder's contents.
const (
	lockName     = "lock"
	catalogName  = "catalog.db"
	homesName    = "tiers"
	logsName     = "wal"
	segmentsName = "segments"

	// DamagedFolder keeps the files that were set aside.
	DamagedFolder = "damaged"
)

// A Store is an open folder. Its methods are safe for concurrent use.
//
// Locks are taken in this order: merging, writing, the ledger's or the catalog's own, view, files' own.
type Store struct {
	dir     string
	options Options
	budget  budget
	lock    io.Closer
	life    context.Context
	end     context.CancelCauseFunc
	changed chan struct{}

	rules    atomic.Pointer[rules]
	intake   *intake
	longTurn chan struct{} // holds it while it is free
	engine   *scan.Engine
	queries  atomic.Int32 // that are running
	builder  *segment.Builder
	catalog  *catalog
	files    *hotFiles
	problems problems
	evidence *evidence.Folder
	healing  healer

	clock      clock.Clock
	retentions atomic.Pointer[retentionRules]
	ledger     *ledger.Ledger
	reliever   reliever

	writing sync.Mutex
	writer  writer
	sealer  sealer

	merging      sync.Mutex
	sealedAtOpen uint32

	view      sync.Mutex // guards what queries take a snapshot of
	heads     []*head    // oldest first; all but the last wait to be sealed
	segments  []*stored  // replaced, never changed
	erasures  []*erasure // likewise, and under the merging lock too
	followers []*follower

	mounted []Listed
}

// Open opens a folder, which it creates if need be, and finishes any work that was interrupted.
// What is damaged it sets aside and reports in Status.
func Open(dir string, options Options) (*Store, error) {
	options.Memory = cmp.Or(options.Memory, DefaultMemory)
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	if options.Now == nil {
		options.Now = time.Now
	}
	if options.Memory < 0 {
		return nil, fmt.Errorf("%w: the memory budget is negative", ErrInvalid)
	}
	s := &Store{dir: dir, options: options, budget: newBudget(options.Memory), changed: make(chan struct{}, 1), intake: newIntake()}
	s.longTurn = make(chan struct{}, 1)
	s.longTurn <- struct{}{}
	s.writer.positions, s.clock = positions{}, clock.New()
	s.engine, s.files = scan.NewEngine(s.budget.page), newHotFiles(s.path(segmentsName), int64(s.budget.indexes))
	s.ledger, s.problems.log = ledger.New(dir, s.measureFiles), options.Log
	s.builder = segment.NewBuilder(s.files.dir, s.budget.window, s.segmentSettings)
	if err := s.Reconfigure(options); err != nil {
		return nil, err
	}
	for _, folder := range []string{logsName, segmentsName} {
		if err := vfs.MakeFolder(s.path(folder)); err != nil {
			return nil, err
		}
	}
	var err error
	if s.lock, err = vfs.Lock(s.path(lockName)); err != nil {
		return nil, err
	}
	if err := vfs.CheckMapping(s.path(lockName)); err != nil {
		return nil, errors.Join(err, s.lock.Close())
	}
	if err := s.recover(); err != nil {
		return nil, errors.Join(err, s.catalog.close(), s.lock.Close())
	}
	s.resume()
	s.life, s.end = context.WithCancelCause(context.Background())
	s.files.onDamage = s.healSoon
	s.startSealer()
	return s, nil
}

func (s *Store) path(names ...string) string { return filepath.Join(s.dir, filepath.Join(names...)) }

// Close ends running calls and releases the folder. All that was acknowledged is already on flash;
// Close seals a large head only so that the next Open is quick.
func (s *Store) Close() error {
	s.writing.Lock()
	closed := s.life.Err() != nil
	s.end(ErrClosed)
	s.writing.Unlock()
	if closed {
		return ErrClosed
	}
	s.healing.Lock()
	defer s.healing.Unlock()
	s.merging.Lock()
	defer s.merging.Unlock()
	err := s.stopSealer()
	s.saveHistory()
	s.files.close()
	return errors.Join(err, s.catalog.close(), s.lock.Close())
}

// during returns a context that also ends when the store is closed.
func (s *Store) during(parent context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(parent)
	if s.life.Err() != nil {
		cancel(ErrClosed)
	}
	stop := context.AfterFunc(s.life, func() { cancel(ErrClosed) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}

// Changed receives after a head takes its first record, and after a seal. It is for one listener.
func (s *Store) Changed() <-chan struct{} { return s.changed }

func signal(wake chan struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
