// Package ingest turns what a sender gives into committed batches. It cuts a body into pieces, parses
// each, divides its records among the streams, holds room for them on the disk, and commits them.
//
// All of that but the commit runs beside other writers. A writer may wait for memory, for one of the parsers,
// for room in the disk budget, and in the commit for a seal.
package ingest

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"edgelog/internal/memory"
	"edgelog/internal/parse"
	"edgelog/internal/storage"
	"edgelog/internal/storage/batch"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/commit"
	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/quota"
	"edgelog/internal/storage/retrykeys"
	"edgelog/internal/storage/rules"
	"edgelog/store/record"
)

// MaxBatchBytes is how much a Batch should hold, unless it is one record. It bounds the memory of parsing.
const MaxBatchBytes = 256 << 10

// maxOwnOverdraft bounds the room that the program's own records may hold past the disk budget, so that an alert can say that the disk is full.
const maxOwnOverdraft = 8 << 20

// patience is how long a write of which nothing is stored yet waits for its turn before ErrBusy.
const patience = 5 * time.Second

const (
	// maxParsers bounds the cores that parse, and the batches that are parsed and wait for their commit.
	maxParsers = 4
	// A parsed batch is held as blocks, as a log entry and as that entry compressed.
	parsedCopies = 3
	// Parsing also holds it as values and as columns.
	parsingCopies = 5
)

// A RoomMaker frees room in the disk budget until need bytes are free, or says why it cannot.
type RoomMaker interface {
	MakeRoom(ctx context.Context, need int64) error
}

// An Ingester is safe for concurrent use.
type Ingester struct {
	folder  *storage.Folder
	room    RoomMaker
	parsers *semaphore.Weighted
	workers spares[worker]
	pieces  spares[[pieceBytes]byte]

	ownOverdraft atomic.Int64 // since there last was room
	growth       growth
}

// New makes an ingester for a folder.
func New(folder *storage.Folder, room RoomMaker) *Ingester {
	return &Ingester{folder: folder, room: room, parsers: semaphore.NewWeighted(int64(min(runtime.GOMAXPROCS(0), maxParsers)))}
}

// A Batch is stored whole or not at all, together with its positions.
type Batch struct {
	parse.Options
	Stream string // if empty, the routes choose for each record

	Lines    []byte          // whole records, or else
	Messages []parse.Message // records whose bounds the source knows

	Positions []batch.Position
	// Key, if set, makes the same batch under the same key store nothing a second time.
	Key   string
	Retry RetryRule
	IDs   []RecordID // none, or one for each message

	// IsOwn marks records that the program made itself. Only those may go to a stream such as _alerts.
	IsOwn bool

	// mayNameStreams lets records choose their stream, as Append's caller could. A source's may not:
	// a device could then evade the routes.
	mayNameStreams bool
}

// A Receipt is for records that queries show, but that may not be on flash yet.
type Receipt struct {
	AppendResult
	Urgent    bool  // some record is an error or worse
	Conflicts []int // the messages, from 1, that were left out because their unique ids were taken

	pending commit.Pending
}

// Sync returns once the receipt's records, and all that were written before them, are on flash.
func (r Receipt) Sync() error { return r.pending.Sync() }

// Write stores a batch without waiting for the flash: acknowledge nothing before the Receipt's Sync.
// If it fails, nothing was stored.
func (in *Ingester) Write(ctx context.Context, b Batch) (Receipt, error) {
	if err := b.check(); err != nil {
		return Receipt{}, err
	}
	if len(b.Positions) > 0 && len(b.Lines)+len(b.Messages)+len(b.Key) == 0 {
		return in.writePositions(ctx, b.Positions)
	}
	c := in.newCall(ctx)
	c.wantsUrgency, c.isOwn = true, b.IsOwn
	err := c.writeUnique(b)
	return c.Receipt, err
}

