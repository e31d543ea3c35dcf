// Package compact decides what to seal, merge, move to the cold tier and expire, and when.
package compact

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"edgelog/cold"
	"edgelog/compact/expire"
	"edgelog/compact/upload"
	"edgelog/internal/storage"
	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/quota"
	"edgelog/internal/storage/reader"
)

// A Compactor looks after one folder. Its methods are safe for concurrent use.
//
// Each of its parts does one kind of work, one job at a time. No part waits for a flusher, an eraser or a
// lister, so those may use the others.
type Compactor struct {
	*shared
	merger     *merger
	tierWriter *tierWriter
	room       *roomMaker
	lister     *lister
	flusher    *flusher
	eraser     *eraser
	catchUp    catchUp
}

// shared is what all the parts of a Compactor work with.
type shared struct {
	folder  *storage.Folder
	reader  *reader.Reader
	tiers   *cold.Tiers
	pacer   *cold.Pacer
	options atomic.Pointer[Options]

	mergeTask, flushTask, listTask, expireTask, eraseTask *task
}

// New starts nothing: see Run. Without tiers, it uploads nothing.
func New(folder *storage.Folder, records *reader.Reader, tiers *cold.Tiers, opts Options) *Compactor {
	s := &shared{
		folder: folder, reader: records, tiers: tiers,
		mergeTask:  newTask("sealing or merging"),
		flushTask:  newTask("moving records to the cold tier"),
		listTask:   newTask("listing the cold tier"),
		expireTask: newTask("expiring records"),
		eraseTask:  newTask("erasing deleted or expired records"),
	}
	s.pacer = cold.NewPacer(s.uploadRate)
	c := &Compactor{shared: s, catchUp: catchUp{busy: semaphore.NewWeighted(1)}}
	c.merger = &merger{shared: s, busy: semaphore.NewWeighted(1)}
	c.tierWriter = &tierWriter{shared: s, busy: semaphore.NewWeighted(1)}
	c.lister = &lister{shared: s, busy: semaphore.NewWeighted(1)}
	c.eraser = &eraser{shared: s, tierWriter: c.tierWriter, busy: semaphore.NewWeighted(1)}
	c.room = &roomMaker{shared: s, merger: c.merger, tierWriter: c.tierWriter}
	c.room.life, c.room.stop = context.WithCancelCause(context.Background())
	c.flusher = &flusher{shared: s, merger: c.merger, tierWriter: c.tierWriter, lister: c.lister, room: c.room, busy: semaphore.NewWeighted(1)}
	c.SetOptions(opts)
	return c
}

// Close ends the work that MakeRoom began. Run ends with its own context.
func (c *Compactor) Close() { c.room.close() }

// Pacer lets other uploads, such as exports, share the upload rate.
func (c *Compactor) Pacer() *cold.Pacer { return c.pacer }

// SetOptions replaces the options, and has whatever failed tried again at once.
func (c *Compactor) SetOptions(opts Options) {
	opts.fillDefaults()
	opts.clock = c.folder.Clock.Wall
	c.folder.Disk.SetLimit(opts.Disk)
	// A service's log always tells, even of a change that a command has seen first.
	if changed := expire.SetRetention(c.folder, opts.retentions()); changed || !opts.OnDemand {
		for _, pending := range expire.PendingRetentions(c.folder) {
			logPending(c.folder.Log, pending)
		}
	}
	if c.options.Swap(&opts) != nil {
		c.room.forgetOutages()
		c.tierWriter.vanished.Store(0)
		c.hurry()
	}
}

// RetryNow has whatever is failing tried again at once.
func (c *Compactor) RetryNow() {
	c.room.forgetOutages()
	c.hurry()
}

// hurry has every task look again.
func (s *shared) hurry() {
	for _, task := range s.tasks() {
		task.hurry()
	}
}

func (s *shared) tasks() []*task {
	return []*task{s.mergeTask, s.flushTask, s.listTask, s.expireTask, s.eraseTask}
}

