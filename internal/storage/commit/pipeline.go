// Package commit makes batches durable and visible. It appends each to the write-ahead log and adds it
// to the active head. When that is full it starts another, and seals the full one into segments.
//
// Each head has one log file. A new log starts with every key and position, so older ones can go.
package commit

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"edgelog/internal/memory"
	"edgelog/internal/storage/arrival"
	"edgelog/internal/storage/batch"
	"edgelog/internal/storage/clock"
	"edgelog/internal/storage/dedupe"
	"edgelog/internal/storage/evidence"
	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/head"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/quota"
	"edgelog/internal/storage/retrykeys"
	"edgelog/internal/storage/rules"
	"edgelog/internal/storage/segment"
	"edgelog/internal/storage/wal"
	"edgelog/internal/vfs"
	"edgelog/internal/wake"
	"edgelog/store/record"
)

// Options are what a pipeline works with.
type Options struct {
	FS         vfs.FS
	Dir        string // of the logs
	HeadMemory int    // for each of the two heads, with what sealing it takes

	Memory     *memory.Accountant
	Heads      *head.List
	Arrivals   *arrival.Orders
	Duplicates *dedupe.Filter
	Manifest   *manifest.Manifest
	Builder    *segment.Builder
	Disk       *quota.Disk
	Evidence   *evidence.Folder
	Problems   *fault.Problems
	Clock      *clock.Clock
	Log        *slog.Logger
}

// A Pipeline is safe for concurrent use.
type Pipeline struct {
	options  Options
	logBytes atomic.Int64 // of all the generations

	wakeSealer  wake.Signal
	sealMoved   wake.Signal
	closing     chan struct{}
	sealerEnded chan struct{}

	// mutex orders commits, and guards what follows. It is held while a batch is written to the log, but not
	// while it is synced, and not while a head is sealed.
	mutex       sync.Mutex
	generations []*generation // oldest first; all but the last are frozen, and wait to be sealed
	keys        retrykeys.Ring
	positions   positions
	sealAttempt chan struct{} // closed, and replaced, when an attempt ends
	sealErr     error         // of the last attempt
	isRetiring  bool          // a head is sealed, and its log is being removed
	closed      bool
}

// A generation is a head and its log.
type generation struct {
	*head.Head
	log      *wal.Log      // nil until the first write
	replayed *wal.Replayed // if its log was there at the start

	written       bool         // its log has grown, if only by positions
	logIncomplete bool         // its log may lack records that its head has
	late          int          // records that came far out of order; set when it is frozen
	sealedRows    atomic.Int64 // about how many its seal has written
	lastArrival   time.Duration
	diskHeld      int64 // of the quota, for its log and its segments
}

func (g *generation) isFull(limit int) bool {
	return (g.Rows() > 0 || g.written) && (g.Memory() >= limit || g.logBytes() >= int64(limit))
}

func (g *generation) logFailed() bool { return g.log != nil && g.log.Err() != nil }

func (g *generation) logBytes() int64 {
	switch {
	case g.log != nil:
		return g.log.End()
	case g.replayed != nil:
		return g.replayed.Size
	}
	return 0
}

func (p *Pipeline) active() *generation { return p.generations[len(p.generations)-1] }

func (p *Pipeline) logPath(serial uint32) string { return wal.Path(p.options.Dir, serial) }

// LogBytes is the size of the unsealed heads' logs. It does not wait for a commit.
func (p *Pipeline) LogBytes() int64 { return p.logBytes.Load() }

func (p *Pipeline) countLogBytes() {
	var total int64
	for _, g := range p.generations {
		total += g.logBytes()
	}
	p.logBytes.Store(total)
}

// ErrKeyTaken says that another writer stored one of a batch's RecordKeys while the batch was being parsed.
var ErrKeyTaken = errors.New("a record's id was taken meanwhile")

// A Result says what became of a batch.
type Result struct {
	Stored     int
	Duplicates int
	IsRetry    bool  // its key was known, so all its records are among the duplicates
	DiskTaken  int64 // of what the caller held; the pipeline gives it back after the seal
	Pending    Pending
}

// Commit adds a prepared batch to the log and the head, less the records that the gateway already has.
// Queries see it at once, but it is on flash only after the result's Sync. If Commit fails, nothing was stored.
//
// The caller holds diskHeld of the quota for it. The context matters only while it waits for a seal.
func (p *Pipeline) Commit(ctx context.Context, b *batch.Batch, diskHeld int64) (result Result, err error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	defer p.countLogBytes()
	p.keepPaceWithSeal(ctx)
	g, err := p.generationWithRoom(ctx)
	if err != nil {
		return result, err
	}
	// Even a batch that adds nothing waits for the log: what it repeats may not be synced yet. What is
	// in earlier logs is safe, or this one would not be open.
	result.Pending = Pending{p, g.log, g.log.End()}
	offered := b.Rows()
	if p.keys.Has(b.Key) {
		result.Duplicates, result.IsRetry = offered, true
		return result, nil
	}
	if slices.ContainsFunc(b.RecordKeys, p.keys.Has) {
		return Result{}, ErrKeyTaken
	}
	newStreams, err := p.admitStreams(g, b)
	if err != nil {
		return Result{}, err
	}
	if err := p.options.Duplicates.Drop(b); err != nil {
		return Result{}, err
	}
	result.Stored = b.Rows()
	result.Duplicates = offered - result.Stored
	if result.Stored == 0 && len(b.Positions) == 0 && b.Key != retrykeys.Forget {
		return result, nil
	}

	result.DiskTaken = min(b.DiskCost(newStreams), diskHeld)
	g.diskHeld += result.DiskTaken
	if result.Pending.upTo, err = p.appendToLog(g, b); err != nil {
		return Result{DiskTaken: result.DiskTaken}, p.NoteWriteFailure(err)
	}
	arrived := head.Arrival{Wall: p.options.Clock.Wall(), Running: g.lastArrival}
	for _, group := range b.Groups {
		for i, opened := range group.Blocks {
			g.Add(group.Stream, opened, group.Parsed[i].Times, arrived)
		}
	}
	if g.isFull(p.options.HeadMemory) {
		p.tryFreeze()
	}
	return result, nil
}

