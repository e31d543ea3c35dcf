package store

import (
	"context"
	"errors"
	"sync"

	"edgelog/internal/storage/ledger"
)

// What sealing writes is bounded by a quarter more than the blocks, and these.
const (
	segmentOverhead = 64 << 10 // of the file's own pages
	sealedRowBytes  = 16       // for filters, the directory, and times that are no longer in order
)

// A Relief frees room in the disk budget until Space has need bytes free, or says why it cannot.
type Relief func(ctx context.Context, need int64) error

// A reliever runs one relief at a time, for all the writers that wait.
type reliever struct {
	mutex   sync.Mutex
	relief  Relief
	running *reliefRun
}

type reliefRun struct {
	done chan struct{}
	err  error
}

// SetRelief says what to do for a writer that finds the disk budget used up. Without it, writes fail
// with ErrUnavailable until there is room.
func (s *Store) SetRelief(relief Relief) {
	s.reliever.mutex.Lock()
	defer s.reliever.mutex.Unlock()
	s.reliever.relief = relief
}

// diskCost bounds what logging and sealing the batch adds to a head, or to any if that is nil.
func (w *intakeWorker) diskCost(h *head) int64 {
	cost := int64(len(w.logFrame) + sealedRowBytes*w.rows())
	for _, l := range w.lots {
		for _, parsed := range l.parsed {
			cost += int64(len(parsed.Encoded)) / 4 * 5
		}
		if h == nil || h.stream(l.stream) == nil {
			cost += segmentOverhead
		}
	}
	return cost
}

// sealCost is diskCost for a head that was replayed.
func (h *head) sealCost() int64 {
	return int64(h.bytes)/4*5 + int64(sealedRowBytes*h.rows+segmentOverhead*len(h.streams))
}

// holdRoom waits for as long as room is being made, since giving up would only bring the batch back.
func (c *writeCall) holdRoom(bytes int64) error {
	as := ledger.Ordinary
	if c.overdrawn {
		as = ledger.Finishing
	}
	for !c.ledger.Hold(bytes, as) {
		run := c.startRelief(bytes)
		select {
		case <-run.done:
		case <-c.ctx.Done():
			return context.Cause(c.ctx)
		}
		if c.life.Err() != nil {
			return ErrClosed
		}
		if run.err != nil && c.batches > 0 && as == ledger.Ordinary { // its sender would repeat what is stored
			as, c.overdrawn = ledger.Finishing, true
		} else if run.err != nil {
			return c.unavailable(run.err)
		}
	}
	c.held = bytes
	return nil
}

// startRelief outlives the writer that starts it, or impatient senders would never see an upload end.
func (s *Store) startRelief(need int64) *reliefRun {
	r := &s.reliever
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.running == nil {
		run, relief := &reliefRun{done: make(chan struct{})}, r.relief
		r.running = run
		go func() {
			run.err = s.relieve(relief, need)
			r.mutex.Lock()
			defer r.mutex.Unlock()
			r.running = nil
			close(run.done)
		}()
	}
	return r.running
}

// relieve starts with the heads and any merge, which hold more than they will leave.
func (s *Store) relieve(relief Relief, need int64) error {
	sealErr := s.Seal(s.life)
	s.merging.Lock()
	space := s.Space()
	s.merging.Unlock()
	err := errors.New("nothing can be removed")
	if relief != nil {
		if err = relief(s.life, need); err == nil {
			return nil
		}
	}
	if space.Free >= need {
		return nil
	}
	return errors.Join(space.full(err.Error()), sealErr)
}
