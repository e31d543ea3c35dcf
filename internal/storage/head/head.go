package head

import (
	"errors"
	"slices"

	"edgelog/internal/memory"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/filter"
	"edgelog/internal/storage/hashset"
	"edgelog/internal/storage/segment"
)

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

// A Head holds the records of one log file until they are sealed, as the blocks that the parser made.
// Its methods are for the list's writer.
type Head struct {
	list   *List
	serial uint32
	times  hashset.Lazy // counts the rows of each time, which gives them their ranks
	claim  memory.Claim

	// These change under the list's mutex.
	parts       []*growingPart
	latest      *growingPart // the part that took the last block
	rows, bytes int
	since       Arrival
	readers     *readers
}

type growingPart struct {
	Part
	small int // blocks at the end that wait to be joined
}

// Serial is the head's number, which is also its log's.
func (h *Head) Serial() uint32 { return h.serial }

// Rows counts its records.
func (h *Head) Rows() int { return h.rows }

// Memory estimates what the head takes, with what sealing it will.
func (h *Head) Memory() int { return h.bytes + max(h.rows*rowOverhead, h.bytes*2/3) }

// Bytes is what its blocks take.
func (h *Head) Bytes() int { return h.bytes }

// Since is when its first record arrived.
func (h *Head) Since() Arrival { return h.since }

// Streams yields those that it has records of.
func (h *Head) Streams(yield func(string) bool) {
	for _, part := range h.parts {
		if !yield(part.Stream) {
			return
		}
	}
}

// Has reports whether it has records of a stream.
func (h *Head) Has(stream string) bool { return h.part(stream) != nil }

// Parts returns its records by stream.
func (h *Head) Parts() []Part { return h.appendParts(nil) }

func (h *Head) appendParts(parts []Part) []Part {
	for _, part := range h.parts {
		parts = append(parts, part.Part)
		parts[len(parts)-1].Since = h.since
	}
	return parts
}

func (h *Head) part(stream string) *growingPart {
	if at := slices.IndexFunc(h.parts, func(p *growingPart) bool { return p.Stream == stream }); at >= 0 {
		return h.parts[at]
	}
	return nil
}

// Add gives the rows of a block their places in the order of records, and shows them to readers.
// Times are those of its rows.
func (h *Head) Add(stream string, b *block.Block, times []int64, arrived Arrival) {
	ranks := h.rank(b, times)
	b.Place(h.serial, ranks)
	entry := segment.Entry{Rows: len(times), Oldest: slices.Min(times), Newest: slices.Max(times)}
	entry.Length = b.Retained() + int64(entryOverhead+4*len(ranks))

	part := h.publish(stream, b, entry, arrived)
	part.small++
	if entry.Rows >= smallRows || entry.Length >= smallBytes {
		part.small = 0
	} else if part.small == joinedBlocks {
		h.joinSmallBlocks(part)
	}
	h.claim.Set(int64(h.bytes + h.rows*rowOverhead/2)) // one head is ranked while the other is sorted
}

func (h *Head) publish(stream string, b *block.Block, entry segment.Entry, arrived Arrival) *growingPart {
	h.list.mutex.Lock()
	defer h.list.mutex.Unlock()
	if h.rows == 0 {
		h.since = arrived
	}
	part := h.part(stream)
	if part == nil {
		part = &growingPart{Part: Part{Head: h.serial, Stream: stream, Oldest: entry.Oldest, Newest: entry.Newest}}
		h.parts = append(h.parts, part)
		h.list.changed.Notify()
	}
	if part != h.latest {
		part.runs = append(part.runs, run{headRow: int32(h.rows), partRow: int32(part.Records)})
		h.latest, h.bytes = part, h.bytes+runBytes
	}
	h.rows, h.bytes = h.rows+entry.Rows, h.bytes+int(entry.Length)
	part.Records, part.Bytes = part.Records+int64(entry.Rows), part.Bytes+entry.Length
	part.Oldest, part.Newest = min(part.Oldest, entry.Oldest), max(part.Newest, entry.Newest)
	part.Blocks, part.Index = append(part.Blocks, b), append(part.Index, entry)
	h.list.announceLocked()
	return part
}

// rank gives how often each of a block's times came before in the head, or nil if none did.
func (h *Head) rank(b *block.Block, times []int64) (ranks []uint32) {
	h.times.CatchUp(times, func(earlier *block.Block) {
		h.list.frame.Reset(earlier)
		for _, time := range h.list.frame.Vector(block.Time) {
			h.times.Count(filter.Mix(uint64(time)))
		}
	})
	if h.times.Defer(b, times) {
		return nil
	}
	h.times.Cover(times)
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

func (h *Head) joinSmallBlocks(part *growingPart) {
	first := len(part.Blocks) - part.small
	part.small = 0
	joined, freed := part.Index[first], int64(0)
	var picks []block.Pick
	for number, entry := range part.Index[first:] {
		joined.Oldest, joined.Newest = min(joined.Oldest, entry.Oldest), max(joined.Newest, entry.Newest)
		freed += entry.Length
		for row := range entry.Rows {
			picks = append(picks, block.Pick{Block: uint32(number), Row: uint32(row)})
		}
	}
	h.list.gatherer.Memory = joinMemory
	err := h.list.gatherer.Gather(part.Blocks[first:], picks, []int{len(picks)}, func(encoded []byte) error {
		b, err := block.Parse(encoded)
		if err != nil {
			return err
		}
		joined.Rows, joined.Length = len(picks), b.Retained()+entryOverhead
		h.list.mutex.Lock()
		defer h.list.mutex.Unlock()
		// The full slice expressions make new arrays, so that snapshots keep the old blocks.
		part.Blocks, part.Index = append(part.Blocks[:first:first], b), append(part.Index[:first:first], joined)
		part.Bytes += joined.Length - freed
		h.bytes += int(joined.Length - freed)
		return nil
	})
	if err != nil && !errors.Is(err, block.ErrTooLarge) {
		h.list.log.Warn("small blocks stay apart", "error", err)
	}
}
