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
}

// Compare is negative when p is older than q.
func (p Place) Compare(q Place) int {
	if p.Time != q.Time {
		return cmp.Compare(p.Time, q.Time)
	}
	return cmp.Compare(uint64(p.Head)<<32|uint64(p.Rank), uint64(q.Head)<<32|uint64(q.Rank))
}

// Cursor spells p for use in URLs and on command lines. It never starts with a dash.
func (p Place) Cursor() string {
	b := binary.BigEndian.AppendUint64(nil, uint64(p.Time))
	b = binary.BigEndian.AppendUint32(b, p.Head)
	return base64.RawURLEncoding.EncodeToString(binary.BigEndian.AppendUint32(b, p.Rank))
}

// ParseCursor is the inverse of Place.Cursor.
func ParseCursor(cursor string) (Place, error) {
	b, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || len(b) != 16 {
		return Place{}, fmt.Errorf("%q is not a cursor: pass the one that the previous page ended with", cursor)
	}
	order := binary.BigEndian
	return Place{Time: int64(order.Uint64(b)), Head: order.Uint32(b[8:]), Rank: order.Uint32(b[12:])}, nil
}
