package store

import (
	"encoding/binary"
	"time"

	"edgelog/store/pack"
	"edgelog/store/wal"
)

const (
	// clockPosition is the running clock's reading in the log.
	clockPosition = "\x00clock"
	// Records follow a reading in the log by less than stampEvery.
	stampEvery = time.Second
)

func (r reading) position() Position {
	return Position{clockPosition, binary.LittleEndian.AppendUint64(binary.AppendVarint(binary.AppendVarint(nil, int64(r.Running)), int64(r.Uptime)), r.Boot)}
}

// loggedClock is the last reading in the log, or zero. It needs the writing lock.
func (s *Store) loggedClock() reading {
	r := pack.NewReader(s.writer.positions[clockPosition])
	running, uptime, boot := r.Int(), r.Int(), r.Take(8)
	if r.Err() != nil {
		return reading{}
	}
	return reading{time.Duration(running), binary.LittleEndian.Uint64(boot), time.Duration(uptime)}
}

// noteArrival comes before records are logged. It saves the clock with them, now and then.
func (s *Store) noteArrival(h *head) error {
	now := s.clock.read()
	if last := s.loggedClock(); now.Running-last.Running >= stampEvery || now.Boot != last.Boot {
		stamp := []Position{now.position()}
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
	s.clock.resume(s.catalog.historian.Clock)
	s.clock.resume(s.loggedClock())
	now := s.clock.now()
	s.sealedAtOpen = s.catalog.Sealed
	for i, seg := range s.segments {
		s.segments[i] = notAfter(now, seg)
	}
	for _, h := range s.heads {
		if h.lastArrival > now || h.replayed != nil && !h.replayed.Whole { // a reading may be what was lost
			h.lastArrival = now
		}
		h.held = h.sealCost()
		s.ledger.held.Add(h.held)
	}
}
