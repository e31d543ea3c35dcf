package segment

import (
	"bytes"
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"

	"edgelog/store/block"
)

// A sorter orders the rows of a head, which it numbers by arrival.
type sorter struct {
	times   []int64
	devices []uint32 // each row's device, numbered in order of id
	byTime  []uint32
	spare   []uint32

	starts  []uint32 // of each block, and the end
	blockAt []uint32 // for every rowsPerMark'th row
	names   nameSet
}

const rowsPerMark = 64

func (s *sorter) load(blocks []*block.Block, f *block.Frame) error {
	rows := 0
	for _, b := range blocks {
		rows += b.Rows()
	}
	s.times, s.devices = slices.Grow(s.times[:0], rows), slices.Grow(s.devices[:0], rows)
	s.starts, s.blockAt = s.starts[:0], s.blockAt[:0]
	s.names.reset(rows)
	for number, b := range blocks {
		f.Reset(b)
		s.starts, s.times = append(s.starts, uint32(len(s.times))), append(s.times, f.Vector(block.Time)...)
		for len(s.blockAt)*rowsPerMark < len(s.times) {
			s.blockAt = append(s.blockAt, uint32(number))
		}
		part, device := f.Part(block.Device), uint32(0)
		for row, text := range part.Of {
			if row == 0 || text != part.Of[row-1] {
				device = s.names.add(part.Texts[text])
			}
			s.devices = append(s.devices, device)
		}
		if err := f.Err(); err != nil {
			return err
		}
	}
	s.starts = append(s.starts, uint32(rows))
	s.byTime, s.spare = sized(s.byTime, rows), sized(s.spare, rows)
	s.numberDevices()
	s.sortByTime()
	return nil
}

func sized(buffer []uint32, n int) []uint32 { return slices.Grow(buffer[:0], n)[:n] }

func countUp(numbers []uint32) []uint32 {
	for i := range numbers {
		numbers[i] = uint32(i)
	}
	return numbers
}

// numberDevices borrows byTime and spare, which are not yet in use.
func (s *sorter) numberDevices() {
	order, place := countUp(s.byTime[:s.names.len()]), s.spare
	slices.SortFunc(order, func(a, b uint32) int { return bytes.Compare(s.names.name(a), s.names.name(b)) })
	for i, device := range order {
		place[device] = uint32(i)
	}
	for row, device := range s.devices {
		s.devices[row] = place[device]
	}
}

// sortByTime keeps rows of equal time in order of arrival, which is that of their ranks.
func (s *sorter) sortByTime() {
	oldest, differing := slices.Min(s.times), uint64(0)
	for _, time := range s.times {
		differing |= uint64(time - oldest)
	}
	radixSort(countUp(s.byTime), s.spare, s.times, oldest, differing)
}

func (s *sorter) sortByDevice(rows []uint32) {
	radixSort(rows, s.spare, s.devices, 0, 1<<bits.Len(uint(s.names.len()-1))-1)
}

// radixSort sorts rows, stably, by the bits of their keys above base that can differ.
func radixSort[Key int64 | uint32](rows, spare []uint32, keys []Key, base Key, differing uint64) {
	const digitBits = 11
	from, to := rows, spare[:len(rows)]
	for shift := bits.TrailingZeros64(differing); shift < bits.Len64(differing); shift += digitBits {
		var next [1 << digitBits]uint32
		digit := func(row uint32) uint64 { return uint64(keys[row]-base) >> (shift & 63) % uint64(len(next)) }
		for _, row := range from {
			next[digit(row)]++
		}
		start := uint32(0)
		for i, count := range next {
			next[i], start = start, start+count
		}
		for _, row := range from {
			place := &next[digit(row)]
			to[*place] = row
			*place++
		}
		from, to = to, from
	}
	copy(rows, from)
}

func (s *sorter) pick(row uint32) block.Pick {
	number := s.blockAt[row/rowsPerMark]
	for s.starts[number+1] <= row {
		number++
	}
	return block.Pick{Block: number, Row: row - s.starts[number]}
}

// A nameSet numbers distinct names, with no allocation for each as a map would make.
type nameSet struct {
	text  []byte
	ends  []uint32 // starts with 0
	slots []uint32 // open addressing; a name's number plus one
}

func (n *nameSet) reset(most int) {
	n.text, n.ends, n.slots = n.text[:0], append(n.ends[:0], 0), sized(n.slots, most+most/4+1)
	clear(n.slots)
}

func (n *nameSet) len() int                  { return len(n.ends) - 1 }
func (n *nameSet) name(number uint32) []byte { return n.text[n.ends[number]:n.ends[number+1]] }

func (n *nameSet) add(name []byte) uint32 {
	at := int(xxh3.Hash(name) >> 32 * uint64(len(n.slots)) >> 32)
	for ; n.slots[at] != 0; at = (at + 1) % len(n.slots) {
		if bytes.Equal(n.name(n.slots[at]-1), name) {
			return n.slots[at] - 1
		}
	}
	n.text = append(n.text, name...)
	n.ends = append(n.ends, uint32(len(n.text)))
	n.slots[at] = uint32(n.len())
	return n.slots[at] - 1
}
