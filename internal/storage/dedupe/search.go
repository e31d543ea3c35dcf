package dedupe

import (
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/filter"
	"edgelog/internal/storage/head"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segment"
)

// A search looks for the originals of a group's suspects.
type search struct {
	frame    *block.Frame
	key      block.Key // nil if a duplicate has all its content in common with its original
	window   int64     // how far apart in time they may be
	suspects []suspect

	times      []int64 // sorted
	timeFilter filter.Bloom
	identities map[uint64]bool
	unmatched  map[xxh3.Uint128][]*suspect // by content or key, while they have no original
	keys       []xxh3.Uint128              // of the block in hand
	text       []byte
	hider      scan.Hider
}

// A suspect is a record of the batch that may be a duplicate.
type suspect struct {
	block.Pick
	time              int64
	identity          uint64
	device            string
	inHead, duplicate bool
}

func (s *search) setBlock(b *block.Block) {
	if s.frame.Reset(b); s.key != nil {
		s.keys = s.frame.AppendKeys(s.keys[:0], s.key)
	}
}

// content hashes what a duplicate has in common with its original.
func (s *search) content(row uint32) xxh3.Uint128 {
	if s.key != nil {
		return s.keys[row]
	}
	s.text, _ = s.frame.AppendPart(s.text[:0], row, block.Device)
	s.text = binary.LittleEndian.AppendUint64(s.text, uint64(s.frame.Vector(block.Time)[row]))
	s.text = s.frame.AppendRaw(s.text, row)
	return xxh3.Hash128(s.text)
}

// mayBeOriginal spares most rows the cost of their content.
func (s *search) mayBeOriginal(row uint32, time int64) bool {
	if s.key != nil {
		return true
	}
	if !s.timeFilter.MayHave(uint64(time)) {
		return false
	}
	s.text, _ = s.frame.AppendPart(s.text[:0], row, block.Device)
	deviceBytes := len(s.text)
	s.text, _ = s.frame.AppendPart(s.text, row, block.Seq)
	return s.identities[block.Identity(s.text[:deviceBytes], time, s.text[deviceBytes:])]
}

// describe reads what the search will compare of each suspect.
func (s *search) describe(blocks []*block.Block) {
	s.identities, s.unmatched = map[uint64]bool{}, map[xxh3.Uint128][]*suspect{}
	s.timeFilter = filter.NewBloom(4 * len(s.suspects))
	for i := range s.suspects {
		each := &s.suspects[i]
		if i == 0 || each.Block != s.suspects[i-1].Block {
			s.setBlock(blocks[each.Block])
		}
		content := s.content(each.Row)
		s.unmatched[content] = append(s.unmatched[content], each)
		s.text, _ = s.frame.AppendPart(s.text[:0], each.Row, block.Device)
		each.device, s.identities[each.identity], s.times = string(s.text), true, append(s.times, each.time)
		s.timeFilter.Add(uint64(each.time))
	}
	slices.Sort(s.times)
}

// inBlock marks the suspects that have an original in a block. If counts is not nil, a row is a suspect's
// original only if counts returns true for the pair.
func (s *search) inBlock(b *block.Block, counts func(row uint32, each *suspect) bool) {
	s.setBlock(b)
	for number, time := range s.frame.Vector(block.Time) {
		row := uint32(number)
		if !s.mayBeOriginal(row, time) {
			continue
		}
		content := s.content(row)
		if len(s.unmatched[content]) == 0 || s.frame.Err() != nil {
			continue
		}
		s.unmatched[content] = slices.DeleteFunc(s.unmatched[content], func(each *suspect) bool {
			each.duplicate = near(each.time, s.window, time, time) && (counts == nil || counts(row, each))
			return each.duplicate
		})
		if len(s.unmatched[content]) == 0 {
			delete(s.unmatched, content)
		}
	}
}

// inBatch takes for originals only the earlier rows that will themselves be stored.
func (s *search) inBatch(blocks []*block.Block) {
	rest := s.suspects
	for number, b := range blocks {
		s.inBlock(b, func(row uint32, each *suspect) bool {
			original := block.Pick{Block: uint32(number), Row: row}
			for len(rest) > 0 && comesBefore(rest[0].Pick, original) {
				rest = rest[1:]
			}
			return comesBefore(original, each.Pick) && (len(rest) == 0 || rest[0].Pick != original || !rest[0].duplicate)
		})
	}
}

func comesBefore(a, b block.Pick) bool {
	return a.Block < b.Block || a.Block == b.Block && a.Row < b.Row
}

// inHeads goes newest first, since a record is mostly sent again soon.
func (s *search) inHeads(parts []head.Part, stream string) {
	for _, part := range slices.Backward(parts) {
		if part.Stream != stream {
			continue
		}
		for number, entry := range slices.Backward(part.Index) {
			if len(s.unmatched) == 0 {
				return
			}
			if at, _ := slices.BinarySearch(s.times, entry.Oldest-s.window); at < len(s.times) && s.times[at] <= entry.Newest+s.window {
				s.inBlock(part.Blocks[number], nil)
			}
		}
	}
}

func (s *search) inSegment(seg *segment.Reader, deleted []*scan.Query) {
	var searched filter.Bitmap
	for i := range s.suspects {
		each := &s.suspects[i]
		if each.duplicate || !near(each.time, s.window, seg.Oldest, seg.Newest) || !seg.Identities().MayHave(each.identity) {
			continue
		}
		for number, end := segment.DeviceRange(seg.Blocks, each.device, false); number < end && !each.duplicate; number++ {
			if entry := &seg.Blocks[number]; searched.Has(number) || !near(each.time, s.window, entry.Oldest, entry.Newest) {
				continue
			}
			searched.Set(number)
			if b, err := seg.Block(number); err == nil {
				s.inUndeletedRows(b, deleted)
			}
		}
	}
}

// inUndeletedRows takes for originals only the rows that match none of the deletions' filters.
func (s *search) inUndeletedRows(b *block.Block, deleted []*scan.Query) {
	if len(deleted) == 0 {
		s.inBlock(b, nil)
		return
	}
	s.frame.Reset(b)
	visible, err := s.hider.Visible(deleted, s.frame, scan.AllRows(nil, s.frame))
	if err != nil || s.frame.Err() != nil {
		return
	}
	s.inBlock(b, func(row uint32, _ *suspect) bool {
		_, found := slices.BinarySearch(visible, row)
		return found
	})
}
