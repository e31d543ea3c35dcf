package store

import (
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/filter"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segment"
)

// A hunt looks for the twins of a lot's suspects.
type hunt struct {
	frame    *block.Frame
	key      block.Key // nil if twins have all their content in common
	window   int64     // how far apart in time they may be
	suspects []suspect

	times      []int64 // sorted
	timeFilter filter.Bloom
	identities map[uint64]bool
	open       map[xxh3.Uint128][]*suspect // by content or key, while they have no twin
	keys       []xxh3.Uint128              // of the block in hand
	text       []byte
	hider      scan.Hider
}

type suspect struct {
	block.Pick
	time              int64
	identity          uint64
	device            string
	inHead, duplicate bool
}

func (h *hunt) turnTo(b *block.Block) {
	if h.frame.Reset(b); h.key != nil {
		h.keys = h.frame.AppendKeys(h.keys[:0], h.key)
	}
}

// content hashes what twins have in common.
func (h *hunt) content(row uint32) xxh3.Uint128 {
	if h.key != nil {
		return h.keys[row]
	}
	h.text, _ = h.frame.AppendPart(h.text[:0], row, block.Device)
	h.text = binary.LittleEndian.AppendUint64(h.text, uint64(h.frame.Vector(block.Time)[row]))
	h.text = h.frame.AppendRaw(h.text, row)
	return xxh3.Hash128(h.text)
}

// mayBeTwin spares most rows the cost of their content.
func (h *hunt) mayBeTwin(row uint32, time int64) bool {
	if h.key != nil {
		return true
	}
	if !h.timeFilter.MayHave(uint64(time)) {
		return false
	}
	h.text, _ = h.frame.AppendPart(h.text[:0], row, block.Device)
	deviceBytes := len(h.text)
	h.text, _ = h.frame.AppendPart(h.text, row, block.Seq)
	return h.identities[block.Identity(h.text[:deviceBytes], time, h.text[deviceBytes:])]
}

func (h *hunt) describe(blocks []*block.Block) {
	h.identities, h.open = map[uint64]bool{}, map[xxh3.Uint128][]*suspect{}
	h.timeFilter = filter.NewBloom(4 * len(h.suspects))
	for i := range h.suspects {
		s := &h.suspects[i]
		if i == 0 || s.Block != h.suspects[i-1].Block {
			h.turnTo(blocks[s.Block])
		}
		content := h.content(s.Row)
		h.open[content] = append(h.open[content], s)
		h.text, _ = h.frame.AppendPart(h.text[:0], s.Row, block.Device)
		s.device, h.identities[s.identity], h.times = string(h.text), true, append(h.times, s.time)
		h.timeFilter.Add(uint64(s.time))
	}
	slices.Sort(h.times)
}

// search marks the suspects that have a twin in a block. Only the pairs that counts accepts do, if it is given.
func (h *hunt) search(b *block.Block, counts func(row uint32, s *suspect) bool) {
	h.turnTo(b)
	for number, time := range h.frame.Vector(block.Time) {
		row := uint32(number)
		if !h.mayBeTwin(row, time) {
			continue
		}
		content := h.content(row)
		if len(h.open[content]) == 0 || h.frame.Err() != nil {
			continue
		}
		h.open[content] = slices.DeleteFunc(h.open[content], func(s *suspect) bool {
			s.duplicate = near(s.time, h.window, time, time) && (counts == nil || counts(row, s))
			return s.duplicate
		})
		if len(h.open[content]) == 0 {
			delete(h.open, content)
		}
	}
}

// searchBatch takes for twins only the earlier rows that will themselves be stored.
func (h *hunt) searchBatch(blocks []*block.Block) {
	rest := h.suspects
	for number, b := range blocks {
		h.search(b, func(row uint32, s *suspect) bool {
			twin := block.Pick{Block: uint32(number), Row: row}
			for len(rest) > 0 && comesBefore(rest[0].Pick, twin) {
				rest = rest[1:]
			}
			return comesBefore(twin, s.Pick) && (len(rest) == 0 || rest[0].Pick != twin || !rest[0].duplicate)
		})
	}
}

func comesBefore(a, b block.Pick) bool {
	return a.Block < b.Block || a.Block == b.Block && a.Row < b.Row
}

// searchHeads goes newest first, since a record is mostly sent again soon.
func (h *hunt) searchHeads(heads []*head, name string) {
	for _, head := range slices.Backward(heads) {
		stream := head.stream(name)
		if stream == nil {
			continue
		}
		for number, entry := range slices.Backward(stream.entries) {
			if len(h.open) == 0 {
				return
			}
			if at, _ := slices.BinarySearch(h.times, entry.Oldest-h.window); at < len(h.times) && h.times[at] <= entry.Newest+h.window {
				h.search(stream.blocks[number], nil)
			}
		}
	}
}

func (h *hunt) searchSegment(seg *segment.Reader, deleted []*Query) {
	var searched filter.Bitmap
	for i := range h.suspects {
		s := &h.suspects[i]
		if s.duplicate || !near(s.time, h.window, seg.Oldest, seg.Newest) || !seg.Identities().MayHave(s.identity) {
			continue
		}
		for number, end := segment.DeviceRange(seg.Blocks, s.device, false); number < end && !s.duplicate; number++ {
			if entry := &seg.Blocks[number]; searched.Has(number) || !near(s.time, h.window, entry.Oldest, entry.Newest) {
				continue
			}
			searched.Set(number)
			if b, err := seg.Block(number); err == nil {
				h.searchUndeleted(b, deleted)
			}
		}
	}
}

// searchUndeleted takes for twins only the rows that match none of the deletions' filters.
func (h *hunt) searchUndeleted(b *block.Block, deleted []*Query) {
	if len(deleted) == 0 {
		h.search(b, nil)
		return
	}
	h.frame.Reset(b)
	visible, err := h.hider.Visible(deleted, h.frame, scan.AllRows(nil, h.frame))
	if err != nil || h.frame.Err() != nil {
		return
	}
	h.search(b, func(row uint32, _ *suspect) bool {
		_, found := slices.BinarySearch(visible, row)
		return found
	})
}
