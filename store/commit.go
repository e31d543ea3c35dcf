package store

import (
	"errors"
	"fmt"
	"slices"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/keyring"
	"edgelog/internal/storage/wal"
)

// A writer is the state under the writing lock.
type writer struct {
	keys       keyring.Ring
	positions  positions
	lateness   lateness
	frame      block.Frame
	apartFrame block.Frame // for the blocks of a recall, while frame is in use
	gatherer   block.Gatherer
}

// active returns the head that takes records.
func (s *Store) active() *head {
	s.view.Lock()
	defer s.view.Unlock()
	return s.heads[len(s.heads)-1]
}

// commit adds a batch to the log and the head, less what the store already has. It does not sync.
func (c *writeCall) commit(w *intakeWorker) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	h, err := c.makeRoom()
	if err != nil {
		return err
	}
	// Even a batch that adds nothing waits for the log: what it repeats may not be synced yet. What is
	// in earlier logs is safe, or this one would not be open.
	c.log, c.upTo = h.log, h.log.End()
	offered := w.rows()
	if c.writer.keys.Has(w.key) {
		c.Duplicates, c.Replayed = c.Duplicates+offered, c.Replayed+offered
		return nil
	}
	if slices.ContainsFunc(w.recordKeys, c.writer.keys.Has) {
		return errIDTaken
	}
	if err := c.admitStreams(h, w.lots); err != nil {
		return err
	}
	if err := c.dropDuplicates(h, w); err != nil {
		return err
	}
	if w.rows() > 0 || len(w.positions) > 0 || w.key == keyring.Forget {
		if err := c.noteArrival(h); err != nil {
			return c.unavailable(err)
		}
		cost := min(w.diskCost(h), c.held)
		h.held, c.held = h.held+cost, c.held-cost
		end, err := h.log.Append(w.logFrame)
		if err != nil {
			return c.unavailable(err)
		}
		c.upTo, h.written = end, true
		c.writer.keys.Add(w.key)
		for _, key := range w.recordKeys {
			c.writer.keys.Add(key)
		}
		c.writer.positions.update(w.positions)
	}
	for _, l := range w.lots {
		for i, b := range l.blocks {
			c.addToHead(h, l.stream, b, l.parsed[i].Times)
		}
	}
	c.Accepted, c.Duplicates = c.Accepted+w.rows(), c.Duplicates+offered-w.rows()
	if h.isFull(c.budget.head) {
		c.tryFreeze()
	}
	return nil
}

// makeRoom returns a head that has room and a log. It gives up the writing lock while it waits.
func (c *writeCall) makeRoom() (*head, error) {
	for {
		if c.life.Err() != nil {
			return nil, ErrClosed
		}
		h := c.active()
		if h.isFull(c.budget.head) || h.logFailed() || c.untilStale(h, c.clock.Now()) <= 0 {
			if c.tryFreeze() {
				continue
			}
		} else if err := c.openLog(h); !errors.Is(err, errNotSealed) {
			return h, c.unavailable(err)
		}
		if c.sealer.err != nil {
			return nil, c.unavailable(c.sealer.err)
		}
		attempt := c.sealer.attempt
		c.writing.Unlock()
		err := c.wait(attempt)
		if c.writing.Lock(); err != nil {
			return nil, err
		}
	}
}

var errNotSealed = errors.New("a head whose log failed has yet to be sealed")

// openLog gives the active head its log, if it has none yet. A store that only reads makes none.
//
// A new log starts with every key and position, which vouches for their records. So it must wait for any
// head whose own log may not hold them.
func (s *Store) openLog(h *head) (err error) {
	if h.log != nil {
		return nil
	}
	for _, earlier := range s.snapshotHeads() {
		if earlier.unsafe {
			return errNotSealed
		}
	}
	var log *wal.Log
	if h.replayed != nil {
		if log, err = h.replayed.Resume(); err != nil {
			h.unsafe = true
			s.freeze()
		}
	} else {
		s.writer.positions.update(stampOf(s.clock.Read()))
		first := entry{keys: s.writer.keys.All(), positions: s.writer.positions.list()}.appendTo(nil)
		log, err = wal.Create(wal.Path(s.path(logsName), h.serial), first)
	}
	s.view.Lock()
	defer s.view.Unlock()
	h.log = log
	return err
}

func (s *Store) snapshotHeads() []*head {
	s.view.Lock()
	defer s.view.Unlock()
	return s.heads
}

// unavailable wraps a failure to write, and keeps it for Status until a write succeeds.
func (s *Store) unavailable(err error) error {
	if err == nil {
		return nil
	}
	err = fmt.Errorf("%w: %w", ErrUnavailable, err)
	s.problems.set("write", err)
	return err
}