// generationWithRoom returns one that has room and a log. It lets go of the mutex while it waits for a seal.
func (p *Pipeline) generationWithRoom(ctx context.Context) (*generation, error) {
	for {
		if p.closed {
			return nil, fault.ErrClosed
		}
		g := p.active()
		if g.isFull(p.options.HeadMemory) || p.isShortOfMemory() || g.logFailed() || p.isDueForRetention(g) {
			if p.tryFreeze() {
				continue
			}
		} else if err := p.openLog(); !errors.Is(err, errUnsafeHead) {
			return g, p.NoteWriteFailure(err)
		}
		if p.sealErr != nil {
			return nil, p.NoteWriteFailure(p.sealErr)
		}
		if err := p.awaitSealAttempt(ctx); err != nil {
			return nil, err
		}
	}
}

// isShortOfMemory reports that the heads must grow no more until a seal has made room for other work.
// While seals fail, waiting would free nothing.
func (p *Pipeline) isShortOfMemory() bool {
	return p.sealErr == nil && p.options.Memory.ShouldShrink(memory.Head)
}

// isDueForRetention reports that the head's first records would expire late if it took any more.
func (p *Pipeline) isDueForRetention(g *generation) bool {
	retentions := p.options.Manifest.Current().Retentions
	if len(retentions) == 0 {
		return false
	}
	now := p.options.Clock.Now()
	for stream := range g.Streams {
		if retentions[stream].UntilSeal(g.Since().Running, now) <= 0 {
			return true
		}
	}
	return false
}

// admitStreams counts the batch's streams that the head lacks. It refuses one past rules.MaxStreams, of
// which one is kept for the default. edgelog's own streams are always admitted.
func (p *Pipeline) admitStreams(g *generation, b *batch.Batch) (newStreams int, err error) {
	var known map[string]bool
	for _, group := range b.Groups {
		if g.Has(group.Stream) || len(group.Blocks) == 0 {
			continue
		}
		newStreams++
		if group.Stream == record.DefaultStream || slices.Contains(record.OwnStreams, group.Stream) {
			continue
		}
		if known == nil {
			known = p.knownStreams()
		}
		if !known[group.Stream] && len(known) >= rules.MaxStreams {
			return 0, fmt.Errorf("%w: %q would be one stream more than the %d that a gateway can have: tell devices apart by their id or type, not by stream",
				fault.ErrInvalid, group.Stream, rules.MaxStreams)
		}
		known[group.Stream] = true
	}
	return newStreams, nil
}

func (p *Pipeline) knownStreams() map[string]bool {
	known := map[string]bool{record.DefaultStream: true}
	for _, g := range p.generations {
		for stream := range g.Streams {
			known[stream] = true
		}
	}
	for _, stream := range p.options.Manifest.Current().Streams() {
		known[stream] = true
	}
	return known
}

// writing names the problem of a commit that failed.
const writing = "write"

// NoteWriteFailure wraps a failure to write, and keeps it as a problem until a write is next synced.
func (p *Pipeline) NoteWriteFailure(err error) error {
	if err == nil {
		return nil
	}
	if !errors.Is(err, fault.ErrUnavailable) {
		err = fmt.Errorf("%w: %w", fault.ErrUnavailable, err)
	}
	p.options.Problems.Set(writing, err)
	return err
}

// CheckWritable says why commits are being refused, or returns nil. After a refusal it looks whether a batch
// of that cost would be taken now, so that it recovers even if no more come. Otherwise it touches no file.
func (p *Pipeline) CheckWritable(ctx context.Context, diskCost int64) error {
	refusal := p.options.Problems.Of(writing)
	if refusal == "" {
		return nil
	}
	if !p.options.Disk.Hold(diskCost, quota.Ordinary) {
		return errors.New(refusal)
	}
	defer p.options.Disk.Release(diskCost)
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if _, err := p.generationWithRoom(ctx); err != nil {
		return err
	}
	p.options.Problems.Set(writing, nil)
	return nil
}

// HasKeys reports for each key whether a recent batch had it.
func (p *Pipeline) HasKeys(keys []retrykeys.Key) []bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	known := make([]bool, len(keys))
	for i, key := range keys {
		known[i] = p.keys.Has(key)
	}
	return known
}

// ForgetRetries lets records that were deleted be sent again. A deletion must work on a full disk, so this
// does not fail: if the log refuses it, the keys stay forgotten only if a new log starts before a restart.
func (p *Pipeline) ForgetRetries(ctx context.Context) {
	p.mutex.Lock()
	isNeeded := p.keys.CanForget()
	p.keys.Add(retrykeys.Forget)
	p.mutex.Unlock()

	if b := (batch.Batch{Key: retrykeys.Forget}); isNeeded && b.Prepare() == nil {
		if result, err := p.Commit(ctx, &b, 0); err == nil {
			_ = result.Pending.Sync() // status lists a failure
		}
	}
}
