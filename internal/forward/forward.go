// Package forward passes records on to other systems, and tells people of alerts. Both are the work of a sender,
// which follows a durable subscription: a notifier is a forwarder of the stream _alerts.
//
// Start at sender.go, which has the one rule for batches and retries. Package receiver has the protocols.
package forward

import (
	"context"
	"log/slog"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"edgelog/internal/alert/event"
	"edgelog/internal/config"
	"edgelog/store"
)

// Options say how a Set runs.
type Options struct {
	// Serving makes it send. Otherwise it only gives new senders their first position, and answers Status.
	Serving bool
	// Firing lists the alerts that fire now, in a slice of the caller's own. Alertmanager's leases are renewed from it.
	Firing func(context.Context) []event.Event
}

// A Set is the forwarders, the notifiers and the heartbeat that the settings name. Each has its own
// goroutine, so one whose receiver is dead delays no other. It is safe for concurrent use.
type Set struct {
	db      *store.Store
	log     *slog.Logger
	options Options

	changing  sync.Mutex
	running   atomic.Pointer[[]*running]
	heartbeat atomic.Pointer[heartbeat] // nil if there is none
}

type running struct {
	*ledger
	backlog backlogCounter
	stop    func() // waits for it
}

// New returns an empty set.
func New(db *store.Store, options Options, log *slog.Logger) *Set {
	s := &Set{db: db, log: log, options: options}
	s.running.Store(new([]*running))
	return s
}

// Apply makes the set match the settings. Once it returns, a new sender gets every record that is accepted.
// One that is unchanged goes on undisturbed, unless it is failing: that one tries again at once.
func (s *Set) Apply(cfg *config.Config) {
	s.changing.Lock()
	defer s.changing.Unlock()
	plans, kept := s.plans(cfg), map[string]*running{}
	var leaving []*running
	for _, r := range *s.running.Load() {
		_, h := r.read()
		if h.failures == 0 && slices.ContainsFunc(plans, func(p plan) bool { return p.id() == r.id() && reflect.DeepEqual(p.settings, r.settings) }) {
			kept[r.id()] = r
		} else {
			leaving = append(leaving, r)
		}
	}
	stopAll(leaving)

	states, err := s.reconcile(plans, time.Now())
	if err != nil {
		s.log.Warn("cannot store the positions of forwarders and notifiers", "error", err)
	}
	after := make([]*running, len(plans))
	for i, p := range plans {
		if after[i] = kept[p.id()]; after[i] == nil {
			after[i] = s.start(p, states[p.id()])
		}
	}
	s.running.Store(&after)
	if s.options.Serving {
		s.setHeartbeat(cfg.Heartbeat)
	}
}

func (s *Set) start(p plan, stored state) *running {
	r := &running{ledger: newLedger(p, stored, s.db, s.log), stop: func() {}}
	if s.options.Serving {
		r.stop = goUntilStopped(func(ctx context.Context) {
			newSender(p, s.db, r.ledger).run(ctx)
			r.close()
		})
	}
	return r
}

// Close stops every sender, and waits a few seconds at most for the requests that are under way.
func (s *Set) Close() {
	s.changing.Lock()
	defer s.changing.Unlock()
	s.setHeartbeat(config.Heartbeat{})
	stopAll(*s.running.Swap(new([]*running)))
}

func stopAll(senders []*running) {
	var stopping sync.WaitGroup
	for _, r := range senders {
		stopping.Go(r.stop)
	}
	stopping.Wait()
}

// goUntilStopped runs work in a goroutine. The function that it returns ends work's context, and waits for it.
func goUntilStopped(work func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var done sync.WaitGroup
	done.Go(func() { work(ctx) })
	return func() {
		cancel()
		done.Wait()
	}
}
