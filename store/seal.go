package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"edgelog/internal/storage/segment"
	"edgelog/internal/storage/wal"
	"edgelog/internal/vfs"
)

const (
	// sealRetry is the pause after a seal that failed, as on a full disk.
	sealRetry = 2 * time.Second
	// A log shorter than this replays in a few milliseconds, so closing leaves it unsealed.
	quickReplayBytes = 256 << 10
)

// A sealer is the goroutine that turns frozen heads into segments. Attempt and err need the writing lock.
type sealer struct {
	wake, done chan struct{}
	attempt    chan struct{} // closed, and replaced, when an attempt ends
	err        error         // of the last attempt
}

// tryFreeze starts a new head, unless one is still being sealed: there is memory for two.
func (s *Store) tryFreeze() bool {
	if len(s.snapshotHeads()) > 1 {
		return false
	}
	s.freeze()
	return true
}

// freeze hands the active head to the sealer. It needs the writing lock.
func (s *Store) freeze() { s.freezeFor(s.active().serial + 1) }

func (s *Store) freezeFor(nextSerial uint32) {
	h := s.active()
	if h.log == nil && h.replayed != nil && !h.unsafe {
		log, err := h.replayed.Resume() // a killed process may have left it unsynced
		h.unsafe = err != nil || log.Close() != nil
	} else if h.log != nil {
		h.unsafe = h.log.Close() != nil
	}
	next := &head{serial: nextSerial, times: h.times.successor(), identities: h.identities.successor()}
	h.times = recall{}
	s.view.Lock()
	s.heads = append(slices.Clip(s.heads), next)
	s.view.Unlock()
	signal(s.sealer.wake)
}

// Seal turns all the records appended so far into segments.
func (s *Store) Seal(ctx context.Context) error {
	ctx, done := s.during(ctx)
	defer done()
	s.writing.Lock()
	defer s.writing.Unlock()
	last := s.active()
	for waited := false; ctx.Err() == nil; waited = true {
		heads := s.snapshotHeads()
		if heads[0].serial > last.serial || heads[0] == last && len(heads) == 1 && last.rows == 0 {
			return nil
		}
		if waited && s.sealer.err != nil {
			return fmt.Errorf("%w: %w", ErrUnavailable, s.sealer.err)
		}
		if s.life.Err() != nil {
			return ErrClosed
		}
		s.tryFreeze()
		signal(s.sealer.wake)
		attempt := s.sealer.attempt
		s.writing.Unlock()
		select {
		case <-attempt:
		case <-ctx.Done():
		}
		s.writing.Lock()
	}
	return context.Cause(ctx)
}

func (s *Store) startSealer() {
	s.sealer = sealer{wake: make(chan struct{}, 1), done: make(chan struct{}), attempt: make(chan struct{})}
	go func() {
		defer close(s.sealer.done)
		for s.life.Err() == nil {
			var pause <-chan time.Time
			if heads := s.snapshotHeads(); len(heads) > 1 {
				if s.sealOldest() == nil {
					continue
				}
				pause = time.After(sealRetry)
			}
			select {
			case <-pause:
			case <-s.sealer.wake:
			case <-s.life.Done():
			}
		}
	}()
}

// stopSealer seals what would be slow or unsafe to replay, and closes the log.
func (s *Store) stopSealer() error {
	<-s.sealer.done
	s.writing.Lock()
	if h := s.active(); h.logFailed() || h.rows > 0 && h.logBytes()-8*int64(len(s.writer.keys.All())) > quickReplayBytes {
		s.freeze()
	}
	s.writing.Unlock()
	// A seal that fails loses nothing that was acknowledged: the next Open replays the log.
	for len(s.snapshotHeads()) > 1 && s.sealOldest() == nil {
	}
	if log := s.active().log; log != nil {
		return log.Close()
	}
	return nil
}

// sealOldest makes one attempt on the oldest frozen head.
func (s *Store) sealOldest() error {
	h := s.snapshotHeads()[0]
	files, err := s.writeHead(h)
	if err == nil {
		s.publish(change{added: files, sealed: h})
	}
	s.problems.set("seal", err)

	s.writing.Lock()
	// A newer log must exist before this one goes: it carries on the keys and the serial numbers.
	superseded := err == nil && (len(s.snapshotHeads()) > 1 || s.openLog(s.active()) == nil)
	if active := s.active(); err == nil && active.isFull(s.budget.head) && s.life.Err() == nil {
		s.tryFreeze()
	}
	s.writing.Unlock()
	if superseded {
		s.problems.set("log", s.removeLogsUpTo(h.serial))
	}
	if err == nil {
		s.ledger.Spend(h.held)
		s.Space()
	}

	s.writing.Lock()
	close(s.sealer.attempt)
	s.sealer.attempt, s.sealer.err = make(chan struct{}), err
	s.writing.Unlock()
	signal(s.changed)
	return err
}

func (s *Store) writeHead(h *head) (files []segment.File, err error) {
	var left unsealable
	for _, stream := range h.streams {
		const lateShare = 16
		unsealed := segment.Unsealed{Stream: stream.name, Head: h.serial, Arrived: h.lastArrival, Blocks: stream.blocks,
			Hurried: h.isFull(s.budget.head), Late: h.late*lateShare > h.rows}
		written, err := s.sealWhatCan(unsealed, stream.entries, &left)
		files = append(files, written...)
		if err != nil {
			return nil, fmt.Errorf("sealing the head: %w", s.abandon(files, err))
		}
	}
	if left.cause != nil {
		if err := s.setAside(h, left); err != nil {
			return nil, fmt.Errorf("setting aside records that cannot be sealed: %w", s.abandon(files, err))
		}
	}
	return files, nil
}

func (s *Store) removeLogsUpTo(last uint32) error {
	serials, err := wal.List(s.path(logsName))
	for _, serial := range serials {
		if serial <= last && err == nil { // a start takes the heads before the first log for sealed
			err = s.evidence.Remove(wal.Path(s.path(logsName), serial))
		}
	}
	return errors.Join(err, vfs.SyncFolder(s.path(logsName)))
}
