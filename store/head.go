package store

import (
	"errors"
	"slices"
	"time"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/filter"
	"edgelog/internal/storage/segment"
	"edgelog/internal/storage/wal"
)

// A head holds the records of one log file until they are sealed, as the blocks that the parser made.
// It changes under both the writing lock and the view lock, so either is enough to read it.
type head struct {
	serial   uint32
	log      *wal.Log      // nil until the first write
	replayed *wal.Replayed // if its log was there at the start
	unsafe   bool          // its log may lack records that it has

	streams      []*headStream
	rows, bytes  int
	since        time.Time
	firstArrival time.Duration // in running time

	// These need the writing lock.
	times       recall // for ranks
	identities  recall
	late        int
	written     bool // its log has grown, if only by positions
	lastArrival time.Duration
	held        int64 // of the disk budget, for its log and its segments
}

// A headStream's slices are only appended to or replaced, so a copy of it is a snapshot.
type headStream struct {
	name           string
	blocks         []*block.Block
	entries        []segment.Entry
	records        int64
	oldest, newest int64
	small          int // blocks at the end that wait to be joined
}

const (
	// rowOverhead is what ranking, finding duplicates and sorting take for each row. Sealing
	// long rows takes more, in proportion to their bytes.
	rowOverhead = 40
	// entryOverhead is what the head's lists take for each block.
	entryOverhead = 160

	// Blocks of few rows are joined, since each repeats its keys and patterns and costs queries a visit.
	smallRows, smallBytes, joinedBlocks = 128, 16 << 10, 64
	// joinMemory keeps apart the blocks that are small only until they are decoded.
	joinMemory = 4 << 20
)

func (h *head) isFull(budget int) bool {
	return (h.rows > 0 || h.written) && (h.bytes+max(h.rows*rowOverhead, h.bytes*2/3) >= budget || h.logBytes() >= int64(budget))
}

func (h *head) logFailed() bool { return h.log != nil && h.log.Err() != nil }

func (h *head) logBytes() int64 {
	switch {
	case h.log != nil:
		return h.log.End()
	case h.replayed != nil:
		return h.replayed.Size
	}
	return 0
}

func (h *head) stream(name string) *headStream {
	if at := slices.IndexFunc(h.streams, func(s *headStream) bool { return s.name == name }); at >= 0 {
		return h.streams[at]
	}
	return nil
}

// rank gives how often each of a block's times came before in the head, or nil if none did.
func (h *head) rank(f *block.Frame, b *block.Block, times []int64) (ranks []uint32) {
	h.times.reach(times, func(earlier *block.Block) {
		f.Reset(earlier)
		for _, time := range f.Vector(block.Time) {
			h.times.Count(filter.Mix(uint64(time)))
		}
	})
	if h.times.setApart(b, times) {
		return nil
	}
	h.times.note(times)
	for row, time := range times {
		if rank := h.times.Count(filter.Mix(uint64(time))); rank > 0 {
			if ranks == nil {
				ranks = make([]uint32, len(times))
			}
			ranks[row] = rank
		}
	}
	return ranks
}

// addToHead gives a block's rows their places, and shows them to queries.
func (s *Store) addToHead(h *head, name string, b *block.Block, times []int64) {
	ranks := h.rank(&s.writer.apartFrame, b, times)
	b.Place(h.serial, ranks)
	entry := segment.Entry{Rows: len(times), Oldest: slices.Min(times), Newest: slices.Max(times)}
	entry.Length = b.Retained() + int64(entryOverhead+4*len(ranks))

	s.view.Lock()
	if h.rows == 0 {
		h.since = s.options.Now()
	}
	stream := h.stream(name)
	if stream == nil {
		stream = &headStream{name: name, oldest: entry.Oldest, newest: entry.Newest}
		h.streams = append(h.streams, stream)
		signal(s.changed)
	}
	h.rows, h.bytes, stream.records = h.rows+entry.Rows, h.bytes+int(entry.Length), stream.records+int64(entry.Rows)
	stream.oldest, stream.newest = min(stream.oldest, entry.Oldest), max(stream.newest, entry.Newest)
	stream.blocks, stream.entries = append(stream.blocks, b), append(stream.entries, entry)
	s.offer(h, stream, b, entry)
	s.view.Unlock()

	if stream.small++; entry.Rows >= smallRows || entry.Length >= smallBytes {
		stream.small = 0
	} else if stream.small == joinedBlocks {
		s.joinSmallBlocks(h, stream)
	}
}

func (s *Store) joinSmallBlocks(h *head, stream *headStream) {
	first := len(stream.blocks) - stream.small
	stream.small = 0
	joined, freed := stream.entries[first], int64(0)
	var picks []block.Pick
	for number, entry := range stream.entries[first:] {
		joined.Oldest, joined.Newest, freed = min(joined.Oldest, entry.Oldest), max(joined.Newest, entry.Newest), freed+entry.Length
		for row := range entry.Rows {
			picks = append(picks, block.Pick{Block: uint32(number), Row: uint32(row)})
		}
	}
	s.writer.gatherer.Unplaced, s.writer.gatherer.Memory = false, joinMemory
	err := s.writer.gatherer.Gather(stream.blocks[first:], picks, []int{len(picks)}, func(encoded []byte) error {
		b, err := block.Parse(encoded)
		if err != nil {
			return err
		}
		joined.Rows, joined.Length = len(picks), b.Retained()+entryOverhead
		s.view.Lock()
		defer s.view.Unlock()
		stream.blocks, stream.entries = append(stream.blocks[:first:first], b), append(stream.entries[:first:first], joined)
		h.bytes += int(joined.Length - freed)
		return nil
	})
	if err != nil && !errors.Is(err, block.ErrTooLarge) {
		s.options.Log.Warn("small blocks stay apart", "error", err)
	}
}

func (s *headStream) snapshot() headStream {
	return headStream{name: s.name, blocks: s.blocks, entries: s.entries, records: s.records, oldest: s.oldest, newest: s.newest}
}
