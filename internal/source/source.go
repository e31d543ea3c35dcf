// Package source runs the sources that the settings name: MQTT, syslog, Kafka, files and the journal. Each kind has
// a package of its own, and all reach the store through package feed.
package source

import (
	"cmp"
	"context"
	"log/slog"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/config"
	"edgelog/internal/memory"
	"edgelog/internal/parse"
	"edgelog/internal/source/feed"
	"edgelog/internal/source/follow"
	"edgelog/internal/source/journal"
	"edgelog/internal/source/kafka"
	"edgelog/internal/source/mqtt"
	"edgelog/internal/source/syslog"
	"edgelog/store"
)

const (
	// settleTime is how long Apply waits for new sources, so that one on the gateway is ready when it returns.
	settleTime = 500 * time.Millisecond
	// stopGrace is how long a source may take to hand its last records to the store.
	stopGrace = 10 * time.Second
)

// A plan is a source as the settings describe it.
type plan struct {
	kind, name string
	fixed      any // the settings that cannot change while it runs
	reading    feed.Reading
	run        func(context.Context, *feed.Feed)

	syslog   config.SyslogSource
	listener *syslog.Listener // takes new settings with its sockets open
}

func plans(cfg *config.Config, accountant *memory.Accountant) (all []plan) {
	reading := func(r config.Reading) feed.Reading {
		return feed.Reading{Options: r.Options(cfg.ProfileSet()), Stream: r.Stream}
	}
	for _, s := range cfg.Sources.MQTT {
		p := plan{kind: "mqtt", name: s.Title(), reading: reading(s.Reading)}
		s.ClientID, s.Reading = s.ID(cfg.Gateway), config.Reading{}
		p.fixed, p.run = s, func(ctx context.Context, f *feed.Feed) { mqtt.Run(ctx, f, s) }
		all = append(all, p)
	}
	for _, s := range cfg.Sources.Syslog {
		s.Format = cmp.Or(s.Format, string(parse.Syslog))
		listener := syslog.New(s, cfg.Gateway)
		all = append(all, plan{kind: "syslog", name: s.Title(), reading: reading(s.Reading), fixed: s.Listen,
			run: listener.Run, syslog: s, listener: listener})
	}
	for _, s := range cfg.Sources.Kafka {
		p := plan{kind: "kafka", name: s.Title(), reading: reading(s.Reading)}
		s.Group, s.Reading = s.GroupID(cfg.Gateway), config.Reading{}
		p.fixed, p.run = s, func(ctx context.Context, f *feed.Feed) { kafka.Run(ctx, f, s, accountant) }
		all = append(all, p)
	}
	for _, s := range cfg.Sources.File {
		p := plan{kind: "file", name: s.Title(), reading: reading(s.Reading)}
		s.Reading = config.Reading{}
		p.fixed, p.run = s, func(ctx context.Context, f *feed.Feed) { follow.Run(ctx, f, s, cfg) }
		all = append(all, p)
	}
	for _, s := range cfg.Sources.Journal {
		p := plan{kind: "journal", name: s.Title(), reading: reading(s.Reading)}
		s.Reading = config.Reading{}
		p.fixed, p.run = s, func(ctx context.Context, f *feed.Feed) { journal.Run(ctx, f, s) }
		all = append(all, p)
	}
	return all
}

func (p *plan) is(other *plan) bool { return p.kind == other.kind && p.name == other.name }

type running struct {
	plan
	feed   *feed.Feed
	cancel context.CancelFunc
	done   sync.WaitGroup
}

func (r *running) stop() {
	giveUp := time.AfterFunc(stopGrace, r.feed.Abandon)
	defer giveUp.Stop()
	r.cancel()
	r.done.Wait()
	_ = r.feed.Close() // it has logged any failure
}

// A Set is the sources that run.
type Set struct {
	db     feed.Store
	memory *memory.Accountant
	log    *slog.Logger

	changing sync.Mutex
	running  atomic.Pointer[[]*running] // in the order of the settings
}

// New returns an empty set.
func New(db *store.Store, log *slog.Logger) *Set {
	s := &Set{db: feed.Into(db), memory: db.Memory(), log: log}
	s.running.Store(new([]*running))
	return s
}

// Apply makes the set match the settings, which must have passed CheckSources. A source keeps its
// connections unless they are what changed; one that stops first stores all that it has taken.
func (s *Set) Apply(cfg *config.Config) {
	s.changing.Lock()
	defer s.changing.Unlock()
	wanted, before := plans(cfg, s.memory), *s.running.Load()
	var stopping sync.WaitGroup
	for _, r := range before {
		if !slices.ContainsFunc(wanted, func(p plan) bool { return p.is(&r.plan) && reflect.DeepEqual(p.fixed, r.fixed) }) {
			stopping.Go(r.stop)
		}
	}
	stopping.Wait() // a new source may need the port, the client id or the positions

	after := make([]*running, len(wanted))
	for i, p := range wanted {
		switch at := slices.IndexFunc(before, func(r *running) bool { return p.is(&r.plan) }); {
		case at < 0:
			after[i] = s.start(p, feed.NewMeter(p.kind, p.name, s.log))
		case reflect.DeepEqual(p.fixed, before[at].fixed):
			after[i] = before[at]
			after[i].feed.SetReading(p.reading)
			if p.listener != nil {
				after[i].listener.Update(p.syslog)
			}
		default:
			before[at].feed.Restart()
			after[i] = s.start(p, before[at].feed.Meter)
		}
	}
	s.running.Store(&after)

	settling, cancel := context.WithTimeout(context.Background(), settleTime)
	defer cancel()
	for _, r := range after {
		select {
		case <-r.feed.Settled():
		case <-settling.Done():
		}
	}
}

func (s *Set) start(p plan, meter *feed.Meter) *running {
	ctx, cancel := context.WithCancel(context.Background())
	r := &running{plan: p, feed: feed.New(s.db, meter, p.reading), cancel: cancel}
	r.done.Go(func() { p.run(ctx, r.feed) })
	return r
}

// Status gives each source's state and counts.
func (s *Set) Status() []api.Source {
	all := []api.Source{}
	for _, r := range *s.running.Load() {
		all = append(all, r.feed.Status())
	}
	return all
}

// Close stops every source, and returns once their records are on flash.
func (s *Set) Close() { s.Apply(&config.Config{}) }
