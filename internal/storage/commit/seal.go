package commit

import (
	"context"
	"errors"
	"fmt"
	"time"

	"edgelog/internal/storage/arrival"
	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/segment"
)

const (
	// sealRetry is the pause after a seal that failed, as on a full disk.
	sealRetry = 2 * time.Second
	// A log shorter than this replays in a few milliseconds, so closing leaves it unsealed.
	quickReplayBytes = 256 << 10
	// If more than one in this many of a head's records were late, its segments get a filter of identities.
	lateShare = 16
)

func (p *Pipeline) startGeneration(serial uint32) *generation {
	if len(p.generations) > 0 {
		p.active().late = p.options.Duplicates.LateRecords()
	}
	p.options.Duplicates.StartHead(serial)
	p.generations = append(p.generations, &generation{Head: p.options.Heads.Start(serial)})
	return p.active()
}

// tryFreeze starts a new head, unless one is still being sealed: there is memory for two.
func (p *Pipeline) tryFreeze() bool {
	if len(p.generations) > 1 {
		return false
	}
	p.freeze(p.active().Serial() + 1)
	return true
}

// freeze closes the active head's log, hands the head to the sealer, and starts the next.
func (p *Pipeline) freeze(nextSerial uint32) {
	g := p.active()
	if g.log != nil {
		g.logIncomplete = g.log.Close() != nil
	} else if g.replayed != nil && !g.logIncomplete {
		log, err := g.replayed.Resume() // a killed process may have left it unsynced
		g.logIncomplete = err != nil || log.Close() != nil
	}
	p.startGeneration(nextSerial)
	p.wakeSealer.Notify()
}

// awaitSealAttempt lets go of the mutex until the sealer's next attempt has ended, well or not.
func (p *Pipeline) awaitSealAttempt(ctx context.Context) error {
	attempt := p.sealAttempt
	p.mutex.Unlock()
	defer p.mutex.Lock()
	select {
	case <-attempt:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-p.closing:
		return fault.ErrClosed
	}
}

// Seal turns all the records committed so far into segments.
func (p *Pipeline) Seal(ctx context.Context) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	last := p.active()
	return p.sealUntil(ctx, 0, func() bool {
		oldest := p.generations[0]
		return oldest.Serial() > last.Serial() || oldest == last && len(p.generations) == 1 && last.Rows() == 0
	})
}

// SkipSerialsUpTo gives all future heads a serial number above the given one, which a restored segment has.
// Otherwise new records could be passed over: Open can assume that heads up to a local segment's number are
// sealed, and an export that heads up to any segment's number are exported.
//
// It seals an empty head of that number, since the manifest expects each log to follow the last seal.
// A power cut before that makes the next start list the cold tier again, which loses nothing.
func (p *Pipeline) SkipSerialsUpTo(ctx context.Context, serial uint32) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.sealUntil(ctx, serial, func() bool { return p.generations[0].Serial() > serial })
}

// sealUntil freezes and seals heads until isDone. A new head's serial number is at least minSerial.
func (p *Pipeline) sealUntil(ctx context.Context, minSerial uint32, isDone func() bool) error {
	for hasWaited := false; ; hasWaited = true {
		switch {
		case p.closed:
			return fault.ErrClosed
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case isDone() && !p.isRetiring:
			return nil
		case hasWaited && p.sealErr != nil:
			return fmt.Errorf("%w: %w", fault.ErrUnavailable, p.sealErr)
		}
		if len(p.generations) == 1 && !p.isRetiring {
			p.freeze(max(minSerial, p.active().Serial()+1))
		}
		p.wakeSealer.Notify()
		if err := p.awaitSealAttempt(ctx); err != nil {
			return err
		}
	}
}

// runSealer is the one goroutine that seals, until Close.
func (p *Pipeline) runSealer() {
	defer close(p.sealerEnded)
	for {
		select {
		case <-p.closing:
			return
		default:
		}
		var retry <-chan time.Time
		if g := p.oldestFrozen(); g != nil {
			if p.seal(g) == nil {
				continue
			}
			retry = time.After(sealRetry)
		}
		select {
		case <-retry:
		case <-p.wakeSealer:
		case <-p.closing:
		}
	}
}

