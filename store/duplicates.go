package store

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"edgelog/store/block"
	"edgelog/store/filter"
	"edgelog/store/parse"
	"edgelog/store/segment"
)

// A duplicate has the identity and the content of a record on the gateway. Identities rule out nearly
// every record: the heads keep theirs in memory, and a segment matters only to records within its times.
// What is left is compared with the few blocks that could hold its twin.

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

// A hunt looks for the twins of a piece's suspects.
type hunt struct {
	frame    *block.Frame
	suspects []suspect

	times      []int64 // sorted
	timeFilter filter.Bloom
	identities map[uint64]bool
	contents   map[xxh3.Uint128]*suspect
	text       []byte
}

type suspect struct {
	block.Pick
	time              int64
	identity          uint64
	device            string
	inHead, duplicate bool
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

func (s *Store) findDuplicates(active *head, w *lot) []suspect {
	heads, segments := s.overlapping(w)
	defer func() {
		for _, seg := range segments {
			seg.Close()
		}
	}()
	h := hunt{frame: &s.writer.frame}
	for number, parsed := range w.parsed {
		for row, identity := range parsed.Identities {
			if identity == 0 {
				continue
			}
			time := parsed.Times[row]
			_, inHead := active.identities.add(identity)
			for _, earlier := range heads[:len(heads)-1] {
				inHead = inHead || earlier.identities.has(identity)
			}
			isLate, inSegment := s.writer.lateness.isLate(time), false
			for _, seg := range segments {
				if time >= seg.Oldest && time <= seg.Newest {
					isLate, inSegment = true, inSegment || seg.Identities().MayHave(identity)
				}
			}
			if isLate {
				active.late++
			}
			if inHead || inSegment {
				h.suspects = append(h.suspects, suspect{Pick: block.Pick{Block: uint32(number), Row: uint32(row)}, time: time, identity: identity, inHead: inHead})
			}
		}
	}
	if len(h.suspects) == 0 {
		return nil
	}
	h.describe(w.blocks)
	if slices.ContainsFunc(h.suspects, func(s suspect) bool { return s.inHead }) {
		h.searchPiece(w.blocks)
		h.searchHeads(heads, w.stream)
	}
	for _, seg := range segments {
		h.searchSegment(seg.Reader)
	}
	return slices.DeleteFunc(h.suspects, func(s suspect) bool { return !s.duplicate })
}

// overlapping opens the local segments that share time with a piece. One that fails hides no twin
// that a query could return, so it is passed over.
func (s *Store) overlapping(w *lot) (heads []*head, open []*hotReader) {
	oldest, newest := int64(math.MaxInt64), int64(math.MinInt64)
	for _, parsed := range w.parsed {
		for row, time := range parsed.Times {
			if parsed.Identities[row] != 0 {
				oldest, newest = min(oldest, time), max(newest, time)
			}
		}
	}
	snapshot := s.snapshot(func(seg *stored) bool {
		// A stray time or two must not open all that lies between them.
		within := func(time int64) bool { return time >= seg.Oldest && time <= seg.Newest }
		return seg.isLocal() && seg.Stream == w.stream && seg.Oldest <= newest && seg.Newest >= oldest &&
			slices.ContainsFunc(w.parsed, func(b parse.Block) bool { return slices.ContainsFunc(b.Times, within) })
	})
	defer snapshot.release()
	for _, seg := range snapshot.segments {
		if reader, err := s.files.open(seg); err == nil {
			open = append(open, reader)
		}
	}
	return snapshot.heads, open
}

func (h *hunt) content(row uint32) xxh3.Uint128 {
	h.text, _ = h.frame.AppendPart(h.text[:0], row, block.Device)
	h.text = binary.LittleEndian.AppendUint64(h.text, uint64(h.frame.Vector(block.Time)[row]))
	h.text = h.frame.AppendRaw(h.text, row)
	return xxh3.Hash128(h.text)
}

func (h *hunt) describe(blocks []*block.Block) {
	h.identities, h.contents = map[uint64]bool{}, map[xxh3.Uint128]*suspect{}
	h.timeFilter = filter.NewBloom(4 * len(h.suspects))
	for i := range h.suspects {
		s := &h.suspects[i]
		if i == 0 || s.Block != h.suspects[i-1].Block {
			h.frame.Reset(blocks[s.Block])
		}
		content := h.content(s.Row)
		if s.duplicate = h.contents[content] != nil; !s.duplicate {
			h.contents[content] = s
		}
		h.text, _ = h.frame.AppendPart(h.text[:0], s.Row, block.Device)
		s.device, h.identities[s.identity], h.times = string(h.text), true, append(h.times, s.time)
		h.timeFilter.Add(uint64(s.time))
	}
	slices.Sort(h.times)
}

// search marks the suspects that have a twin in a block. Only rows that before accepts count.
func (h *hunt) search(b *block.Block, before func(row uint32, s *suspect) bool) {
	f := h.frame
	f.Reset(b)
	for row, time := range f.Vector(block.Time) {
		if !h.timeFilter.MayHave(uint64(time)) {
			continue
		}
		h.text, _ = f.AppendPart(h.text[:0], uint32(row), block.Device)
		deviceBytes := len(h.text)
		h.text, _ = f.AppendPart(h.text, uint32(row), block.Seq)
		if !h.identities[block.Identity(h.text[:deviceBytes], time, h.text[deviceBytes:])] {
			continue
		}
		if s := h.contents[h.content(uint32(row))]; s != nil && f.Err() == nil && (before == nil || before(uint32(row), s)) {
			s.duplicate = true
		}
	}
}

func (h *hunt) searchPiece(blocks []*block.Block) {
	for number, b := range blocks {
		h.search(b, func(row uint32, s *suspect) bool {
			return uint32(number) < s.Block || uint32(number) == s.Block && row < s.Row
		})
	}
}

func (h *hunt) searchHeads(heads []*head, name string) {
	for _, head := range heads {
		stream := head.stream(name)
		if stream == nil {
			continue
		}
		for number, entry := range stream.entries {
			if at, _ := slices.BinarySearch(h.times, entry.Oldest); at < len(h.times) && h.times[at] <= entry.Newest {
				h.search(stream.blocks[number], nil)
			}
		}
	}
}

func (h *hunt) searchSegment(seg *segment.Reader) {
	var searched filter.Bitmap
	for i := range h.suspects {
		s := &h.suspects[i]
		if s.duplicate || s.time < seg.Oldest || s.time > seg.Newest || !seg.Identities().MayHave(s.identity) {
			continue
		}
		for number, end := segment.DeviceRange(seg.Blocks, s.device, false); number < end; number++ {
			if entry := &seg.Blocks[number]; searched.Has(number) || s.time < entry.Oldest || s.time > entry.Newest {
				continue
			}
			searched.Set(number)
			if b, err := seg.Block(number); err == nil {
				h.search(b, nil)
			}
		}
	}
}

// keepNew encodes the worker's blocks again, without the duplicates, which are in order.
func (s *Store) keepNew(w *lot, duplicates []suspect) error {
	if len(duplicates) == 0 {
		return nil
	}
	var picks []block.Pick
	var ends []int
	var kept []parse.Block
	for number, parsed := range w.parsed {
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
	s.writer.gatherer.Unplaced = true
	err := s.writer.gatherer.Gather(w.blocks, picks, ends, func(encoded []byte) error {
		kept[next].Encoded, next = bytes.Clone(encoded), next+1
		return nil
	})
	w.parsed, w.blocks = kept, nil
	return err
}
