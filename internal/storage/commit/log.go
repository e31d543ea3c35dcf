package commit

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"edgelog/internal/storage/batch"
	"edgelog/internal/storage/clock"
	"edgelog/internal/storage/retrykeys"
	"edgelog/internal/storage/wal"
)

const (
	// clockPosition is the name under which the log keeps the running clock's reading.
	clockPosition = "\x00clock"
	// Records follow a reading in the log by less than logClockEvery.
	logClockEvery = time.Second
)

// Pending stands for records that queries show, but that may not be on flash yet. The zero value has none.
type Pending struct {
	pipeline *Pipeline
	log      *wal.Log
	upTo     int64
}

// Sync returns once the records, and all that were committed before them, are on flash.
func (p Pending) Sync() error {
	if p.log == nil {
		return nil
	}
	if err := p.log.Sync(p.upTo); err != nil {
		return p.pipeline.NoteWriteFailure(err)
	}
	p.pipeline.options.Problems.Set(writing, nil)
	return nil
}

// Sync returns once all that was committed so far is on flash, and with it any positions that it is given.
// With none, it adds nothing to the log.
func (p *Pipeline) Sync(ctx context.Context, positions ...batch.Position) error {
	pending, err := p.CommitPositions(ctx, positions)
	if err != nil {
		return err
	}
	return pending.Sync()
}

// CommitPositions adds positions to the log without a sync. They need no room in the disk budget.
func (p *Pipeline) CommitPositions(ctx context.Context, positions []batch.Position) (Pending, error) {
	b := batch.Batch{Positions: positions}
	if err := b.Prepare(); err != nil {
		return Pending{}, err
	}
	result, err := p.Commit(ctx, &b, 0)
	return result.Pending, err
}

var errUnsafeHead = errors.New("a head whose log failed has yet to be sealed")

// openLog gives the active head its log, if it has none yet. A store that only reads makes none.
//
// A new log starts with every retry key and position, and after a crash those tell senders that their records
// are stored. So no log is made while an earlier head has records that its own log may lack: that head must be sealed first.
func (p *Pipeline) openLog() (err error) {
	g := p.active()
	if g.log != nil {
		return nil
	}
	if slices.ContainsFunc(p.generations, func(earlier *generation) bool { return earlier.logIncomplete }) {
		return errUnsafeHead
	}
	if g.replayed == nil {
		p.positions.update(positionOf(p.options.Clock.Read()))
		first := batch.Entry{Keys: p.keys.All(), Positions: p.positions.list()}
		g.log, err = wal.Create(p.options.FS, p.logPath(g.Serial()), first.AppendTo(nil))
		return err
	}
	if g.log, err = g.replayed.Resume(); err != nil {
		g.logIncomplete = true
		p.freeze(g.Serial() + 1)
	}
	return err
}

// appendToLog returns the end to sync to. Now and then it logs the running clock first, which dates the records.
func (p *Pipeline) appendToLog(g *generation, b *batch.Batch) (end int64, err error) {
	now := p.options.Clock.Read()
	if last := p.loggedClock(); now.Running-last.Running >= logClockEvery || now.Boot != last.Boot {
		reading := batch.Entry{Positions: positionOf(now)}
		if _, err := g.log.Append(wal.NewFrame(nil, reading.AppendTo(nil))); err != nil {
			return 0, err
		}
		p.positions.update(reading.Positions)
	}
	g.lastArrival = now.Running
	if end, err = g.log.Append(b.Frame()); err != nil {
		return 0, err
	}
	g.written = true
	p.keys.Add(b.Key)
	p.remember(b.RecordKeys, b.Positions)
	return end, nil
}

func (p *Pipeline) remember(keys []retrykeys.Key, positions []batch.Position) {
	for _, key := range keys {
		p.keys.Add(key)
	}
	p.positions.update(positions)
}

func (p *Pipeline) removeLogsUpTo(last uint32) error {
	serials, err := wal.List(p.options.Dir)
	for _, serial := range serials {
		if serial <= last && err == nil { // oldest first, since Open assumes that every head before the oldest log is sealed
			err = p.options.Evidence.Remove(p.logPath(serial))
		}
	}
	return errors.Join(err, p.options.FS.SyncFolder(p.options.Dir))
}

func positionOf(r clock.Reading) []batch.Position {
	return []batch.Position{{Name: clockPosition, Value: r.Encode()}}
}

// loggedClock is the last reading in the log, or zero.
func (p *Pipeline) loggedClock() clock.Reading { return clock.Decode(p.positions[clockPosition]) }

// positions are the latest values by name.
type positions map[string][]byte

func (p positions) update(changes []batch.Position) {
	for _, change := range changes {
		if len(change.Value) == 0 {
			delete(p, change.Name)
		} else {
			p[change.Name] = bytes.Clone(change.Value)
		}
	}
}

func (p positions) list() (all []batch.Position) {
	for _, name := range slices.Sorted(maps.Keys(p)) {
		all = append(all, batch.Position{Name: name, Value: p[name]})
	}
	return all
}

// Positions returns, by name, the latest values of the positions whose names start with prefix.
// They may be ahead of the flash, as the records that they cover may be.
func (p *Pipeline) Positions(prefix string) map[string][]byte {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	found := map[string][]byte{}
	for name, value := range p.positions {
		if strings.HasPrefix(name, prefix) && name != clockPosition {
			found[name] = bytes.Clone(value)
		}
	}
	return found
}
