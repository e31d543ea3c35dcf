package block

import (
	"cmp"
	"slices"
	"unsafe"

	"edgelog/internal/arena"
)

// Sparse columns come in groups that have the same rows, as the members of an array's objects do. So what
// was worked out about the rows of one is kept for the next.

// keptRows are, for each source, the rows of the last sparse column that was read from it.
type keptRows struct {
	of      []sharedRows
	numbers arena.Arena[uint32]
	bytes   arena.Arena[byte]
}

const maxKeptNumbers = 256 << 10

func (k *keptRows) reset(sources int) {
	k.of = resize(k.of, sources)
	clear(k.of)
	k.numbers.Reset()
	k.bytes.Reset()
}

// keep copies rows out of the frame that decoded them.
func (k *keptRows) keep(source int, rows sharedRows) {
	if unsafe.SliceData(rows.coding) == unsafe.SliceData(k.of[source].coding) || len(rows.inBlock) > maxKeptNumbers/4 {
		return
	}
	if k.numbers.Len()+3*len(rows.inBlock) > maxKeptNumbers {
		k.reset(len(k.of))
	}
	for _, part := range [...]*[]uint32{&rows.inBlock, &rows.inFrame, &rows.wanted.places} {
		if *part != nil {
			*part = append(k.numbers.Take(len(*part))[:0], *part...)
		}
	}
	for _, part := range [...]*[]byte{&rows.coding, &rows.symbols, &rows.bits} {
		*part = append(k.bytes.Take(len(*part))[:0], *part...)
	}
	k.of[source] = rows
}

// A cellSorter puts cells in order of row. A row's cells keep their order.
type cellSorter struct {
	sorted   cells
	unsorted []uint32 // the rows of the last cells
	order    []uint32 // for each sorted cell, which of those it is
	next     []uint32
}

func (s *cellSorter) sort(c cells, rows int) cells {
	if !slices.Equal(c.rows, s.unsorted) {
		s.unsorted = append(s.unsorted[:0], c.rows...)
		s.sorted.resize(len(c.rows))
		s.findOrder(rows)
		pickFrom(s.sorted.rows, c.rows, s.order)
	}
	pickFrom(s.sorted.numbers, c.numbers, s.order)
	pickFrom(s.sorted.words, c.words, s.order)
	return s.sorted
}

func (s *cellSorter) findOrder(rows int) {
	s.order = resize(s.order, len(s.unsorted))
	if isRare := len(s.unsorted) < rows/32; isRare {
		for cell := range s.order {
			s.order[cell] = uint32(cell)
		}
		slices.SortFunc(s.order, func(a, b uint32) int { return cmp.Or(cmp.Compare(s.unsorted[a], s.unsorted[b]), cmp.Compare(a, b)) })
		return
	}
	s.next = resize(s.next, rows+1)
	next := s.next
	clear(next)
	for _, row := range s.unsorted {
		next[row+1]++
	}
	for row := range rows {
		next[row+1] += next[row]
	}
	for cell, row := range s.unsorted {
		s.order[next[row]] = uint32(cell)
		next[row]++
	}
}
