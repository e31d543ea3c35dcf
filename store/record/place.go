package record

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"fmt"
)

// A Place orders a record among all others. No two records share one, and it never changes.
type Place struct {
	Time int64  // nanoseconds since 1970
	Head uint32 // serial number of the head that took the record
	Rank uint32 // arrival order among that head's records of equal time
	// Origin is 0 for a record that this folder took. Other folders number their heads too, so their
	// records are told apart by this.
	Origin uint64
}

// Compare is negative when p is older than q.
func (p Place) Compare(q Place) int {
	if p.Time != q.Time {
		return cmp.Compare(p.Time, q.Time)
	}
	if p.order() != q.order() {
		return cmp.Compare(p.order(), q.order())
	}
	return cmp.Compare(p.Origin, q.Origin)
}

func (p Place) order() uint64 { return uint64(p.Head)<<32 | uint64(p.Rank) }

// Next is the first place after a record's.
func (p Place) Next() Place {
	if p.Origin++; p.Origin == 0 {
		p.Rank++
	}
	return p
}

// Previous is the last place before a record's.
func (p Place) Previous() Place {
	if p.Origin == 0 {
		order := p.order() - 1
		p.Head, p.Rank = uint32(order>>32), uint32(order)
	}
	p.Origin--
	return p
}

// Cursor spells p for use in URLs and on command lines. It never starts with a dash.
func (p Place) Cursor() string {
	b := binary.BigEndian.AppendUint64(nil, uint64(p.Time))
	b = binary.BigEndian.AppendUint32(b, p.Head)
	b = binary.BigEndian.AppendUint32(b, p.Rank)
	if p.Origin != 0 {
		b = binary.BigEndian.AppendUint64(b, p.Origin)
	}
	return base64.RawURLEncoding.EncodeToString(b)
}

// ParseCursor is the inverse of Place.Cursor.
func ParseCursor(cursor string) (Place, error) {
	b, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || len(b) != 16 && len(b) != 24 {
		return Place{}, fmt.Errorf("%q is not a cursor: pass the one that the previous page ended with", cursor)
	}
	order := binary.BigEndian
	place := Place{Time: int64(order.Uint64(b)), Head: order.Uint32(b[8:]), Rank: order.Uint32(b[12:])}
	if len(b) > 16 {
		place.Origin = order.Uint64(b[16:])
	}
	return place, nil
}
