package reader

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"fmt"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/columnar"
	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/head"
	"edgelog/store/record"
)

// A Bookmark says how far a tail has come in the order of arrival. Keep one by its String.
type Bookmark struct {
	// It has passed all earlier heads, and this many rows of each of this head's streams.
	head uint32
	rows []uint32

	// Sealing forgets the order of rows. It keeps their seconds of arrival and places, and of those
	// pairs this is the greatest passed.
	received int64
	newest   record.Place

	// While it catches up on sealed heads: the last of them, and how far it is in them.
	through uint32
	reached record.Place
}

// pass moves the bookmark past a block, which is in the frame. It had passed the first seen rows before.
func (b *Bookmark) pass(a head.Added, seen int, f *block.Frame) {
	if a.Head != b.head {
		*b = Bookmark{head: a.Head}
	}
	for len(b.rows) <= a.Part {
		b.rows = append(b.rows, 0)
	}
	b.rows[a.Part] += uint32(a.Entry.Rows - seen)
	for row := range uint32(a.Entry.Rows) {
		if !b.covers(columnar.Of(f), row) {
			b.received, b.newest = f.Vector(block.Received)[row], f.Place(row)
		}
	}
}

// covers holds for each row of the bookmark's head that was passed. It also holds for one that came
// later in the same second with an older time.
func (b *Bookmark) covers(f *columnar.Block, row uint32) bool {
	place := f.Place(row)
	return place.Head == b.newest.Head && cmp.Or(cmp.Compare(f.Vector(block.Received)[row], b.received), place.Compare(b.newest)) <= 0
}

// spelledBookmark is a bookmark's bytes, up to its rows.
type spelledBookmark struct {
	Head, Through   uint32
	Received        int64
	Newest, Reached ownPlace
}

// An ownPlace is a record.Place with no origin: a tail passes only records that arrived in this folder.
type ownPlace struct {
	Time       int64
	Head, Rank uint32
}

func ownPlaceOf(p record.Place) ownPlace { return ownPlace{p.Time, p.Head, p.Rank} }

func (p ownPlace) place() record.Place { return record.Place{Time: p.Time, Head: p.Head, Rank: p.Rank} }

// String spells the bookmark for use in URLs and headers.
func (b Bookmark) String() string {
	data, _ := binary.Append(nil, binary.BigEndian, spelledBookmark{b.head, b.through, b.received, ownPlaceOf(b.newest), ownPlaceOf(b.reached)})
	data, _ = binary.Append(data, binary.BigEndian, b.rows)
	return base64.RawURLEncoding.EncodeToString(data)
}

// ParseBookmark is the inverse of Bookmark.String.
func ParseBookmark(text string) (*Bookmark, error) {
	var fixed spelledBookmark
	data, badText := base64.RawURLEncoding.DecodeString(text)
	used, badData := binary.Decode(data, binary.BigEndian, &fixed)
	if badText != nil || badData != nil || fixed.Head == 0 || fixed.Through != 0 && fixed.Through < fixed.Head {
		return nil, fmt.Errorf("%w: %.100q is not a bookmark: pass the id of the tail's last event", fault.ErrInvalid, text)
	}
	b := &Bookmark{fixed.Head, make([]uint32, (len(data)-used)/4), fixed.Received, fixed.Newest.place(), fixed.Through, fixed.Reached.place()}
	_, err := binary.Decode(data[used:], binary.BigEndian, b.rows)
	return b, err
}
