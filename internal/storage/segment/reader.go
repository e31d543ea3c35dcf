package segment

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"
	"sync/atomic"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/filter"
	"edgelog/internal/storage/pack"
)

// A Reader reads a segment's blocks and parts by their extents. It is safe for concurrent use.
type Reader struct {
	*Index
	source io.ReaderAt

	summary    atomic.Pointer[Summary]
	identities atomic.Pointer[filter.Bloom]
	retained   atomic.Int64
}

// NewReader reads the segment that index describes from source.
func NewReader(index *Index, source io.ReaderAt) *Reader {
	const entryBytes = 128
	r := &Reader{Index: index, source: source}
	r.retained.Store(entryBytes * int64(len(index.Blocks)+len(index.parts)+4))
	return r
}

// OpenReader reads the index at the given extent of source, then does as NewReader.
func OpenReader(source io.ReaderAt, at Extent) (*Reader, error) {
	packed, err := readExtentOf(source, at)
	if err != nil {
		return nil, err
	}
	index, err := ParseIndex(packed)
	if err != nil {
		return nil, err
	}
	return NewReader(index, source), nil
}

func readExtentOf(source io.ReaderAt, at Extent) ([]byte, error) {
	data := make([]byte, at.Length)
	return data, block.ReadAt(source, data, at.Offset)
}

// Retained estimates the reader's memory, which grows as parts are loaded.
func (r *Reader) Retained() int64 { return r.retained.Load() }

// Block opens a block.
func (r *Reader) Block(number int) (*block.Block, error) {
	entry := &r.Blocks[number]
	if entry.Length == 0 {
		return nil, errNoPlace
	}
	b, err := block.Open(r.source, entry.Offset, entry.Length)
	if err != nil {
		return nil, err
	}
	if b.Rows() != entry.Rows {
		return nil, pack.Damaged("a block is not the one that the index names")
	}
	b.SetOrigin(r.Origin)
	return b, nil
}

// unpackPart gives nil for a part that the segment lacks.
func (r *Reader) unpackPart(name string) ([]byte, error) {
	at, ok := r.part(name)
	if !ok {
		return nil, nil
	}
	packed, err := readExtentOf(r.source, at)
	if err != nil {
		return nil, err
	}
	return pack.Open(packed, func(size int) []byte { return make([]byte, size) })
}

// Devices reads the device directory.
func (r *Reader) Devices() (Directory, error) {
	at, ok := r.part(devicesPart)
	if !ok {
		return nil, errNoIndex
	}
	return readExtentOf(r.source, at)
}

// Identities returns the filter of the records' block.Identity. Only segments that took many late
// records have one; the others', and a damaged one, rule out nothing.
func (r *Reader) Identities() filter.Bloom {
	if loaded := r.identities.Load(); loaded != nil {
		return *loaded
	}
	data, _ := r.unpackPart(identitiesPart)
	if r.identities.CompareAndSwap(nil, (*filter.Bloom)(&data)) {
		r.retained.Add(int64(len(data)))
	}
	return data
}

// DeviceRange returns the blocks that can hold a device whose id is, or starts with, the given text.
func DeviceRange(entries []Entry, device string, isPrefix bool) (first, end int) {
	first, _ = slices.BinarySearchFunc(entries, device, func(e Entry, device string) int { return strings.Compare(e.Last, device) })
	for end = first; end < len(entries); end++ {
		if from := entries[end].First; from > device && (!isPrefix || !strings.HasPrefix(from, device)) {
			break
		}
	}
	return first, end
}

// Export writes the blocks and parts end to end, verifying each, and returns the index of the copy.
// Each call of Write is given what a query may fetch alone: a part, the meta family of a block, or the rest of it.
func (r *Reader) Export(ctx context.Context, w io.Writer) ([]byte, error) {
	if r.salvaged {
		return nil, errNoIndex
	}
	copied := Index{Info: r.Info, Blocks: slices.Clone(r.Blocks), version: r.version}
	var offset int64
	move := func(at *Extent, metaLength int64, verify func([]byte) error) error {
		data, err := readExtentOf(r.source, *at)
		if err == nil {
			err = verify(data)
		}
		for _, piece := range [...][]byte{data[:metaLength], data[metaLength:]} {
			if err == nil && len(piece) > 0 {
				_, err = w.Write(piece)
			}
		}
		at.Offset, offset = offset, offset+at.Length
		return cmp.Or(err, ctx.Err())
	}
	for i := range copied.Blocks {
		if err := move(&copied.Blocks[i].Extent, copied.Blocks[i].MetaLength, verifyBlock); err != nil {
			return nil, err
		}
	}
	for _, p := range r.parts {
		if p.name == identitiesPart {
			continue // ingest never reads the cold tier
		}
		if err := move(&p.Extent, 0, p.verify); err != nil {
			return nil, err
		}
		copied.parts = append(copied.parts, p)
	}
	return copied.marshal(new(pack.Packer)), nil
}

func verifyBlock(data []byte) error {
	b, err := block.Parse(data)
	if err != nil {
		return err
	}
	return b.Verify()
}

func (p part) verify(data []byte) error {
	if p.name == devicesPart {
		return Directory(data).Verify()
	}
	return pack.Verify(data)
}
