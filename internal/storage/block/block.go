// Package block stores a few thousand records as columns. The same blocks are the log's entries,
// the head's contents, and the data of segments and cold objects. docs/internals/format/block.md has the bytes.
package block

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"sort"
	"unsafe"

	"edgelog/internal/storage/pack"
)

const lengthBytes = 4 // of the header's pack, at the start of the block

// A Block is an encoded block whose header has been read. It never changes; a Frame decodes it.
type Block struct {
	Weight

	rows        int
	columns     []directoryEntry
	roleStarts  [roles + 1]int32 // among the columns
	source      io.ReaderAt
	sections    []int64 // where each starts in source, and where the last ends
	metaEnd     int64
	headerBytes int64 // as stored
	retained    int64

	// A block fresh from the parser has these in place of its Head and Rank vectors.
	head  uint32
	ranks []uint32

	origin     uint64 // see SetOrigin
	hasGateway bool   // see SetGateway
}

// A Weight estimates, in bytes, what working with a whole block takes.
type Weight struct {
	Decoded int // all columns, decoded
	Gather  int // what Gather holds at once: the largest column decoded, and the rest encoded
	Text    int // the records, written out
}

// WorkingBytes estimates the memory for decoding the whole block and using its values. Beside the decoded
// columns, the largest is held as it is stored, unpacked, and written out.
func (w Weight) WorkingBytes() int64 { return int64(w.Decoded) + 3*int64(w.Gather) }

// WrittenBytes estimates the records' text. Text alone leaves out quotes, commas and the spelling of
// booleans, which are most of a long array of short values.
func (w Weight) WrittenBytes() int { return max(w.Text, w.Decoded/2) }

type directoryEntry struct {
	name   Name
	chunks []byte
}

// Open reads the header of the block at an extent of source, which must outlive the block.
func Open(source io.ReaderAt, offset, length int64) (*Block, error) {
	var prefix [lengthBytes]byte
	if err := ReadAt(source, prefix[:], offset); err != nil {
		return nil, err
	}
	headerBytes := int64(binary.LittleEndian.Uint32(prefix[:]))
	if headerBytes > length-lengthBytes {
		return nil, pack.Damaged("a block's header is longer than the block")
	}
	packed := make([]byte, headerBytes)
	if err := ReadAt(source, packed, offset+lengthBytes); err != nil {
		return nil, err
	}
	return readHeader(packed, source, offset, length)
}

// Parse opens a block in memory. It keeps no reference to one that was encoded with Quick.
func Parse(data []byte) (*Block, error) {
	if len(data) < lengthBytes || uint64(binary.LittleEndian.Uint32(data)) > uint64(len(data)-lengthBytes) {
		return nil, pack.Damaged("a block's header is longer than the block")
	}
	packed := data[lengthBytes:][:binary.LittleEndian.Uint32(data)]
	var source io.ReaderAt
	if lengthBytes+len(packed) < len(data) {
		source = bytes.NewReader(data)
	}
	return readHeader(packed, source, 0, int64(len(data)))
}

// ReadAt fills data from source. Bytes that are missing count as damage.
func ReadAt(source io.ReaderAt, data []byte, offset int64) error {
	n, err := source.ReadAt(data, offset)
	switch {
	case n == len(data):
		return nil
	case errors.Is(err, io.EOF):
		return pack.Damaged("the file is cut short")
	}
	return err
}

