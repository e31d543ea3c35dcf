// Package segment writes and reads segments: immutable runs of blocks, ordered by device and then
// newest first, with an index, a search summary and a device directory.
package segment

import (
	"fmt"
	"time"
)

// An ID names a segment for life, in every tier. It is random.
type ID uint64

func (id ID) String() string { return fmt.Sprintf("%016x", uint64(id)) }

// Info describes a segment. It is stored in the segment itself and in the catalog.
type Info struct {
	ID       ID     `json:"id"`
	Stream   string `json:"stream"`
	Records  int64  `json:"records"`
	Devices  int64  `json:"devices"`
	Oldest   int64  `json:"oldest"` // record times, in nanoseconds since 1970
	Newest   int64  `json:"newest"`
	Bytes    int64  `json:"bytes"`              // of its blocks, summary and directory
	Head     uint32 `json:"head"`               // the newest head that gave it records
	Replaces []ID   `json:"replaces,omitempty"` // the inputs of its merge; none if it was sealed from Head
	Formerly []ID   `json:"formerly,omitempty"` // the uploaded segments that it is what remains of, after deletes or repairs
	Makeup   Makeup `json:"makeup,omitempty"`

	// Arrived is when its last record did, in the running time of the folder that made it.
	Arrived time.Duration `json:"arrived"`

	// Origin is the record.Place.Origin of its records: 0 unless they were restored from another folder's object.
	Origin uint64 `json:"origin,omitempty"`
	// Prefix is the "<gateway>/" of the object that this segment is the remainder of. It is uploaded under that prefix again.
	Prefix string `json:"prefix,omitempty"`
}

// An Ancestry is the part of Info that the outputs of a merge inherit from its inputs.
type Ancestry struct {
	Formerly []ID
	Origin   uint64
	Prefix   string
}

// ForeignOrigin is the Origin that the segment has in any folder but the one that took its records.
// Rewriting the segment does not change it.
func (i *Info) ForeignOrigin() uint64 {
	switch {
	case i.Origin != 0:
		return i.Origin
	case len(i.Formerly) > 0:
		return uint64(i.Formerly[0])
	}
	return uint64(i.ID)
}

// MaxBytes bounds Info.Bytes, so that a segment and its index go up in one PUT of 16 MiB.
const MaxBytes = 15 << 20

// An Extent is a range of bytes in a file or object.
type Extent struct{ Offset, Length int64 }
