package store

import (
	"errors"
	"fmt"

	"edgelog/store/block"
	"edgelog/store/wal"
)

// A writer is the state under the writing lock.
type writer struct {
	keys     keyRing
	lateness lateness
	frame    block.Frame
	gatherer block.Gatherer
}

// active returns the head that takes records.
func (s *Store) active() *head {
	s.view.Lock()
	defer s.view.Unlock()
	return s.heads[len(s.heads)-1]
}

// commit adds a piece to the log and the head, less what the store already has. It does not sync.
func (a *appending) commit(w *intakeWorker) error {
	a.writing.Lock()
	defer a.writing.Unlock()
	h, err := a.makeRoom()
	if err != nil {
		return err
	}
	if a.log != h.log { // the piece before is in a log that has been closed since
		if err := a.sync(); err != nil {
			return err
		}
	}
	// Even a piece that adds nothing waits for the log: what it repeats may not be synced yet.
	a.log, a.end = h.log, h.log.End()
	offered := w.rows()
	if a.writer.keys.has(w.key) {
		a.result.Duplicates, a.result.Replayed = a.result.Duplicates+offered, a.result.Replayed+offered
		return nil
	}
	if err := a.dropDuplicates(h, w); err != nil {
		return err
	}
	if len(w.blocks) > 0 {
		end, err := h.log.Append(w.frame)
		if err != nil {
			return a.unavailable(err)
		}
		a.end = end
		a.writer.keys.add(w.key)
	}
	for i, b := range w.blocks {
		a.addToHead(h, w.stream, b, w.parsed[i].Times)
	}
	a.result.Accepted, a.result.Duplicates = a.result.Accepted+w.rows(), a.result.Duplicates+offered-w.rows()
	if h.isFull(a.budget.head) {
		a.tryFreeze()
	}
	return nil
}

// makeRoom returns a head that has room and a log. It gives up the writing lock while it waits.
func (a *appending) makeRoom() (*head, error) {
	for {
		if a.life.Err() != nil {
			return nil, ErrClosed
		}
		h := a.active()
		if h.isFull(a.budget.head) || h.logFailed() {
			if a.tryFreeze() {
				continue
			}
		} else if err := a.openLog(h); !errors.Is(err, errNotSealed) {
			return h, a.unavailable(err)
		}
		if a.sealer.err != nil {
			return nil, a.unavailable(a.sealer.err)
		}
		attempt := a.sealer.attempt
		a.writing.Unlock()
		err := a.wait(attempt)
		if a.writing.Lock(); err != nil {
			return nil, err
		}
	}
}

var errNotSealed = errors.New("a head whose log failed has yet to be sealed")

// openLog gives the active head its log, if it has none yet. A store that only reads makes none.
//
// A new log starts with every key, which vouches for those keys' records. So it must wait for any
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
		log, err = wal.Create(wal.Path(s.path(logsName), h.serial), appendEntry(nil, s.writer.keys.order, "", nil))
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
	s.problems.set("write", err, s.options.Log)
	return err
}