// writePositions needs no room in the disk budget, so a subscriber can still pass on what a full disk holds.
func (in *Ingester) writePositions(ctx context.Context, positions []batch.Position) (receipt Receipt, err error) {
	if ctx.Err() != nil {
		return Receipt{}, context.Cause(ctx)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fault.ErrBusy)
	defer cancel()
	receipt.pending, err = in.folder.Commits.CommitPositions(ctx, positions)
	return receipt, err
}

func (b *Batch) check() error {
	if len(b.IDs) > 0 && len(b.IDs) != len(b.Messages) {
		return fmt.Errorf("%w: the batch has %d ids for %d messages", fault.ErrInvalid, len(b.IDs), len(b.Messages))
	}
	for _, position := range b.Positions {
		if size := len(position.Name) + len(position.Value); size > batch.MaxPositionBytes {
			return fmt.Errorf("%w: the position %.80q takes %d bytes, and may take %d", fault.ErrInvalid, position.Name, size, batch.MaxPositionBytes)
		}
	}
	return rules.CheckOptions(b.Options, b.Stream)
}

func (b *Batch) size() int64 {
	size := len(b.Lines)
	for i := range b.Messages {
		size += len(b.Messages[i].Body)
		for _, label := range b.Messages[i].Labels {
			size += len(label.Value)
		}
	}
	return int64(size)
}

// CheckWritable says why writes are being refused, or returns nil.
func (in *Ingester) CheckWritable(ctx context.Context) error {
	const fullBatchCost = 3*MaxBatchBytes + quota.SegmentOverhead
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fault.ErrBusy)
	defer cancel()
	return in.folder.Commits.CheckWritable(ctx, fullBatchCost)
}

// A call is one Write or Append, and sums up the batches that it has stored.
type call struct {
	Receipt
	in           *Ingester
	ctx          context.Context
	line         int // of the next batch
	batches      int
	wantsUrgency bool
	isOwn        bool // see Batch.IsOwn
	overdrawn    bool // no more room could be made on the disk, and it goes on only to finish
}

func (in *Ingester) newCall(ctx context.Context) call {
	return call{in: in, ctx: ctx, line: 1, Receipt: Receipt{AppendResult: AppendResult{Refused: []parse.Refusal{}}}}
}

// patient gives the context for one wait. It has a timeout only while the call has stored nothing: refusing
// a body halfway would make its sender repeat the records that are already stored.
func (c *call) patient() (context.Context, context.CancelFunc) {
	if c.batches > 0 {
		return c.ctx, func() {}
	}
	return context.WithTimeoutCause(c.ctx, patience, fault.ErrBusy)
}

// grow adds to a claim, and waits for the memory if it must.
func (c *call) grow(claim *memory.Claim, bytes int64) error {
	if claim.TryGrow(bytes) {
		return nil
	}
	ctx, cancel := c.patient()
	defer cancel()
	return claim.Grow(ctx, bytes)
}

// takeWorker waits for one of the parsers. Give it back with returnWorker.
func (c *call) takeWorker() (*worker, error) {
	if !c.in.parsers.TryAcquire(1) {
		ctx, cancel := c.patient()
		defer cancel()
		if c.in.parsers.Acquire(ctx, 1) != nil {
			return nil, context.Cause(ctx)
		}
	}
	return c.in.workers.get(), nil
}

func (c *call) returnWorker(w *worker) {
	if !c.in.folder.Memory.IsShort() {
		w.reset()
		c.in.workers.put(w)
	}
	c.in.parsers.Release(1)
}

// write takes one batch from bytes to the log.
func (c *call) write(b *Batch, key retrykeys.Key) error {
	if c.ctx.Err() != nil {
		return context.Cause(c.ctx)
	}
	claim := c.in.folder.Memory.Claim(memory.Batch)
	if err := c.grow(&claim, parsedCopies*c.in.growth.expect(b.size())); err != nil {
		return err
	}
	defer claim.Release()
	w, err := c.takeWorker()
	if err != nil {
		return err
	}
	defer c.returnWorker(w)
	if err := c.parse(w, b, key); err != nil {
		return err
	}
	if err := c.commit(&w.batch); err != nil {
		return err
	}
	c.batches++
	c.line += w.router.Lines
	c.count(&w.router.Batch)
	c.Dropped += w.router.dropped
	return nil
}

