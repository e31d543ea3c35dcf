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
}

// MaxBytes bounds Info.Bytes, so that a segment and its index go up in one PUT of 16 MiB.
const MaxBytes = 15 << 20

// An Extent is a range of bytes in a file or object.
type Extent struct{ Offset, Length int64 }