func readHeader(packed []byte, source io.ReaderAt, offset, length int64) (*Block, error) {
	header, err := pack.Unpack(nil, packed)
	if err != nil {
		return nil, err
	}
	r := pack.NewReader(header)
	b := &Block{source: source, rows: r.Count(MaxRows), headerBytes: int64(len(packed))}
	b.Weight = Weight{r.Count(math.MaxInt32), r.Count(math.MaxInt32), r.Count(math.MaxInt32)}
	b.sections = make([]int64, r.Count(r.Len())+1)
	b.sections[0] = offset + lengthBytes + int64(len(packed))
	for i := range b.sections[1:] {
		b.sections[i+1] = b.sections[i] + int64(r.Count(pack.MaxBytes))
	}
	b.metaEnd = b.sections[r.Count(len(b.sections)-1)]
	b.columns = make([]directoryEntry, r.Count(r.Len()/2))
	for i := range b.columns {
		name := r.Bytes()
		if len(name) == 0 || Role(name[0]) >= roles {
			return nil, pack.Damaged("a column has no role")
		}
		// The header is never written to, so names can point into it.
		b.columns[i] = directoryEntry{Name(unsafe.String(&name[0], len(name))), r.Bytes()}
	}
	b.findRoles()
	b.retained = int64(cap(header) + 8*len(b.sections) + len(b.columns)*int(unsafe.Sizeof(directoryEntry{})) + int(unsafe.Sizeof(*b)))
	if b.rows == 0 || b.sections[len(b.sections)-1] != offset+length {
		r.Fail()
	}
	return b, r.Err()
}

// Place gives the rows of a block fresh from the parser their head and ranks, before it is shared.
// Nil ranks are all zero.
func (b *Block) Place(head uint32, ranks []uint32) { b.head, b.ranks = head, ranks }

// WorkingBytes adds to the weight's own estimate the structures that describe each decoded column.
func (b *Block) WorkingBytes() int64 {
	return b.Weight.WorkingBytes() + int64(len(b.columns))*int64(unsafe.Sizeof(Column{}))
}

// WorkingBytesFor is WorkingBytes for a frame that selects only some rows, if those are of the usual size.
// It keeps a quarter of the decoded columns in any case, for the sections and streams that are unpacked whole.
func (b *Block) WorkingBytesFor(rows int) int64 {
	spared := int64(b.Decoded) * 3 / 4 * int64(b.rows-rows) / int64(b.rows)
	return b.WorkingBytes() - spared
}

// Retained is the memory that the open block takes.
func (b *Block) Retained() int64 { return b.retained }

// Rows counts the block's records.
func (b *Block) Rows() int { return b.rows }

// MetaEnd is the offset in the source up to which the header and the meta family reach.
func (b *Block) MetaEnd() int64 { return b.metaEnd }

// Columns counts the columns, vectors included. They are numbered in order of name.
func (b *Block) Columns() int { return len(b.columns) }

// Name gives a column's name.
func (b *Block) Name(column int) Name { return b.columns[column].name }

// Find returns the number of the named column, or -1.
func (b *Block) Find(name Name) int {
	if at := b.from(name); at < len(b.columns) && b.columns[at].name == name {
		return at
	}
	return -1
}

// WithRole returns the range of the columns that have the role.
func (b *Block) WithRole(role Role) (first, end int) {
	return int(b.roleStarts[role]), int(b.roleStarts[role+1])
}

func (b *Block) findRoles() {
	at := 0
	for role := range roles + 1 {
		for at < len(b.columns) && b.columns[at].name.Role() < role {
			at++
		}
		b.roleStarts[role] = int32(at)
	}
}

// pathless returns the number of a role's column that has the empty path, or -1.
func (b *Block) pathless(role Role) int {
	if first, end := b.WithRole(role); first < end && b.columns[first].name == roleNames[role] {
		return first
	}
	return -1
}

var roleNames = func() (names [roles]Name) {
	for role := range names {
		names[role] = NameOf(Role(role), "")
	}
	return names
}()

func (b *Block) from(name Name) int {
	return sort.Search(len(b.columns), func(i int) bool { return b.columns[i].name >= name })
}

// Verify checks the checksum of every section.
func (b *Block) Verify() error {
	var packed []byte
	for section := range len(b.sections) - 1 {
		var err error
		if packed, err = b.readSections(packed, section, section+1); err != nil {
			return err
		}
		if err := pack.Verify(packed); err != nil {
			return err
		}
	}
	return nil
}

func (b *Block) readSections(buffer []byte, first, end int) ([]byte, error) {
	buffer = resize(buffer, int(b.sections[end]-b.sections[first]))
	return buffer, ReadAt(b.source, buffer, b.sections[first])
}

// resize returns a slice of length n, with any contents.
func resize[T any](s []T, n int) []T {
	if n > cap(s) {
		return make([]T, n, n+n/8)
	}
	return s[:n]
}
