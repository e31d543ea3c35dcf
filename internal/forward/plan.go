package forward

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"edgelog/internal/config"
	"edgelog/internal/forward/receiver"
	"edgelog/internal/query/filters"
	"edgelog/internal/uplink"
	"edgelog/store"
)

const (
	maxForwardedRecords = 16 << 10 // in one request

	// By default a forwarder sends a few small batches in quick succession, and after those one in each batch wait.
	minBatchWait, defaultBatchWait = time.Second, 5 * time.Second
	defaultBurst                   = 20

	// With a daily limit, the default wait is long enough for the requests themselves to take about a tenth of it.
	requestOverhead, overheadShare = 2000, 10
	maxDefaultBatchWait            = 15 * time.Minute
)

// A kind is the name of the tables that set up such senders.
type kind string

const (
	forwarder kind = "forward"
	notifier  kind = "notify"
)

// A plan is a sender as the settings describe it.
type plan struct {
	kind       kind
	name       string
	format, to string // for status
	settings   any    // all that it was made from, to see whether a reload changes it
	// destination is a hash of where it sends, by which it is known after a change of its name.
	destination string

	query        func() (store.Query, error)
	wants        func(*store.Record) bool // nil for all that the query picks
	fromEarliest bool
	open         func(*uplink.Budget) (receiver.Receiver[store.Record], error)

	maxRecords int           // in one request
	batchWait  time.Duration // after it has caught up
	burst      int           // how many batches may follow each other sooner than that
	dailyLimit int64
	// probesWithOne is for a receiver whose requests are large, and may be empty. After a failure
	// it gets a single record, so that an outage does not use up the link.
	probesWithOne bool
}

// id names its subscription.
func (p *plan) id() string { return string(p.kind) + "/" + p.name }

// title names it in messages.
func (p *plan) title() string {
	if p.kind == forwarder {
		return "forwarder " + p.name
	}
	return "notifier " + p.name
}

// noun is what it sends.
func (p *plan) noun() string {
	if p.kind == forwarder {
		return "record"
	}
	return "alert"
}

func (p *plan) subscription() (store.Subscription, error) {
	q, err := p.query()
	return store.Subscription{Name: p.id(), Query: q, FromOldest: p.fromEarliest, ManualCommit: true, ReportCaughtUp: true}, err
}

func (s *Set) plans(cfg *config.Config) (all []plan) {
	for _, name := range slices.Sorted(maps.Keys(cfg.Forwarders)) {
		all = append(all, planForwarder(name, cfg.Forwarders[name], cfg.Gateway))
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Notifiers)) {
		all = append(all, s.planNotifier(name, cfg.Notifiers[name], cfg.Gateway))
	}
	return all
}

func planForwarder(name string, given config.Forwarder, gateway string) plan {
	f, loadErr := given.Load() // serve has checked it, but another command may have no right to read its files
	p := plan{kind: forwarder, name: name, format: f.Format, to: f.URL.String(), settings: []any{f, gateway}, destination: hashDestination(given.Destination),
		fromEarliest: f.Start == "earliest", maxRecords: maxForwardedRecords, dailyLimit: f.DailyLimit.Bytes, probesWithOne: true}
	p.batchWait = f.BatchWait.Span
	if p.batchWait == 0 {
		p.batchWait, p.burst = batchWaitFor(p.dailyLimit), defaultBurst
	}
	p.query = func() (store.Query, error) {
		q := store.Query{Stream: f.Stream, Form: receiver.FormFor(f.Format)}
		if f.Where.SQL == "" {
			return q, nil
		}
		err := filters.Restrict(&q, f.Where.SQL, time.Now())
		return q, err
	}
	p.open = func(budget *uplink.Budget) (receiver.Receiver[store.Record], error) {
		if loadErr != nil {
			return nil, loadErr
		}
		return receiver.ForRecords(f, gateway, budget), nil
	}
	return p
}

func batchWaitFor(dailyLimit int64) time.Duration {
	if dailyLimit == 0 {
		return defaultBatchWait
	}
	requests := cmp.Or(dailyLimit/overheadShare/requestOverhead, 1)
	return min(max(24*time.Hour/time.Duration(requests), defaultBatchWait), maxDefaultBatchWait)
}

func hashDestination(d config.Destination, command ...string) string {
	return fmt.Sprintf("%016x", xxh3.HashString(fmt.Sprintf("%q %q %q", d.URL.Reveal(), d.URLFile, command)))
}