// parse makes the worker's batch ready to commit. It gives back the memory of parsing before that, since a commit
// may wait for a seal, which may need the same memory.
func (c *call) parse(w *worker, b *Batch, key retrykeys.Key) error {
	claim := c.in.folder.Memory.Claim(memory.Work)
	if err := c.grow(&claim, parsingCopies*c.in.growth.expect(b.size())); err != nil {
		return err
	}
	defer claim.Release()
	defer w.router.parser.Trim()

	if err := w.router.route(b, c.in.folder.Rules(), c.line, c.in.folder.Clock.Wall()); err != nil {
		return err
	}
	c.in.growth.observe(b.size(), w.router.groups)
	for i := 0; i < len(w.router.groups) && !b.IsOwn; i++ {
		if err := c.in.folder.Rules().CheckSender(w.router.groups[i].Stream, c.in.folder.Streams); err != nil {
			return err
		}
	}
	w.batch.Groups, w.batch.Positions, w.batch.Key = w.router.groups, b.Positions, key
	w.chooseKeys(b)
	if err := w.batch.Prepare(); err != nil {
		return err
	}
	c.Urgent = c.wantsUrgency && w.hasErrors()
	return nil
}

func (c *call) commit(b *batch.Batch) error {
	held := b.DiskCost(len(b.Groups))
	if err := c.holdRoom(held); err != nil {
		return err
	}
	ctx, cancel := c.patient()
	defer cancel()
	result, err := c.in.folder.Commits.Commit(ctx, b, held)
	c.in.folder.Disk.Release(held - result.DiskTaken)
	if err != nil {
		return err
	}
	c.pending, c.Accepted, c.Duplicates = result.Pending, c.Accepted+result.Stored, c.Duplicates+result.Duplicates
	if result.IsRetry {
		c.Replayed += result.Duplicates
	}
	return nil
}

// holdRoom waits for as long as room is being made, since giving up would only bring the batch back.
func (c *call) holdRoom(bytes int64) error {
	for {
		priority := quota.Ordinary
		if c.overdrawn {
			priority = quota.Finishing
		}
		if c.in.folder.Disk.Hold(bytes, priority) {
			if priority == quota.Ordinary {
				c.in.ownOverdraft.Store(0)
			}
			return nil
		}
		switch err := c.in.room.MakeRoom(c.ctx, bytes); {
		case err == nil:
		case c.ctx.Err() != nil:
			return context.Cause(c.ctx)
		case errors.Is(err, fault.ErrClosed):
			return fault.ErrClosed
		case c.in.folder.Disk.Hold(bytes, priority): // the attempt that failed may have been for a larger batch
			return nil
		case (c.batches > 0 || c.isOwn) && !c.overdrawn: // refused now, its sender would repeat what is stored
			c.overdrawn = true
		case c.isOwn && c.in.ownOverdraft.Add(bytes) <= maxOwnOverdraft:
			c.in.folder.Disk.Overdraw(bytes)
			return nil
		default:
			return c.in.folder.Commits.NoteWriteFailure(err)
		}
	}
}

// A worker has the memory for parsing one batch and making it ready to commit.
type worker struct {
	router router
	batch  batch.Batch
}

func (w *worker) hasErrors() bool {
	frame := &w.router.frame
	for _, group := range w.batch.Groups {
		for _, b := range group.Blocks {
			frame.Reset(b)
			if slices.ContainsFunc(frame.Part(block.Level).Texts, func(text []byte) bool { return block.LevelOf(text) >= record.Error }) {
				return true
			}
		}
	}
	return false
}

// reset lets go of the batch, and of the buffers that a long record made grow.
func (w *worker) reset() {
	clear(w.router.groups)
	w.router.batch, w.router.judged = nil, nil
	if wasLarge := w.batch.Reset(pieceBytes); wasLarge {
		w.router.frame = block.Frame{}
	}
}
