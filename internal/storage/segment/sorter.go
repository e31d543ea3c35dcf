package segment

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"

	"edgelog/internal/storage/block"
)

// A headOrder is the order of a head's rows in its segments. It numbers the rows by arrival.
type headOrder struct {
	periods [][]uint32 // the rows of each segment, by device and then newest first
	devices []uint32   // each row's, numbered in order of id
	starts  []uint32   // of each block, and the end
	blockAt []uint32   // for every rowsPerMark'th row
}

const rowsPerMark = 64

func sortHead(blocks []*block.Block, lent *buffers, future int64) (*headOrder, error) {
	rows := 0
	for _, b := range blocks {
		rows += b.Rows()
	}
	o := &headOrder{devices: make([]uint32, 0, rows)}
	f, times, names := &lent.frame, make([]int64, 0, rows), newNameSet(rows, lent.lastNames)
	for number, b := range blocks {
		f.Reset(b)
		o.starts, times = append(o.starts, uint32(len(times))), append(times, f.Vector(block.Time)...)
		for len(o.blockAt)*rowsPerMark < len(times) {
			o.blockAt = append(o.blockAt, uint32(number))
		}
		part, device := f.Part(block.Device), uint32(0)
		for row, text := range part.Of {
			if row == 0 || text != part.Of[row-1] {
				device = names.add(part.Texts[text])
			}
			o.devices = append(o.devices, device)
		}
		if err := f.Err(); err != nil {
			return nil, err
		}
	}
	o.starts = append(o.starts, uint32(rows))
	lent.lastNames = nameCounts{len(names.ends), len(names.text)}
	spare := names.slots // reused: it is no longer needed, and has room for all the rows
	places := names.places(spare)
	for row, device := range o.devices {
		o.devices[row] = places[device]
	}
	// Both sorts are stable, so rows of equal time stay in order of arrival, which is that of their ranks.
	byTime := countUp(rows)
	radixSort(byTime, spare, times)
	for rest := byTime; len(rest) > 0; {
		own := rest[:period(rest, times, future)]
		slices.Reverse(own)
		radixSort(own, spare, o.devices)
		o.periods, rest = append(o.periods, own), rest[len(own):]
	}
	return o, nil
}

// roomFor doubles a full slice. The built-in append grows large ones by a quarter, which in all leaves four times their size as garbage.
func roomFor[S ~[]E, E any](s S, more int) S {
	if cap(s)-len(s) >= more {
		return s
	}
	return slices.Grow(s, len(s)+more)
}

func countUp(n int) []uint32 {
	numbers := make([]uint32, n)
	for i := range numbers {
		numbers[i] = uint32(i)
	}
	return numbers
}

// radixSort sorts rows by their keys, stably. It passes over the bits in which no keys differ.
func radixSort[Key int64 | uint32 | uint64](rows, spare []uint32, keys []Key) {
	const digitBits = 11
	base, differing := keys[rows[0]], uint64(0)
	for _, row := range rows {
		base = min(base, keys[row])
	}
	for _, row := range rows {
		differing |= uint64(keys[row] - base)
	}
	from, to := rows, spare[:len(rows)]
	for shift := bits.TrailingZeros64(differing); shift < bits.Len64(differing); shift += digitBits {
		if differing>>shift%(1<<digitBits) == 0 {
			continue
		}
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

func (o *headOrder) pick(row uint32) block.Pick {
	number := o.blockAt[row/rowsPerMark]
	for o.starts[number+1] <= row {
		number++
	}
	return block.Pick{Block: number, Row: row - o.starts[number]}
}

// A nameSet numbers distinct names, with no allocation for each as a map would make.
type nameSet struct {
	text  []byte
	ends  []uint32 // starts with 0
	slots []uint32 // open addressing; a name's number plus one
}

type nameCounts struct{ names, bytes int }

// newNameSet makes room for a few more than are likely.
func newNameSet(most int, likely nameCounts) *nameSet {
	return &nameSet{text: make([]byte, 0, likely.bytes*9/8), ends: make([]uint32, 1, 1+likely.names*9/8), slots: make([]uint32, most+most/4+1)}
}

func (n *nameSet) len() int                  { return len(n.ends) - 1 }
func (n *nameSet) name(number uint32) []byte { return n.text[n.ends[number]:n.ends[number+1]] }

func (n *nameSet) add(name []byte) uint32 {
	at := int(xxh3.Hash(name) >> 32 * uint64(len(n.slots)) >> 32)
	for n.slots[at] != 0 {
		if bytes.Equal(n.name(n.slots[at]-1), name) {
			return n.slots[at] - 1
		}
		at++
		if at == len(n.slots) {
			at = 0
		}
	}
	n.text = append(roomFor(n.text, len(name)), name...)
	n.ends = append(roomFor(n.ends, 1), uint32(len(n.text)))
	n.slots[at] = uint32(n.len())
	return n.slots[at] - 1
}

// places gives each name's place in their order.
func (n *nameSet) places(spare []uint32) []uint32 {
	order, places := countUp(n.len()), make([]uint32, n.len())
	n.sort(order, spare, make([]uint64, n.len()), 0)
	for place, number := range order {
		places[number] = uint32(place)
	}
	return places
}

// sort orders names that agree up to depth, eight bytes at a time.
func (n *nameSet) sort(order, spare []uint32, keys []uint64, depth int) {
	const fewNames, deepest = 256, 64
	if len(order) < fewNames || depth == deepest {
		slices.SortFunc(order, func(a, b uint32) int { return bytes.Compare(n.name(a), n.name(b)) })
		return
	}
	for _, number := range order {
		var word [8]byte
		name := n.name(number)
		copy(word[:], name[min(depth, len(name)):])
		keys[number] = binary.BigEndian.Uint64(word[:])
	}
	radixSort(order, spare, keys)
	for len(order) > 0 {
		alike := 1
		for alike < len(order) && keys[order[alike]] == keys[order[0]] {
			alike++
		}
		n.sort(order[:alike], spare, keys, depth+8)
		order = order[alike:]
	}
}
