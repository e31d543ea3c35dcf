package store

import (
	"time"

	"edgelog/internal/storage/clock"
	"edgelog/internal/storage/wal"
)

const (
	// clockPosition is the running clock's reading in the log.
	clockPosition = "\x00clock"
	// Records follow a reading in the log by less than stampEvery.
	stampEvery = time.Second
)

// RunningTime is the clock that Segment.Arrived is on.
func (s *Store) RunningTime() time.Duration { return s.clock.Now() }

func stampOf(r clock.Reading) []Position { return []Position{{clockPosition, r.Encode()}} }

// loggedClock is the last reading in the log, or zero. It needs the writing lock.
func (s *Store) loggedClock() clock.Reading { return clock.Decode(s.writer.positions[clockPosition]) }

// noteArrival comes before records are logged. It saves the clock with them, now and then.
func (s *Store) noteArrival(h *head) error {
	now := s.clock.Read()
	if last := s.loggedClock(); now.Running-last.Running >= stampEvery || now.Boot != last.Boot {
		stamp := stampOf(now)
		if _, err := h.log.Append(wal.NewFrame(nil, entry{positions: stamp}.appendTo(nil))); err != nil {
			return err
		}
		s.writer.positions.update(stamp)
	}
	if h.lastArrival = now.Running; h.rows == 0 {
		s.view.Lock()
		defer s.view.Unlock()
		h.firstArrival = now.Running
	}
	return nil
}

// replayArrival is noteArrival for records that are read back.
func (s *Store) replayArrival(h *head) {
	logged := s.loggedClock().Running
	if h.lastArrival = logged + stampEvery; h.rows == 0 {
		h.firstArrival = logged
	}
}

// resume starts the clock from its last reading, once all is recovered, and holds room for the heads.
func (s *Store) resume() {
	s.clock.Resume(s.catalog.historian.Clock)
	s.clock.Resume(s.loggedClock())
	now := s.clock.Now()
	s.sealedAtOpen = s.catalog.Sealed
	for i, seg := range s.segments {
		s.segments[i] = notAfter(now, seg)
	}
	for _, h := range s.heads {
		if h.lastArrival > now || h.replayed != nil && !h.replayed.Whole { // a reading may be what was lost
			h.lastArrival = now
		}
		h.held = h.sealCost()
		s.ledger.Overdraw(h.held)
	}
}