// Upkeep is the state of the background work.
type Upkeep struct {
	BacklogBytes     int64 `json:"upload_backlog_bytes"`
	BacklogSegments  int   `json:"upload_backlog_segments"`
	UploadsPaused    bool  `json:"uploads_paused,omitempty"` // by the schedule
	ObjectsToDelete  int   `json:"objects_to_delete"`
	BorrowedObjects  int   `json:"borrowed_objects,omitempty"`
	EncryptedObjects int   `json:"encrypted_objects"`
	PlainObjects     int   `json:"plain_objects"`
	quota.Space
	PendingRetentions []expire.PendingRetention `json:"pending_retentions,omitempty"`

	Expired  manifest.Removal `json:"expired"`
	Dropped  manifest.Removal `json:"dropped"` // to make room
	Advice   []string         `json:"advice,omitempty"`
	Retries  []Retry          `json:"retries,omitempty"`
	Failures []string         `json:"-"` // to be shown with the store's problems
}

// Status makes no network call.
func (c *Compactor) Status() Upkeep {
	opts := c.options.Load()
	rates, _ := opts.rates()
	status := Upkeep{Space: c.folder.Disk.Measure(), UploadsPaused: rates.Upload == Paused, ObjectsToDelete: len(c.deletable())}
	status.Advice = c.lister.namesakes.all()
	status.Expired, status.Dropped = c.folder.Manifest.Removed()
	status.PendingRetentions = expire.PendingRetentions(c.folder)
	for _, stream := range c.local().byStream() {
		backlog := c.backlog(opts, stream)
		status.BacklogBytes, status.BacklogSegments = status.BacklogBytes+backlog.bytes(), status.BacklogSegments+len(backlog)
	}
	v := c.version()
	for _, chunk := range v.Chunks() {
		status.BorrowedObjects += chunk.Borrowed
		status.EncryptedObjects += chunk.Encrypted
		status.PlainObjects += chunk.Len() - chunk.Encrypted
	}
	for _, seg := range v.Local() {
		if seg.IsUploaded() && seg.Object.Borrowed {
			status.BorrowedObjects++
		}
		if seg.IsUploaded() && seg.Object.Encrypted {
			status.EncryptedObjects++
		} else if seg.IsUploaded() {
			status.PlainObjects++
		}
	}
	for _, task := range c.tasks() {
		if problem := task.problem.Load(); problem != nil {
			status.Failures, status.Retries = append(status.Failures, problem.Problem), append(status.Retries, *problem)
		}
	}
	if records := c.tierWriter.vanished.Load(); records > 0 {
		status.Failures = append(status.Failures, vanishedProblem(records))
	}
	return status
}

// AbsentFolders says why each folder tier that has objects cannot be reached. It makes no network call.
func (c *Compactor) AbsentFolders(ctx context.Context) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for _, tier := range c.version().Tiers() {
			if c.tiers == nil || !strings.HasPrefix(tier, "file:") {
				continue
			}
			if err := c.probe(ctx, tier); errors.Is(err, fault.ErrUnreachable) && !yield(tier, err) {
				return
			}
		}
	}
}

// probe tries a tier under each name that this gateway has used there, since its keys may be confined to one.
func (s *shared) probe(ctx context.Context, url string) (err error) {
	for _, home := range slices.Backward(s.version().Homes) {
		if home.Tier != url {
			continue
		}
		if err = s.tiers.Probe(ctx, home); err == nil {
			break
		}
	}
	return err
}

func (s *shared) version() *manifest.Version { return s.folder.Manifest.Current() }

func (s *shared) steps() upload.Steps { return upload.Steps{Folder: s.folder} }

// uploader reaches a tier, for uploads at the rate of the options.
func (s *shared) uploader(ctx context.Context, url string) (*cold.Uploader, error) {
	uploader, err := s.tiers.Uploader(ctx, s.steps(), url, s.options.Load().Gateway)
	if err != nil {
		return nil, err
	}
	uploader.Pacer = s.pacer
	return uploader, nil
}

func (s *shared) isErasing() bool { return len(s.version().Tombstones) > 0 }

// local lists the segments that have a file, by stream and then by oldest time.
func (s *shared) local() run {
	v, now := s.version(), s.folder.Clock.Now()
	segments := make(run, len(v.Local()))
	for i, seg := range v.Local() {
		segments[i] = entry{Segment: seg, Damaged: s.folder.Files.Damage(seg.ID) != nil, Cohort: v.Retentions.Cohort(&seg.Info, now)}
	}
	return segments
}
