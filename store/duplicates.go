package store

import (
	"bytes"
	"math"
	"slices"

	"edgelog/internal/parse"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/tally"
)

// A duplicate has the identity and the content of a record on the gateway, or, in a stream with a
// key, the key of one that is near in time. Identities rule out nearly every record: the heads keep
// theirs in memory, and a segment matters only to records within its times. What is left is compared
// with the few blocks that could hold its twin.

// lateness tells records that are far out of order from those that two connections merely swapped.
type lateness struct {
	settled, settling, newest int64
	rows                      int
}

func (l *lateness) isLate(time int64) bool {
	const epochRows = 8192
	if l.rows++; l.rows == epochRows {
		*l = lateness{settled: l.settling, settling: l.newest}
	}
	l.newest = max(l.newest, time)
	return time < l.settled
}

// dropDuplicates leaves only new records in the worker.
func (s *Store) dropDuplicates(active *head, w *intakeWorker) error {
	changed := false
	for i := range w.lots {
		duplicates := s.findDuplicates(active, &w.lots[i])
		if err := s.keepNew(&w.lots[i], duplicates); err != nil {
			return err
		}
		changed = changed || len(duplicates) > 0
	}
	if changed {
		return w.prepare()
	}
	return nil
}

func (s *Store) findDuplicates(active *head, l *lot) []suspect {
	h := hunt{frame: &s.writer.frame, key: l.rules.key, window: l.rules.window}
	heads, segments, erasures := s.overlapping(l)
	if heads == nil {
		return nil
	}
	defer func() {
		for _, seg := range segments {
			seg.Close()
		}
	}()
	// Duplicates never fill a head, so it must keep nothing of a row until the segments are known to lack it.
	var doubted tally.Set
	for number, parsed := range l.parsed {
		s.reachIdentities(heads, parsed.Times)
		apart := h.key == nil && len(segments) == 0 && active.identities.setApart(l.blocks[number], parsed.Times)
		if !apart {
			active.identities.note(parsed.Times)
		}
		for row, identity := range parsed.Identities {
			if identity == 0 {
				continue
			}
			time := parsed.Times[row]
			isLate, inSegment, inHead := s.writer.lateness.isLate(time), false, false
			for _, seg := range segments {
				if near(time, h.window, seg.Oldest, seg.Newest) {
					isLate, inSegment = true, inSegment || seg.Identities().MayHave(identity)
				}
			}
			if isLate && h.key == nil {
				active.late++
			}
			if inSegment {
				_, inHead = doubted.Add(identity)
				inHead = inHead || active.identities.Has(identity)
			} else if !apart {
				_, inHead = active.identities.Add(identity)
				inHead = inHead || doubted.Has(identity)
			}
			for _, earlier := range heads[:len(heads)-1] {
				inHead = inHead || earlier.identities.Has(identity)
			}
			if inHead || inSegment {
				h.suspects = append(h.suspects, suspect{Pick: block.Pick{Block: uint32(number), Row: uint32(row)}, time: time, identity: identity, inHead: inHead})
			}
		}
	}
	if len(h.suspects) == 0 {
		return nil
	}
	h.describe(l.blocks)
	// A deleted record is no twin, though its bytes stay until the deletion is finished. If the filters
	// cannot be read, it is safer to store a record twice than not at all.
	if deleted, err := s.newVeil(erasures); err == nil {
		for _, seg := range segments {
			h.searchSegment(seg.Reader, deleted.over(seg.ID))
		}
	}
	if slices.ContainsFunc(h.suspects, func(s suspect) bool { return s.inHead }) {
		h.searchHeads(heads, l.stream)
		h.searchBatch(l.blocks)
	}
	for _, s := range h.suspects {
		if !s.duplicate {
			active.identities.Add(s.identity)
		}
	}
	return slices.DeleteFunc(h.suspects, func(s suspect) bool { return !s.duplicate })
}

func (s *Store) reachIdentities(heads []*head, times []int64) {
	for _, h := range heads {
		h.identities.reach(times, func(b *block.Block) {
			s.writer.apartFrame.Reset(b)
			for _, identity := range s.writer.apartFrame.AppendIdentities(nil, nil) {
				h.identities.Add(identity)
			}
		})
	}
}

// near reports whether a time is within a window's length of a range.
func near(time, window, oldest, newest int64) bool {
	return time+window >= oldest && time-window <= newest
}

// overlapping opens the local segments that share time with a lot. One that fails hides no twin that
// a query could return, so it is passed over. A lot with no identities gets no heads either.
func (s *Store) overlapping(l *lot) (heads []*head, open []*hotReader, erasures []*erasure) {
	oldest, newest := int64(math.MaxInt64), int64(math.MinInt64)
	for _, parsed := range l.parsed {
		for row, time := range parsed.Times {
			if parsed.Identities[row] != 0 {
				oldest, newest = min(oldest, time), max(newest, time)
			}
		}
	}
	if oldest > newest {
		return nil, nil, nil
	}
	snapshot := s.snapshot(func(seg *stored) bool {
		// A stray time or two must not open all that lies between them.
		within := func(time int64) bool { return near(time, l.rules.window, seg.Oldest, seg.Newest) }
		return seg.isLocal() && seg.Stream == l.stream && seg.Oldest <= newest+l.rules.window && seg.Newest >= oldest-l.rules.window &&
			slices.ContainsFunc(l.parsed, func(b parse.Block) bool { return slices.ContainsFunc(b.Times, within) })
	})
	defer snapshot.release()
	for _, seg := range snapshot.segments {
		if reader, err := s.files.open(seg); err == nil {
			open = append(open, reader)
		}
	}
	return snapshot.heads, open, snapshot.erasures
}

// keepNew encodes a lot's blocks again, without the duplicates, which are in order.
func (s *Store) keepNew(l *lot, duplicates []suspect) error {
	if len(duplicates) == 0 {
		return nil
	}
	var picks []block.Pick
	var ends []int
	var kept []parse.Block
	for number, parsed := range l.parsed {
		var times []int64
		for row, time := range parsed.Times {
			if pick := (block.Pick{Block: uint32(number), Row: uint32(row)}); len(duplicates) > 0 && duplicates[0].Pick == pick {
				duplicates = duplicates[1:]
			} else {
				picks, times = append(picks, pick), append(times, time)
			}
		}
		if len(times) > 0 {
			ends, kept = append(ends, len(picks)), append(kept, parse.Block{Times: times})
		}
	}
	next := 0
	s.writer.gatherer.Unplaced, s.writer.gatherer.Memory = true, 0
	err := s.writer.gatherer.Gather(l.blocks, picks, ends, func(encoded []byte) error {
		kept[next].Encoded, next = bytes.Clone(encoded), next+1
		return nil
	})
	l.parsed, l.blocks = kept, nil
	return err
}
