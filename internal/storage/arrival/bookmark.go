package arrival

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math"

	"edgelog/internal/storage/fault"
	"edgelog/store/record"
)

// PositionPrefix starts the names of the log's positions whose values are bookmarks.
const PositionPrefix = "subscription/"

// A Bookmark is a position in the order of arrival. It has passed every head before Head, and a part of
// what follows: either the first Rows rows of Head, or the heads up to Through as far as Reached.
type Bookmark struct {
	Head uint32
	// Through, if not 0, is the last of some sealed heads that are being read together, in order of time.
	Through uint32

	Received int64 // the second in which the last row arrived, or an earlier one
	Last     Place // of the last row; if that row has another place now, the log has lost rows since
	Reached  Place
	Rows     uint32

	// Expired is how many records the folder had lost to expiry when the bookmark was taken.
	Expired int64
}

// A Place is a record.Place with no origin, since only the folder's own records arrive in it.
type Place struct {
	Time       int64
	Head, Rank uint32
}

// PlaceOf drops the origin.
func PlaceOf(p record.Place) Place { return Place{p.Time, p.Head, p.Rank} }

// Full is the inverse of PlaceOf.
func (p Place) Full() record.Place { return record.Place{Time: p.Time, Head: p.Head, Rank: p.Rank} }

// Encode gives the value of a position. docs/internals/format/arrivals.md has the bytes.
func (b Bookmark) Encode() []byte {
	data, _ := binary.Append([]byte{bookmarkVersion}, binary.BigEndian, b) // it has a fixed size, so this cannot fail
	return data
}

const (
	bookmarkVersion = 2
	// A bookmark of format 1 has no version. It starts with this many bytes of the same members, and goes on with a count for each stream.
	format1Bytes = 48
)

// DecodeBookmark is the inverse of Encode.
func DecodeBookmark(data []byte) (b Bookmark, ok bool) {
	size := binary.Size(b)
	if len(data) >= format1Bytes && len(data)%4 == 0 {
		fixed := make([]byte, size)
		copy(fixed, data[:format1Bytes])
		_, _ = binary.Decode(fixed, binary.BigEndian, &b)
		if len(data) > format1Bytes && b.Through == 0 {
			b.Rows = math.MaxInt32 // no head has that row, so the reader goes by Received
		}
	} else if len(data) == 1+size && data[0] == bookmarkVersion {
		_, _ = binary.Decode(data[1:], binary.BigEndian, &b)
	}
	return b, b.Head > 0 && (b.Through == 0 || b.Through >= b.Head) && b.Rows <= math.MaxInt32
}

// String spells the bookmark for use in URLs and headers.
func (b Bookmark) String() string { return base64.RawURLEncoding.EncodeToString(b.Encode()) }

// ParseBookmark is the inverse of String.
func ParseBookmark(text string) (*Bookmark, error) {
	data, err := base64.RawURLEncoding.DecodeString(text)
	b, ok := DecodeBookmark(data)
	if err != nil || !ok {
		return nil, fmt.Errorf("%w: %.100q is not a bookmark: pass the one that came with the last records", fault.ErrInvalid, text)
	}
	return &b, nil
}
