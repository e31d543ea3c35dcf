package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"edgelog/internal/parse"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/keyring"
	"edgelog/internal/storage/wal"
	"edgelog/store/record"
)

// MaxBatchBytes is how much a Batch should hold, unless it is one record. It bounds the memory of parsing.
const MaxBatchBytes = pieceBytes

// patience is how long a write of which nothing is stored yet waits for its turn before ErrBusy.
const patience = 5 * time.Second

// A Batch is stored whole or not at all, together with its positions.
type Batch struct {
	parse.Options
	Stream string // if empty, the routes choose for each record

	Lines    []byte          // whole records, or else
	Messages []parse.Message // records whose bounds the source knows

	Positions []Position
	// Key, if set, makes the same batch under the same key store nothing a second time.
	Key   string
	Retry RetryRule
	IDs   []RecordID // none, or one for each message

	// mayNameStreams lets records choose their stream, as Append's caller could. A source's may not:
	// a device could then evade the routes.
	mayNameStreams bool
}

// A Receipt is for records that queries show, but that may not be on flash yet.
type Receipt struct {
	AppendResult
	Urgent    bool  // some record is an error or worse
	Conflicts []int // the messages, from 1, that were left out because their unique ids were taken

	store *Store
	log   *wal.Log // holds the records
	upTo  int64
}

// Sync returns once the receipt's records, and all that were written before them, are on flash.
func (r Receipt) Sync() error {
	if r.log == nil {
		return nil
	}
	if err := r.log.Sync(r.upTo); err != nil {
		return r.store.unavailable(err)
	}
	r.store.problems.set("write", nil)
	return nil
}

// Write stores a batch without waiting for the flash: acknowledge nothing before the Receipt's Sync.
// If it fails, nothing was stored.
func (s *Store) Write(ctx context.Context, batch Batch) (Receipt, error) {
	if err := checkOptions(batch.Options, batch.Stream); err != nil {
		return Receipt{}, err
	}
	if len(batch.IDs) > 0 && len(batch.IDs) != len(batch.Messages) {
		return Receipt{}, fmt.Errorf("%w: the batch has %d ids for %d messages", ErrInvalid, len(batch.IDs), len(batch.Messages))
	}
	c := s.newWriteCall(ctx)
	c.wantsUrgency = true
	err := c.writeUnique(batch)
	return c.Receipt, err
}

// A writeCall is one call of Write or Append, and sums up the batches that it has stored.
type writeCall struct {
	*Store
	Receipt
	ctx          context.Context
	line         int // of the next batch
	batches      int
	wantsUrgency bool
	held         int64 // of the disk budget, for the batch at hand
	overdrawn    bool  // no more room could be made, and it goes on only to finish
}

func (s *Store) newWriteCall(ctx context.Context) writeCall {
	return writeCall{Store: s, ctx: ctx, line: 1, Receipt: Receipt{store: s, AppendResult: AppendResult{Refused: []parse.Refusal{}}}}
}

// wait takes from ready. Only a call that has stored nothing yet is refused for waiting too long.
func (c *writeCall) wait(ready <-chan struct{}) error {
	select {
	case <-ready:
		return nil
	default:
	}
	var impatient <-chan time.Time
	if c.batches == 0 {
		impatient = time.After(patience)
	}
	select {
	case <-ready:
		return nil
	case <-impatient:
		return ErrBusy
	case <-c.ctx.Done():
		return context.Cause(c.ctx)
	case <-c.life.Done():
		return ErrClosed
	}
}

func (c *writeCall) write(batch *Batch, key keyring.Key) error {
	if c.ctx.Err() != nil {
		return context.Cause(c.ctx)
	}
	if c.mounted != nil {
		return fmt.Errorf("%w: a bucket that is read directly takes no records", ErrInvalid)
	}
	for _, position := range batch.Positions {
		if size := len(position.Name) + len(position.Value); size > maxPositionBytes {
			return fmt.Errorf("%w: the position %.80q takes %d bytes, and may take %d", ErrInvalid, position.Name, size, maxPositionBytes)
		}
	}
	if c.isLong(batch) {
		end, err := c.takeLongTurn()
		if err != nil {
			return err
		}
		defer end()
	} else if len(c.snapshotHeads()) > 1 && c.isStrained() {
		if err := c.awaitSeal(); err != nil {
			return err
		}
	}
	if err := c.wait(c.intake.turns); err != nil {
		return err
	}
	w := c.intake.takeWorker()
	defer c.intake.returnWorker(w)
	w.key, w.positions = key, batch.Positions
	if err := w.sort(batch, c.rules.Load(), c.line, c.options.Now()); err != nil {
		return err
	}
	w.chooseKeys(batch)
	if err := w.prepare(); err != nil {
		return err
	}
	c.Urgent = c.wantsUrgency && w.hasErrors()
	if err := c.holdRoom(w.diskCost(nil)); err != nil {
		return err
	}
	defer func() { c.ledger.Release(c.held) }()
	if err := c.commit(w); err != nil {
		return err
	}
	c.batches++
	c.line += w.Lines
	c.count(&w.Batch)
	c.Dropped += w.dropped
	return nil
}

func (w *intakeWorker) hasErrors() bool {
	for _, l := range w.lots {
		for _, b := range l.blocks {
			w.frame.Reset(b)
			if slices.ContainsFunc(w.frame.Part(block.Level).Texts, func(text []byte) bool { return block.LevelOf(text) >= record.Error }) {
				return true
			}
		}
	}
	return false
}
