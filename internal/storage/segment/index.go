package segment

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"time"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pack"
)

// Version is the format of new segments and their blocks.
const Version = 2

// An Index locates all that a segment holds, in a local file or a cold object alike.
type Index struct {
	Info
	Blocks []Entry
	parts  []part

	version  int // kept by a copy, so that an upload which an older release began ends in the same bytes
	salvaged bool
}

// An Entry describes a block.
type Entry struct {
	Extent
	MetaLength     int64 // of the header and the meta family, which come first
	Rows           int
	Oldest, Newest int64
	First, Last    string // devices
}

// A part is a named run of bytes beside the blocks.
type part struct {
	name string
	Extent
}

const (
	summaryPart    = "summary"
	devicesPart    = "devices"
	identitiesPart = "identities"
	filtersPart    = "filters:" // and the column's name
	gramsPart      = "grams:"   // likewise
	valuesPart     = "values:"  // likewise
)

func (x *Index) part(name string) (Extent, bool) {
	for _, p := range x.parts {
		if p.name == name {
			return p.Extent, true
		}
	}
	return Extent{}, false
}

func (x *Index) marshal(packer *pack.Packer) []byte {
	b := pack.AppendBytes(binary.AppendUvarint(pack.AppendCount(nil, x.version), uint64(x.ID)), x.Stream)
	b = pack.AppendInts(b, x.Records, x.Devices, x.Oldest, x.Newest, x.Bytes, int64(x.Head), int64(x.Arrived))
	for _, ids := range [...][]ID{x.Replaces, x.Formerly} {
		b = pack.AppendCount(b, len(ids))
		for _, id := range ids {
			b = binary.AppendUvarint(b, uint64(id))
		}
	}
	b = pack.AppendCount(pack.AppendBytes(b, x.Makeup), len(x.Blocks))
	for _, e := range x.Blocks {
		b = pack.AppendInts(b, e.Offset, e.Length, e.MetaLength, int64(e.Rows), e.Oldest-x.Oldest, x.Newest-e.Newest)
		b = pack.AppendBytes(pack.AppendBytes(b, e.First), e.Last)
	}
	b = pack.AppendCount(b, len(x.parts))
	for _, p := range x.parts {
		b = pack.AppendInts(pack.AppendBytes(b, p.name), p.Offset, p.Length)
	}
	if x.version >= 2 {
		b = pack.AppendBytes(binary.AppendUvarint(b, x.Origin), x.Prefix)
	}
	return packer.AppendText(nil, b)
}

// ParseIndex reads an index as it is stored.
func ParseIndex(packed []byte) (*Index, error) {
	data, err := pack.Unpack(nil, packed)
	if err != nil {
		return nil, fmt.Errorf("index: %w", err)
	}
	r := pack.NewReader(data)
	version := r.Uint()
	if version > Version {
		return nil, fmt.Errorf("segment format %d: %w", version, pack.ErrNewerFormat)
	}
	x := &Index{version: int(version), Info: Info{ID: ID(r.Uint()), Stream: string(r.Bytes()), Records: r.Int(), Devices: r.Int(), Oldest: r.Int(), Newest: r.Int(),
		Bytes: r.Int(), Head: uint32(r.Int()), Arrived: time.Duration(r.Int())}}
	for _, ids := range [...]*[]ID{&x.Replaces, &x.Formerly} {
		for range r.Count(r.Len()) {
			*ids = append(*ids, ID(r.Uint()))
		}
	}
	x.Makeup = slices.Clone(r.Bytes()) // the catalog keeps it, and should not keep the whole index
	x.Blocks = make([]Entry, r.Count(r.Len()/8))
	for i := range x.Blocks {
		e := Entry{Extent: readExtent(&r), MetaLength: r.Int(), Rows: int(r.Int()), Oldest: x.Oldest + r.Int(), Newest: x.Newest - r.Int(),
			First: string(r.Bytes()), Last: string(r.Bytes())}
		x.Blocks[i] = e
		if e.MetaLength <= 0 || e.MetaLength > e.Length || e.Rows <= 0 || e.Rows > block.MaxRows {
			r.Fail()
		}
	}
	for range r.Count(r.Len() / 3) {
		x.parts = append(x.parts, part{string(r.Bytes()), readExtent(&r)})
	}
	if x.version >= 2 {
		x.Origin, x.Prefix = r.Uint(), string(r.Bytes())
	}
	return x, r.Err()
}

func readExtent(r *pack.Reader) Extent {
	e := Extent{r.Int(), r.Int()}
	if e.Offset < 0 || e.Offset > math.MaxInt32 || e.Length < 0 || e.Length > pack.MaxBytes {
		r.Fail()
	}
	return e
}

// Salvaged reports that the segment's own index is lost.
func (x *Index) Salvaged() bool { return x.salvaged }