func (p *Pipeline) oldestFrozen() *generation {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if len(p.generations) == 1 {
		return nil
	}
	return p.generations[0]
}

// seal makes one attempt on a frozen head.
func (p *Pipeline) seal(g *generation) error {
	files, err := p.writeSegments(g)
	if err == nil {
		p.options.Arrivals.Keep(p.options.Heads.Snapshot().Of(g.Serial()), p.Positions(arrival.PositionPrefix))
		err = p.options.Manifest.Apply(context.Background(), func(e *manifest.Edit) error {
			e.AddFiles(files)
			e.Sealed = g.Serial()
			return nil
		})
	}
	p.options.Problems.Set("seal", err)
	if err == nil {
		if hasNewerLog := p.retire(g); hasNewerLog {
			p.options.Problems.Set("log", p.removeLogsUpTo(g.Serial()))
		}
		p.options.Disk.Spend(g.diskHeld)
		p.options.Disk.Measure()
	}

	p.mutex.Lock()
	defer p.mutex.Unlock()
	close(p.sealAttempt)
	p.sealAttempt, p.sealErr, p.isRetiring = make(chan struct{}), err, false
	return err
}

// retire drops a head that is sealed. Its log may go only once there is a newer one, which carries on
// the keys, the positions and the serial numbers.
func (p *Pipeline) retire(g *generation) (hasNewerLog bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	defer p.countLogBytes()
	p.generations[0], p.generations = nil, p.generations[1:]
	p.isRetiring = true
	p.options.Heads.Remove(g.Head)
	p.options.Duplicates.ForgetHead(g.Serial())
	hasNewerLog = len(p.generations) > 1 || p.openLog() == nil
	if !p.closed && p.active().isFull(p.options.HeadMemory) {
		p.tryFreeze()
	}
	return hasNewerLog
}

func (p *Pipeline) writeSegments(g *generation) (files []segment.File, err error) {
	var left unsealable
	for _, part := range g.Parts() {
		unsealed := segment.Unsealed{Stream: part.Stream, Head: g.Serial(), Arrived: g.lastArrival, Blocks: part.Blocks,
			Hurried: g.isFull(p.options.HeadMemory), Late: g.late*lateShare > g.Rows(), Progress: func(rows int) { p.noteSealed(g, rows) }}
		written, err := p.sealWhatCan(unsealed, part.Index, &left)
		files = append(files, written...)
		if err != nil {
			return nil, fmt.Errorf("sealing the head: %w", errors.Join(err, p.options.Manifest.RemoveFiles(files)))
		}
	}
	if left.cause != nil {
		if err := p.setAside(g, left); err != nil {
			return nil, fmt.Errorf("setting aside records that cannot be sealed: %w", errors.Join(err, p.options.Manifest.RemoveFiles(files)))
		}
	}
	return files, nil
}

// Close refuses further commits, seals what would be slow or unsafe to replay, and closes the log.
// A seal that fails loses nothing that was acknowledged: the next Open replays the log.
func (p *Pipeline) Close() error {
	p.mutex.Lock()
	wasClosed := p.closed
	p.closed = true
	p.mutex.Unlock()
	if wasClosed {
		return fault.ErrClosed
	}
	close(p.closing)
	<-p.sealerEnded

	p.mutex.Lock()
	const keyBytes = 8 // every log starts with the keys, so sealing would not make those go
	if g := p.active(); g.logFailed() || g.Rows() > 0 && g.logBytes()-keyBytes*int64(len(p.keys.All())) > quickReplayBytes {
		p.freeze(g.Serial() + 1)
	}
	p.mutex.Unlock()
	for g := p.oldestFrozen(); g != nil && p.seal(g) == nil; {
		g = p.oldestFrozen()
	}
	if log := p.active().log; log != nil {
		return log.Close()
	}
	return nil
}
