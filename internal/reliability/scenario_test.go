package reliability

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/segment"
	"edgelog/store"
)

// A stage is one thing that a gateway does. It keeps the ledger true whether or not it fails.
type stage struct {
	name string
	play func(*scenarioRun) error
}

// A scenarioRun is one run through the scenario.
type scenarioRun struct {
	*gateway
	// edit changes the ledger, which others may be reading.
	edit func(func())

	brief  []batch // sent to the stream that expires
	source []batch // each written with its index as the position
}

const briefStream, sourceName = "brief", "file"

// scenario takes records through every stage of their life, in two streams and both tiers.
var scenario = []stage{
	{"first creation", (*scenarioRun).restart},
	{"ingest", (*scenarioRun).ingest},
	{"ingest", (*scenarioRun).readSource},
	{"seal", (*scenarioRun).seal},
	{"ingest", (*scenarioRun).ingest},
	{"merge", (*scenarioRun).mergeInTwo},
	{"flush", func(s *scenarioRun) error { return s.flush() }},
	{"ingest", (*scenarioRun).ingest},
	{"trickle", (*scenarioRun).trickle},
	{"restart", (*scenarioRun).restart},
	{"ingest", (*scenarioRun).readSource},
	{"merge", func(s *scenarioRun) error { return s.compact() }},
	{"delete", (*scenarioRun).deleteDevice},
	{"ingest", (*scenarioRun).ingest},
	{"expiry", (*scenarioRun).expire},
	{"vanished object", (*scenarioRun).loseObjects},
	{"flush", func(s *scenarioRun) error { return s.flush() }},
	{"ingest", (*scenarioRun).ingest},
}

func (s *scenarioRun) restart() error {
	s.stop()
	return s.start()
}

func (s *scenarioRun) issue(count int) (b batch) {
	s.edit(func() { b = s.sent.issue(count) })
	return b
}

func (s *scenarioRun) ingest() (err error) {
	for _, stream := range []string{"", briefStream, ""} {
		b := s.issue(40)
		if stream == briefStream {
			s.brief = append(s.brief, b)
		}
		failure := s.send(stream, b)
		err = errors.Join(err, failure)
		if failure == nil {
			s.edit(func() { s.sent.set(b, kept) })
		}
	}
	return err
}

// trickle has enough small syncs in a row that the log writes zeros ahead, and then frames into those.
func (s *scenarioRun) trickle() error {
	for range 5 {
		b := s.issue(3)
		if err := s.send("", b); err != nil {
			return err
		}
		s.edit(func() { s.sent.set(b, kept) })
	}
	return nil
}

// readSource writes several batches under one sync, as a source that follows a file does.
func (s *scenarioRun) readSource() error {
	var receipt store.Receipt
	var written []batch
	for range 4 {
		b, position := s.issue(150), []byte(strconv.Itoa(len(s.source)))
		s.edit(func() { s.source = append(s.source, b) })
		latest, err := s.Write(s.t.Context(), store.Batch{Lines: []byte(b.body()), Positions: []store.Position{{Name: sourceName, Value: position}}})
		if err != nil {
			s.edit(func() { s.source = s.source[:len(s.source)-1] })
			return err
		}
		receipt, written = latest, append(written, b)
	}
	err := receipt.Sync()
	for _, b := range written {
		if err == nil {
			s.edit(func() { s.sent.set(b, kept) })
		}
	}
	return err
}

// verifyPosition expects the source's position to be that of its last batch that is there, with none
// missing before it. It needs a settled ledger. Deletion spares each batch's first record.
func (g *gateway) verifyPosition(source []batch) error {
	last := -1
	if position, ok := g.Positions(sourceName)[sourceName]; ok {
		last, _ = strconv.Atoi(string(position))
	}
	for i, b := range source {
		if isThere := g.sent[b.first+(3-b.first%3)%3] == kept; isThere != (i <= last) {
			return fmt.Errorf("the position is %d, and batch %d is there: %t", last, i, isThere)
		}
	}
	return nil
}

func (s *scenarioRun) seal() error { return s.Seal(s.t.Context()) }

func (s *scenarioRun) segments(want func(*manifest.Segment) bool) (ids []segment.ID) {
	for _, seg := range s.Segments() {
		if want(seg) {
			ids = append(ids, seg.ID)
		}
	}
	return ids
}

// mergeInTwo has two outputs, so that the power can fail between them.
func (s *scenarioRun) mergeInTwo() error {
	if err := s.seal(); err != nil {
		return err
	}
	inputs := s.segments(func(seg *manifest.Segment) bool { return seg.Stream == store.DefaultStream })
	return s.Merge(s.t.Context(), inputs, time.Unix(firstStamp+300, 0))
}

func (s *scenarioRun) remove(picks func(n int) bool, do func() error) error {
	s.edit(func() { s.sent.remove(picks, uncertain) })
	err := do()
	if err == nil {
		s.edit(func() { s.sent.remove(picks, absent) })
	}
	return err
}

func (s *scenarioRun) deleteDevice() error {
	if err := s.remove(func(n int) bool { return n%3 == 1 }, func() error { return s.Erase(s.t.Context(), "pump-1") }); err != nil {
		return err
	}
	return s.finishErasing()
}

// expire does what Store.Expire does once a stream's time has come.
func (s *scenarioRun) expire() error {
	if err := s.seal(); err != nil {
		return err
	}
	isBrief := func(n int) bool {
		return slices.ContainsFunc(s.brief, func(b batch) bool { return n >= b.first && n < b.first+b.count })
	}
	return s.remove(isBrief, func() error {
		return s.Discard(s.t.Context(), s.segments(func(seg *manifest.Segment) bool { return seg.Stream == briefStream })...)
	})
}

// checkStillWorks expects a gateway to hold what it should, to take more, to finish all interrupted work, and
// to hold the same after another start.
func (g *gateway) checkStillWorks(source []batch) error {
	more := func() error {
		b := g.sent.issue(3)
		g.sent.set(b, kept)
		return g.send("", b)
	}
	for i, step := range []func() error{
		g.verify, func() error { return g.verifyPosition(source) },
		more, g.finishErasing, g.flush, more,
		func() error { g.stop(); return g.start() },
		g.verify, g.verifyTidy,
	} {
		if err := step(); err != nil {
			return fmt.Errorf("check %d: %w", i, err)
		}
	}
	return nil
}
