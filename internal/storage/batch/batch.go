// Package batch has the unit of writing: parsed records, with the keys and positions that must be
// stored together with them. One batch is one entry of the write-ahead log.
package batch

import (
	"encoding/binary"
	"fmt"

	"edgelog/internal/parse"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/quota"
	"edgelog/internal/storage/retrykeys"
	"edgelog/internal/storage/rules"
	"edgelog/internal/storage/wal"
)

// MaxPositionBytes bounds a position's name and value, since each new log repeats them all.
const MaxPositionBytes = 64 << 10

// A Position says how far a source has been read. It is stored in the same entry of the log as the
// records that it covers, so after any crash the two agree. An empty Value forgets it.
type Position struct {
	Name  string
	Value []byte
}

// A Group is the records of a batch that go to one stream.
type Group struct {
	Stream string
	Rules  *rules.Compiled
	Parsed []parse.Block
	Blocks []*block.Block // the same, opened
}

// Open opens the blocks that are not open yet.
func (g *Group) Open() error {
	for _, parsed := range g.Parsed[len(g.Blocks):] {
		b, err := block.Parse(parsed.Encoded)
		if err != nil {
			return err
		}
		g.Blocks = append(g.Blocks, b)
	}
	return nil
}

// A Batch is stored whole or not at all. It can be used again after Reset.
type Batch struct {
	Groups    []Group
	Positions []Position

	Key        retrykeys.Key   // if not 0, a second batch with this key stores nothing
	RecordKeys []retrykeys.Key // of records whose ids must be unique

	entry []byte
	frame wal.Frame
}

// Prepare opens the blocks and compresses the log's entry. Call it after any change, and if possible
// before the commit, since commits go one at a time.
func (b *Batch) Prepare() error {
	for i := range b.Groups {
		if err := b.Groups[i].Open(); err != nil {
			return err
		}
	}
	e := Entry{Keys: b.RecordKeys, Positions: b.Positions, Groups: b.Groups}
	if b.Key != 0 {
		e.Keys = append(e.Keys, b.Key)
	}
	b.entry = e.AppendTo(b.entry[:0])
	if len(b.entry) > wal.MaxEntryBytes {
		return fmt.Errorf("%w: the batch takes %d bytes in the log, and may take %d", fault.ErrInvalid, len(b.entry), wal.MaxEntryBytes)
	}
	b.frame = wal.NewFrame(b.frame, b.entry)
	return nil
}

// Frame is what Prepare made for the log.
func (b *Batch) Frame() wal.Frame { return b.frame }

// Rows counts the records.
func (b *Batch) Rows() (rows int) {
	for _, group := range b.Groups {
		for _, opened := range group.Blocks {
			rows += opened.Rows()
		}
	}
	return rows
}

// DiskCost bounds what logging and sealing the batch writes, if it starts that many streams in its head.
func (b *Batch) DiskCost(newStreams int) int64 {
	var blockBytes int64
	for _, group := range b.Groups {
		for _, parsed := range group.Parsed {
			blockBytes += int64(len(parsed.Encoded))
		}
	}
	return int64(len(b.frame)) + quota.SealCost(blockBytes, b.Rows(), newStreams)
}

// Reset empties the batch. It keeps its buffers unless they have grown past keep, and reports whether they had.
func (b *Batch) Reset(keep int) (wasLarge bool) {
	clear(b.Groups)
	if wasLarge = cap(b.entry) > keep; wasLarge {
		b.entry, b.frame = nil, nil
	}
	*b = Batch{Groups: b.Groups[:0], RecordKeys: b.RecordKeys[:0], entry: b.entry, frame: b.frame}
	return wasLarge
}

// An Entry is a batch as the log has it. docs/internals/format/log.md has the bytes.
type Entry struct {
	Keys      []retrykeys.Key
	Positions []Position
	Groups    []Group
}

// AppendTo encodes the entry.
func (e Entry) AppendTo(dst []byte) []byte {
	dst = pack.AppendCount(dst, len(e.Keys))
	for _, key := range e.Keys {
		dst = binary.LittleEndian.AppendUint64(dst, uint64(key))
	}
	dst = pack.AppendCount(dst, len(e.Positions))
	for _, position := range e.Positions {
		dst = pack.AppendBytes(pack.AppendBytes(dst, position.Name), position.Value)
	}
	for _, group := range e.Groups {
		for _, parsed := range group.Parsed {
			dst = pack.AppendBytes(pack.AppendBytes(dst, group.Stream), parsed.Encoded)
		}
	}
	return dst
}

// ReadEntry gives each block a group of its own, unopened. The result borrows data.
func ReadEntry(data []byte) (e Entry, err error) {
	r := pack.NewReader(data)
	for packed := r.Take(8 * r.Count(r.Len()/8)); len(packed) > 0; packed = packed[8:] {
		e.Keys = append(e.Keys, retrykeys.Key(binary.LittleEndian.Uint64(packed)))
	}
	for range r.Count(r.Len() / 2) {
		e.Positions = append(e.Positions, Position{string(r.Bytes()), r.Bytes()})
	}
	for r.Len() > 0 {
		e.Groups = append(e.Groups, Group{Stream: string(r.Bytes()), Parsed: []parse.Block{{Encoded: r.Bytes()}}})
	}
	return e, r.Err()
}
