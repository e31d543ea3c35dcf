// Package compact decides what to seal, merge, move to the cold tier and expire, and when.
package compact

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"edgelog/cold"
	"edgelog/store"
)

// A Compactor looks after one store. Its methods are safe for concurrent use.
type Compactor struct {
	store   *store.Store
	tiers   *cold.Tiers
	options atomic.Pointer[Options]

	// One of each at a time. A flush takes merging only to get its segments ready, so a slow upload
	// blocks no merge, and uploading for one object at a time, so a backlog blocks no writer.
	flushing, uploading, merging, listing, erasing *semaphore.Weighted

	leaving   atomic.Pointer[run] // what the running flush will upload; merges keep off
	outages   outages
	namesakes namesakes
	announced sync.Map     // the notices that this process has put and not deleted
	vanished  atomic.Int64 // records whose objects were found gone since the options were set

	tidier, flusher, relister, expirer, purger *task
}

// New starts nothing, but from now on makes room for the store's writers. Without tiers, it uploads nothing.
func New(db *store.Store, tiers *cold.Tiers, opts Options) *Compactor {
	c := &Compactor{
		store:     db,
		tiers:     tiers,
		flushing:  semaphore.NewWeighted(1),
		uploading: semaphore.NewWeighted(1),
		merging:   semaphore.NewWeighted(1),
		listing:   semaphore.NewWeighted(1),
		erasing:   semaphore.NewWeighted(1),
		tidier:    newTask("sealing or merging"),
		flusher:   newTask("moving records to the cold tier"),
		relister:  newTask("listing the cold tier"),
		expirer:   newTask("expiring records"),
		purger:    newTask("erasing deleted or expired records"),
	}
	c.SetOptions(opts)
	db.SetRelief(c.relieve)
	if tiers != nil {
		tiers.SetBudgets(cold.Budgets{Ledger: db, UploadRate: c.uploadRate})
	}
	return c
}

// SetOptions replaces the options, and has whatever failed tried again at once.
func (c *Compactor) SetOptions(opts Options) {
	opts.fillDefaults()
	c.store.SetDisk(opts.Disk)
	// A service's log always tells, even of a change that a command has seen first.
	if changed := c.store.SetRetention(opts.retentions()); changed || !opts.OnDemand {
		for _, pending := range c.store.PendingRetentions() {
			opts.logPending(pending)
		}
	}
	if c.options.Swap(&opts) != nil {
		c.outages.clear()
		c.vanished.Store(0)
		c.hurry()
	}
}

// hurry has every task look again.
func (c *Compactor) hurry() {
	for _, task := range c.tasks() {
		task.hurry()
	}
}

func (c *Compactor) tasks() []*task {
	return []*task{c.tidier, c.flusher, c.relister, c.expirer, c.purger}
}

// Upkeep is the state of the background work.
type Upkeep struct {
	BacklogBytes    int64 `json:"upload_backlog_bytes"`
	BacklogSegments int   `json:"upload_backlog_segments"`
	UploadsPaused   bool  `json:"uploads_paused,omitempty"` // by the schedule
	DoomedObjects   int   `json:"objects_to_delete"`
	BorrowedObjects int   `json:"borrowed_objects,omitempty"`
	store.Space
	PendingRetentions []store.PendingRetention `json:"pending_retentions,omitempty"`

	Expired  store.Removal `json:"expired"`
	Dropped  store.Removal `json:"dropped"` // to make room
	Advice   []string      `json:"advice,omitempty"`
	Failures []string      `json:"-"` // to be shown with the store's problems
}

// Status makes no network call.
func (c *Compactor) Status() Upkeep {
	opts := c.options.Load()
	rates, _ := opts.rates()
	status := Upkeep{Space: c.store.Space(), UploadsPaused: rates.Upload == Paused, DoomedObjects: len(c.deletable())}
	status.Advice = c.namesakes.all()
	status.Expired, status.Dropped = c.store.Removed()
	status.PendingRetentions = c.store.PendingRetentions()
	for _, stream := range c.local().byStream() {
		backlog := c.backlog(opts, stream)
		status.BacklogBytes, status.BacklogSegments = status.BacklogBytes+backlog.bytes(), status.BacklogSegments+len(backlog)
	}
	status.BorrowedObjects = len(run(c.store.Segments()).where(func(seg store.Segment) bool { return verified(seg) && seg.Object.Borrowed }))
	for _, task := range c.tasks() {
		if problem := task.problem.Load(); problem != nil {
			status.Failures = append(status.Failures, *problem)
		}
	}
	if records := c.vanished.Load(); records > 0 {
		status.Failures = append(status.Failures, vanishedProblem(records))
	}
	return status
}

// AbsentFolders says why each folder tier that has objects cannot be reached. It makes no network call.
func (c *Compactor) AbsentFolders(ctx context.Context) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		tried := map[string]bool{}
		for _, seg := range c.store.Segments() {
			if c.tiers == nil || seg.Object == nil || tried[seg.Object.Tier] || !strings.HasPrefix(seg.Object.Tier, "file:") {
				continue
			}
			tried[seg.Object.Tier] = true
			if err := c.probe(ctx, seg.Object.Tier); errors.Is(err, store.ErrUnreachable) && !yield(seg.Object.Tier, err) {
				return
			}
		}
	}
}

// probe tries a tier under each name that this gateway has used there, since its keys may be confined to one.
func (c *Compactor) probe(ctx context.Context, url string) (err error) {
	for _, home := range slices.Backward(c.store.Homes()) {
		if home.Tier != url {
			continue
		}
		if err = c.tiers.Probe(ctx, home); err == nil {
			break
		}
	}
	return err
}

func (c *Compactor) local() run {
	return slices.DeleteFunc(c.store.Segments(), func(seg store.Segment) bool { return seg.FileBytes == 0 })
}
