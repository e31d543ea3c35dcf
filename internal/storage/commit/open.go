package commit

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"edgelog/internal/storage/batch"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/head"
	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/quota"
	"edgelog/internal/storage/rules"
	"edgelog/internal/storage/wal"
	"edgelog/internal/text/remedy"
	"edgelog/internal/wake"
)

// ListLogs returns the serial numbers of the logs in a folder, oldest first. It refuses those of a later format.
func ListLogs(dir string) ([]uint32, error) {
	serials, err := wal.List(dir)
	for _, serial := range serials {
		err = errors.Join(err, wal.CheckVersion(wal.Path(dir, serial)))
	}
	return serials, err
}

// Open replays the logs into heads, resumes the running clock, and starts the sealer. The rules say
// which of the replayed records' fields tell duplicates.
func Open(options Options, logs []uint32, streams *rules.Set) (*Pipeline, error) {
	p := &Pipeline{options: options, positions: positions{}, sealAttempt: make(chan struct{}),
		wakeSealer: wake.NewSignal(), sealMoved: wake.NewSignal(), closing: make(chan struct{}), sealerEnded: make(chan struct{})}
	sealed := options.Manifest.Current().Sealed
	for _, serial := range logs {
		if err := p.replay(serial, serial <= sealed, streams); err != nil {
			return nil, err
		}
	}
	// Only the last head can go on, and only if its log is whole.
	if len(p.generations) == 0 {
		p.startGeneration(sealed + 1)
	} else if last := p.active(); last.logIncomplete {
		p.startGeneration(last.Serial() + 1)
	}

	options.Manifest.ResumeClock(p.loggedClock())
	now := options.Clock.Now()
	for _, g := range p.generations {
		if g.lastArrival > now || g.replayed != nil && !g.replayed.Whole { // a reading may be what was lost
			g.lastArrival = now
		}
		g.diskHeld = quota.SealCost(int64(g.Bytes()), g.Rows(), len(g.Parts()))
		options.Disk.Overdraw(g.diskHeld)
	}
	p.settleLogs(logs, sealed)
	p.countLogBytes()
	go p.runSealer()
	return p, nil
}

// settleLogs deals with logs that should have gone, and with the lack of one that should be there.
func (p *Pipeline) settleLogs(logs []uint32, sealed uint32) {
	// Left in place, a sealed head's log would double the records if they went cold and the catalog was lost.
	if len(logs) > 0 && logs[0] <= sealed {
		hasNewerLog := logs[len(logs)-1] > sealed
		if !hasNewerLog {
			hasNewerLog = p.openLog() == nil
		}
		if hasNewerLog {
			p.options.Problems.Set("log", p.removeLogsUpTo(sealed))
		}
	}
	// From the first seal on there is always a log.
	if len(logs) == 0 && sealed > 0 {
		path := p.logPath(p.active().Serial())
		if p.options.Evidence.Note(path, fmt.Sprintf("the records that arrived last, of any device, may be lost: %s is missing", path)) == nil {
			_ = p.openLog() // so that the next start finds one
		}
	}
}

// replay reads a log into a head. Of a log whose head was sealed it takes only the keys and positions.
func (p *Pipeline) replay(serial uint32, isSealed bool, streams *rules.Set) error {
	r := replayer{pipeline: p, streams: streams}
	if !isSealed {
		r.generation = p.startGeneration(serial)
	}
	path := p.logPath(serial)
	replayed, err := wal.Replay(p.options.FS, path, r.take)
	if err != nil {
		return err
	}
	if replayed.Damaged > 0 {
		_ = p.options.Evidence.Note(path, p.describeLoss(path, replayed)) // or else before the log goes
	}
	if !isSealed {
		r.generation.replayed, r.generation.logIncomplete = &replayed, !replayed.Whole
	}
	return nil
}

type replayer struct {
	pipeline   *Pipeline
	generation *generation // nil if the log's records are in segments
	streams    *rules.Set
	frame      block.Frame
	identities []uint64
}

