// Package compact decides what to seal, merge and move to the cold tier, and when.
package compact

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"edgelog/cold"
	"edgelog/store"
)

// DefaultHotWindow is how long records stay on the gateway unless Options say otherwise.
const DefaultHotWindow = 30 * day

// Options set the policy.
type Options struct {
	Gateway   string           // starts the names of objects; the host name if empty
	ColdURL   string           // without it, only Flush moves records
	HotWindow time.Duration    // DefaultHotWindow if 0
	Now       func() time.Time // time.Now if nil
	Log       *slog.Logger     // silent if nil
}

// horizon is the record time before which the background moves records.
func (o *Options) horizon() int64 {
	if o.ColdURL == "" {
		return beforeAll
	}
	return o.Now().UnixNano() - int64(o.HotWindow)
}

// A Compactor looks after one store. Its methods are safe for concurrent use.
type Compactor struct {
	store   *store.Store
	tiers   *cold.Tiers
	options atomic.Pointer[Options]

	// One of each at a time. A flush takes merging only to get its segments ready, so a slow
	// upload blocks no merge.
	flushing, merging, listing *semaphore.Weighted
	leaving                    atomic.Pointer[run] // what the running flush will upload; merges keep off

	// Until a rebuilt catalog is relisted, segments of heads up to this may have an object that
	// nobody knows of. Merging one would double its records.
	headAtStart uint32

	tidier, flusher, relister *task
}

// New starts nothing. Without tiers, it only seals and merges.
func New(db *store.Store, tiers *cold.Tiers, opts Options) *Compactor {
	c := &Compactor{
		store:    db,
		tiers:    tiers,
		flushing: semaphore.NewWeighted(1),
		merging:  semaphore.NewWeighted(1),
		listing:  semaphore.NewWeighted(1),
		tidier:   newTask("sealing or merging"),
		flusher:  newTask("moving records to the cold tier"),
		relister: newTask("listing the cold tier"),
	}
	if db.Unlisted() {
		c.headAtStart = c.local().head()
	}
	c.SetOptions(opts)
	return c
}

// SetOptions replaces the options, and has whatever failed tried again at once.
func (c *Compactor) SetOptions(opts Options) {
	opts.HotWindow = cmp.Or(opts.HotWindow, DefaultHotWindow)
	if opts.Gateway == "" {
		host, _ := os.Hostname()
		opts.Gateway = cmp.Or(host, "gateway")
	}
	if opts.Now == nil {
		opts.Now = time.Now
	}
	if opts.Log == nil {
		opts.Log = slog.New(slog.DiscardHandler)
	}
	if c.options.Swap(&opts) != nil {
		c.hurry()
	}
}

// hurry has every task look again.
func (c *Compactor) hurry() {
	for _, task := range c.tasks() {
		task.hurry()
	}
}

func (c *Compactor) tasks() []*task { return []*task{c.tidier, c.flusher, c.relister} }

// Status is the state of the background work.
type Status struct {
	BacklogBytes    int64    `json:"upload_backlog_bytes"`
	BacklogSegments int      `json:"upload_backlog_segments"`
	Problems        []string `json:"-"` // to be shown with the store's
}

// Status makes no network call.
func (c *Compactor) Status() Status {
	backlog := c.due(c.options.Load().horizon())
	status := Status{BacklogBytes: backlog.bytes(), BacklogSegments: len(backlog)}
	for _, task := range c.tasks() {
		if problem := task.problem.Load(); problem != nil {
			status.Problems = append(status.Problems, *problem)
		}
	}
	return status
}

// Relist finds the cold objects again after the catalog was rebuilt. Otherwise it does nothing.
func (c *Compactor) Relist(ctx context.Context) error {
	if !c.store.Unlisted() {
		return nil
	}
	if c.tiers == nil {
		return errNoTiers
	}
	if err := c.listing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer c.listing.Release(1)
	if !c.store.Unlisted() {
		return nil
	}
	var objects []store.Object
	for _, home := range c.store.Homes() {
		found, err := c.tiers.List(ctx, home)
		if err != nil {
			return err
		}
		objects = append(objects, found...)
	}
	if err := c.store.Adopt(ctx, objects); err != nil {
		return err
	}
	c.hurry()
	return nil
}

func (c *Compactor) local() run {
	return run(c.store.Segments()).where(func(seg store.Segment) bool { return seg.FileBytes > 0 })
}
