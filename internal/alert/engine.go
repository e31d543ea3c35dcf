// Package alert runs alert rules beside the data. It follows a store's records with one subscription,
// and writes each change of an alert's state to the stream _alerts, from which notifiers send it.
//
//	subscription -> window (tests every rule on each block) -> state (decides) -> save (events, position and state in one batch)
//
// The state does no I/O. Its files are alert.go for the life of an alert, device.go for wrong clocks,
// and silence.go, storm.go, learn.go, poll.go, mute.go and memory.go.
package alert

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"edgelog/internal/memory"
	"edgelog/internal/vfs"
	"edgelog/internal/wake"
	"edgelog/store"
)

// ErrUnknown starts the message for a rule, mute or device that does not exist.
var ErrUnknown = errors.New("there is no")

// A Database is what the rules read and write. A *store.Store is one.
type Database interface {
	Subscribe(ctx context.Context, sub store.Subscription, deliver func(*store.Delivery) error) error
	Query(ctx context.Context, q store.Query, emit func(*store.Record) error) (store.Result, error)
	Scan(ctx context.Context, q store.Query, newVisitor func() store.Visitor) (store.Result, error)
	SQL(ctx context.Context, statement string, options store.SQLOptions, emit func(store.Row) error) (store.SQLResult, error)
	Write(ctx context.Context, b store.Batch) (store.Receipt, error)
	Positions(prefix string) map[string][]byte
	Streams() []string
	Memory() *store.Accountant
}

// A Clock tells the time of day, which may be wrong and may jump, and a time that only passes.
type Clock interface {
	Wall() time.Time
	Elapsed() time.Duration // since any fixed moment
}

type systemClock struct{ start time.Time }

func (systemClock) Wall() time.Time          { return time.Now() }
func (c systemClock) Elapsed() time.Duration { return time.Since(c.start) }

// Options are fixed for the life of an Engine.
type Options struct {
	Dir      string          // a folder of the engine's own, for a large state; it is made if it is needed
	Problems func() []string // what a problems rule reports
	MaxBytes int64           // of memory; the accountant's limit for alerts if 0

	Clock Clock        // the system's if nil
	Log   *slog.Logger // silent if nil
	FS    vfs.FS
}

// Settings may change while an Engine runs.
type Settings struct {
	Gateway string
	PageURL string // what links to the web page start with
	Rules   map[string]Spec
}

// An Engine runs the rules on one store. Until Start it only shows and changes what was saved. It is safe for concurrent use.
type Engine struct {
	db      Database
	options Options
	wake    wake.Signal
	saving  *semaphore.Weighted // so that saves are written in the order in which they were made
	stop    func()
	running sync.WaitGroup

	mutex       sync.Mutex // held for no write, and for no query but a short one of records on the gateway
	settings    Settings
	definitions []definition
	areNew      bool   // the settings have yet to reach the state
	state       *state // nil until it is needed
	position    store.Position
	saves       saves
	claim       memory.Claim
	isRunning   bool
	elapsed     time.Duration // by the clock, at the state's running time
	polled      *rule         // whose question is being asked
	waiters     []*waiter
	failure     error  // of the subscription
	lost        string // a problem, if the saved state was damaged
}

// New reads and starts nothing.
func New(db Database, options Options) *Engine {
	options.Clock = cmp.Or[Clock](options.Clock, systemClock{time.Now()})
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	options.MaxBytes = cmp.Or(options.MaxBytes, db.Memory().Limit(memory.Alerts))
	if options.Problems == nil {
		options.Problems = func() []string { return nil }
	}
	return &Engine{db: db, options: options, wake: wake.NewSignal(), saving: semaphore.NewWeighted(1), claim: db.Memory().Claim(memory.Alerts), stop: func() {}}
}

// Configure replaces the settings, or changes nothing if a rule is wrong. The rules that run see every record that arrives after it.
func (e *Engine) Configure(settings Settings) error {
	if len(settings.Rules) > MaxRules {
		return fmt.Errorf("%w: there may be %d alert rules", store.ErrInvalid, MaxRules)
	}
	var definitions []definition
	for _, name := range slices.Sorted(maps.Keys(settings.Rules)) {
		d, err := define(name, settings.Rules[name])
		if err != nil {
			return fmt.Errorf("%w: the alert rule %s: %w", store.ErrInvalid, name, err)
		}
		definitions = append(definitions, d)
	}
	e.mutex.Lock()
	e.settings, e.definitions, e.areNew = settings, definitions, true
	e.mutex.Unlock()
	e.awaitSettings()
	return nil
}

// Start runs the rules until Close. They see every record that arrives after it, and those that arrived since they last ran.
func (e *Engine) Start() {
	ctx, stop := context.WithCancel(context.Background())
	e.mutex.Lock()
	e.load()
	e.readClock(nil)
	e.stop, e.isRunning, e.elapsed = stop, true, e.options.Clock.Elapsed()
	e.mutex.Unlock()
	e.running.Go(func() { e.run(ctx) })
	e.awaitSettings()
}

// Close stops the rules, and saves how far they have come.
func (e *Engine) Close() {
	e.stop()
	e.running.Wait()
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.claim.Release()
}

// A waiter waits for some steps of the rules to end.
type waiter struct {
	steps     int
	isForIdle bool // only the steps count that leave nothing to do
	done      chan struct{}
}

// awaitSettings gives up on a new rule that has much to learn, since it must not hold up the program.
func (e *Engine) awaitSettings() {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	_ = e.await(ctx, &waiter{steps: 1})
}

// CatchUp returns once the rules have seen the records so far, have acted on the present time, and have stored their events.
func (e *Engine) CatchUp(ctx context.Context) error {
	return e.await(ctx, &waiter{steps: 2, isForIdle: true}) // the first may have begun before the call
}

func (e *Engine) await(ctx context.Context, w *waiter) error {
	e.mutex.Lock()
	if !e.isRunning {
		e.mutex.Unlock()
		return nil
	}
	w.done, e.waiters = make(chan struct{}), append(e.waiters, w)
	e.mutex.Unlock()
	e.wake.Notify()
	select {
	case <-w.done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// endStep tells the waiters of a step. The mutex must be held.
func (e *Engine) endStep(isIdle bool) {
	if e.areNew {
		e.wake.Notify()
		return
	}
	e.waiters = slices.DeleteFunc(e.waiters, func(w *waiter) bool {
		if isIdle || !w.isForIdle {
			w.steps--
			e.wake.Notify()
		}
		if w.steps == 0 {
			close(w.done)
		}
		return w.steps == 0
	})
}

// change edits the state for a user, and saves it.
func (e *Engine) change(ctx context.Context, edit func(*state) error) error {
	e.mutex.Lock()
	e.load()
	e.readClock(nil)
	err := edit(e.state)
	e.mutex.Unlock()
	if err != nil {
		return err
	}
	defer e.wake.Notify()
	return e.saveAll(ctx)
}

// saveAll saves until no event is left over.
func (e *Engine) saveAll(ctx context.Context) error {
	for {
		err := e.save(ctx)
		e.mutex.Lock()
		isDone := len(e.state.outbox) == 0
		e.mutex.Unlock()
		if err != nil || isDone {
			return err
		}
	}
}

// ruleNames lists the configured rules, and the saved ones. The mutex must be held.
func (e *Engine) ruleNames() []string {
	names := slices.Collect(maps.Keys(e.settings.Rules))
	for _, r := range e.state.rules {
		names = append(names, r.name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}
