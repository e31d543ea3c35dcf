package adopt

import (
	"cmp"
	"context"
	"math/bits"

	"github.com/zeebo/xxh3"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/filter"
	"edgelog/internal/storage/reader"
	"edgelog/internal/storage/segment"
)

// A side is one of two segments that are compared.
type side struct {
	*segment.Reader
	prefetch func(blocks []int, metaOnly bool) error
	close    func()
}

func sideOf(object *reader.Object) side {
	return side{Reader: object.Reader, prefetch: object.Prefetch, close: object.Close}
}

// open turns a frame to a block. Of an object, it downloads only the part with the records' places.
func (s side) open(f *block.Frame, number int) error {
	if err := s.prefetch([]int{number}, true); err != nil {
		return err
	}
	b, err := s.Block(number)
	if err == nil {
		f.Reset(b)
	}
	return err
}

// A place is a record's in the folder that took it. No two of that folder's records in a stream have the
// same, and sealing and merging keep it.
type place struct{ time, head, rank int64 }

func placeOf(f *block.Frame, row int) place {
	return place{f.Vector(block.Time)[row], f.Vector(block.Head)[row], f.Vector(block.Rank)[row]}
}

// sharedRows are those of a segment that an object holds too. A block goes by the place of its first row.
type sharedRows map[place]filter.Bitmap

func (s sharedRows) count() (rows int64) {
	for _, bitmap := range s {
		for _, eight := range bitmap {
			rows += int64(bits.OnesCount8(eight))
		}
	}
	return rows
}

// in lists the shared rows of a block.
func (s sharedRows) in(f *block.Frame) (rows []uint32) {
	bitmap := s[placeOf(f, 0)]
	for row := range f.Block().Rows() {
		if bitmap.Has(row) {
			rows = append(rows, uint32(row))
		}
	}
	return rows
}

// find adds the rows of own for which other has a record with the same place and content. It holds one
// block of each at a time.
func (s sharedRows) find(ctx context.Context, own, other side) error {
	c := comparison{own: own, other: other, shared: s, rowAt: map[place]int{}}
	for number, entry := range own.Blocks {
		if err := cmp.Or(context.Cause(ctx), c.compareBlock(number, entry)); err != nil {
			return err
		}
	}
	return nil
}

type comparison struct {
	own, other           side
	shared               sharedRows
	ownFrame, otherFrame block.Frame
	rowAt                map[place]int // in ownFrame; empty until that is needed
	text                 []byte
}

func (c *comparison) compareBlock(number int, entry segment.Entry) error {
	clear(c.rowAt)
	for otherNumber, other := range c.other.Blocks {
		if other.Newest < entry.Oldest || entry.Newest < other.Oldest || other.Last < entry.First || entry.Last < other.First {
			continue
		}
		if len(c.rowAt) == 0 {
			if err := c.own.open(&c.ownFrame, number); err != nil {
				return err
			}
			for row := range entry.Rows {
				c.rowAt[placeOf(&c.ownFrame, row)] = row
			}
		}
		if err := c.compareRows(number, otherNumber); err != nil {
			return err
		}
	}
	return nil
}

func (c *comparison) compareRows(ownNumber, otherNumber int) error {
	own, other := &c.ownFrame, &c.otherFrame
	if err := c.other.open(other, otherNumber); err != nil {
		return err
	}
	first, isFetched := placeOf(own, 0), false
	shared := c.shared[first]
	for otherRow := range other.Block().Rows() {
		row, hasPlace := c.rowAt[placeOf(other, otherRow)]
		if !hasPlace {
			continue
		}
		if !isFetched {
			if err := cmp.Or(c.own.prefetch([]int{ownNumber}, false), c.other.prefetch([]int{otherNumber}, false)); err != nil {
				return err
			}
			isFetched = true
		}
		if own.Vector(block.Received)[row] == other.Vector(block.Received)[otherRow] && c.content(own, row) == c.content(other, otherRow) {
			shared.Set(row)
		}
	}
	c.shared[first] = shared
	return cmp.Or(own.Err(), other.Err())
}

func (c *comparison) content(f *block.Frame, row int) xxh3.Uint128 {
	c.text, _ = f.AppendPart(c.text[:0], uint32(row), block.Device)
	deviceBytes := len(c.text)
	c.text = f.AppendRaw(c.text, uint32(row))
	return xxh3.Hash128Seed(c.text, uint64(deviceBytes))
}
