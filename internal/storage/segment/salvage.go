package segment

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pack"
	"edgelog/internal/vfs"
)

var (
	errNoIndex = pack.Damaged("the segment's index is lost")
	// errNoPlace is the failure of an Entry that stands for blocks which were not found without it.
	errNoPlace = pack.Damaged("they cannot be found, and the segment's index is lost")
)

// Salvage reads a segment file whose index is lost, by finding its blocks in the leaves of its
// buckets. Each run of blocks that it cannot find gets an Entry of no length.
func Salvage(file io.ReaderAt, size int64, info Info) *Reader {
	s := newSalvager(file, info)
	vfs.Leaves(file, size, func(key []byte, offset, length int64) {
		if len(key) == blockKeyBytes {
			_, _ = s.tryBlock(offset, length, binary.BigEndian.Uint32(key[8:]))
		} else if string(key) == devicesPart && length > 0 && length <= pack.MaxBytes {
			if data, err := readExtentOf(file, Extent{offset, length}); err == nil && Directory(data).Verify() == nil {
				s.index.parts = []part{{devicesPart, Extent{offset, length}}}
			}
		}
	})
	return s.reader()
}

// SalvageObject is Salvage for a cold object, whose blocks lie end to end. It goes on as long as
// their headers can be read.
func SalvageObject(object io.ReaderAt, size int64, info Info) (*Reader, error) {
	s := newSalvager(object, info)
	for offset, number := int64(0), uint32(0); offset < size; number++ {
		length, err := s.tryBlock(offset, size-offset, number)
		if err != nil && !errors.Is(err, pack.ErrDamaged) {
			return nil, err
		}
		offset += length
		if length == 0 {
			break
		}
	}
	return s.reader(), nil
}

type salvager struct {
	source io.ReaderAt
	index  Index
	found  map[uint64]foundBlock // by a hash of the bytes, since a replaced leaf may hold them too
	frame  block.Frame
}

func newSalvager(source io.ReaderAt, info Info) *salvager {
	return &salvager{source: source, index: Index{Info: info, salvaged: true}, found: map[uint64]foundBlock{}}
}

// tryBlock gives the length of the block at an offset if its header is sound, even if the rest is not.
func (s *salvager) tryBlock(offset, limit int64, number uint32) (int64, error) {
	length, err := block.Length(s.source, offset, limit)
	if err != nil {
		return 0, err
	}
	data, err := readExtentOf(s.source, Extent{offset, length})
	if err != nil {
		return length, err
	}
	b, err := block.Parse(data)
	if err != nil {
		return length, err
	}
	s.frame.Reset(b)
	entry := entryOf(&s.frame, len(data))
	if err := cmp.Or(b.Verify(), s.frame.Err()); err != nil {
		return length, err
	}
	entry.Offset = offset
	s.found[xxh3.Hash(data)] = foundBlock{entry, number}
	return length, nil
}

func (s *salvager) reader() *Reader {
	index := s.index // a copy, so that the reader does not keep the salvager
	index.Blocks = withGaps(slices.Collect(maps.Values(s.found)), index.Info)
	return NewReader(&index, s.source)
}

// A foundBlock's number comes from its key, which has no checksum. So it only tells where gaps are.
type foundBlock struct {
	Entry
	number uint32
}

// withGaps puts the blocks in order, with an entry for the records that are missing wherever they may have been.
func withGaps(found []foundBlock, info Info) (entries []Entry) {
	missing := info.Records
	for _, entry := range found {
		missing -= int64(entry.Rows)
	}
	slices.SortFunc(found, func(a, b foundBlock) int {
		return cmp.Or(cmp.Compare(a.First, b.First), cmp.Compare(a.Last, b.Last),
			cmp.Compare(b.Newest, a.Newest), cmp.Compare(b.Oldest, a.Oldest), cmp.Compare(a.number, b.number))
	})
	gap, next := Entry{Rows: int(missing), Oldest: info.Oldest, Newest: info.Newest}, uint32(0)
	for _, entry := range found {
		gap.Last = entry.First
		if missing > 0 && entry.number != next {
			entries = append(entries, gap)
		}
		entries, gap.First, next = append(entries, entry.Entry), entry.Last, entry.number+1
	}
	gap.Last = pastAllDevices
	if missing > 0 {
		entries = append(entries, gap)
	}
	return entries
}

// pastAllDevices sorts after any id that is UTF-8.
const pastAllDevices = "\xff\xff"

// findIndex is Describe for a file whose meta or branch pages are damaged.
func findIndex(file io.ReaderAt, size int64) (found File, err error) {
	err = errNoIndex
	vfs.Leaves(file, size, func(key []byte, offset, length int64) {
		if at := (Extent{offset, length}); string(key) == string(indexKey) && length <= pack.MaxBytes {
			if reader, failure := OpenReader(file, at); failure == nil {
				found, err = File{reader.Info, size, at}, nil
			} else if errors.Is(failure, pack.ErrNewerFormat) {
				err = failure
			}
		}
	})
	return found, err
}