func (r *replayer) take(logged wal.Entry) error {
	e, err := batch.ReadEntry(logged.Data)
	if logged.FollowsGap && slices.ContainsFunc(e.Positions, func(p batch.Position) bool { return p.Name != clockPosition }) {
		return nil // its source sends it again, with what was lost before it
	}
	for i := 0; i < len(e.Groups) && err == nil && r.generation != nil; i++ {
		err = r.addBlock(e.Groups[i].Stream, e.Groups[i].Parsed[0].Encoded)
	}
	if err == nil {
		r.pipeline.remember(e.Keys, e.Positions)
	}
	return err
}

func (r *replayer) addBlock(stream string, encoded []byte) error {
	b, err := block.Parse(encoded)
	if err != nil {
		return err
	}
	r.frame.Reset(b)
	r.identities = r.frame.AppendIdentities(r.identities[:0], r.streams.Of(stream).DedupeKey)
	times, received := r.frame.Vector(block.Time), time.Unix(r.frame.Vector(block.Received)[0], 0)
	if err := r.frame.Err(); err != nil {
		return err
	}
	// A head's age goes on across restarts, or one that is often restarted would never be sealed.
	arrived := head.Arrival{Wall: r.pipeline.options.Clock.Wall(), Running: r.pipeline.loggedClock().Running}
	if received.Before(arrived.Wall) {
		arrived.Wall = received
	}
	r.generation.lastArrival = arrived.Running + logClockEvery
	r.pipeline.options.Duplicates.Remember(r.identities, times)
	r.generation.Add(stream, b, times, arrived)
	return nil
}

// describeLoss dates the damage in a log by the entries around it. Their devices went with them.
func (p *Pipeline) describeLoss(path string, replayed wal.Replayed) string {
	var before, after string
	_, _ = wal.Replay(p.options.FS, path, func(logged wal.Entry) error { // without the times, the loss is still named
		if logged.Offset < replayed.DamageFrom {
			before = cmp.Or(arrivalOf(logged), before)
		} else if logged.Offset >= replayed.DamageTo && after == "" {
			after = arrivalOf(logged)
		}
		return nil
	})
	when := ""
	switch {
	case before != "" && after != "":
		when = fmt.Sprintf(" that arrived from %s to %s", before, after)
	case before != "":
		when = fmt.Sprintf(" that arrived from %s on", before)
	case after != "":
		when = fmt.Sprintf(" that arrived up to %s", after)
	}
	return fmt.Sprintf("records of any device%s may be lost: %d bytes of %s are damaged", when, replayed.Damaged, path)
}

func arrivalOf(logged wal.Entry) string {
	e, err := batch.ReadEntry(logged.Data)
	if err != nil || len(e.Groups) == 0 || e.Groups[0].Open() != nil {
		return ""
	}
	var frame block.Frame
	frame.Reset(e.Groups[0].Blocks[0])
	return time.Unix(frame.Vector(block.Received)[0], 0).UTC().Format(time.RFC3339)
}

// CheckLog verifies the log of a head, and returns its path.
func (p *Pipeline) CheckLog(serial uint32) (path string, err error) {
	path = p.logPath(serial)
	replayed, err := wal.Replay(p.options.FS, path, func(logged wal.Entry) error {
		_, err := batch.ReadEntry(logged.Data)
		return err
	})
	switch {
	case errors.Is(err, fs.ErrNotExist): // nothing has been written to it, or it has just been sealed
		return path, nil
	case err == nil && replayed.Damaged > 0:
		return path, pack.Damaged(fmt.Sprintf("%d bytes; %s saves the records that are still in memory", replayed.Damaged, remedy.ARepair))
	}
	return path, err
}

// LogUpTo returns the path of a log that may still hold records of the given head or an earlier one, or "".
func (p *Pipeline) LogUpTo(serial uint32) (path string, err error) {
	logs, err := wal.List(p.options.Dir)
	if len(logs) > 0 && logs[0] <= serial {
		path = p.logPath(logs[0])
	}
	return path, err
}
