package store

import (
	"encoding/binary"
	"fmt"

	"edgelog/internal/parse"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/keyring"
	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/wal"
)

// An entry of the log holds the keys of pieces, positions, and blocks with their streams' names.
type entry struct {
	keys      []keyring.Key
	positions []Position
	lots      []lot
}

// A lot is the part of a batch that goes to one stream.
type lot struct {
	stream string
	rules  *streamRules
	parsed []parse.Block
	blocks []*block.Block // the same, opened
}

func (e entry) appendTo(dst []byte) []byte {
	dst = pack.AppendCount(dst, len(e.keys))
	for _, key := range e.keys {
		dst = binary.LittleEndian.AppendUint64(dst, uint64(key))
	}
	dst = pack.AppendCount(dst, len(e.positions))
	for _, position := range e.positions {
		dst = pack.AppendBytes(pack.AppendBytes(dst, position.Name), position.Value)
	}
	for _, l := range e.lots {
		for _, b := range l.parsed {
			dst = pack.AppendBytes(pack.AppendBytes(dst, l.stream), b.Encoded)
		}
	}
	return dst
}

// readEntry gives each block a lot of its own, unopened. The result borrows data.
func readEntry(data []byte) (e entry, err error) {
	r := pack.NewReader(data)
	for packed := r.Take(8 * r.Count(r.Len()/8)); len(packed) > 0; packed = packed[8:] {
		e.keys = append(e.keys, keyring.Key(binary.LittleEndian.Uint64(packed)))
	}
	for range r.Count(r.Len() / 2) {
		e.positions = append(e.positions, Position{string(r.Bytes()), r.Bytes()})
	}
	for r.Len() > 0 {
		e.lots = append(e.lots, lot{stream: string(r.Bytes()), parsed: []parse.Block{{Encoded: r.Bytes()}}})
	}
	return e, r.Err()
}

// An intakeWorker parses a batch and makes it ready to commit, all outside the writing lock.
type intakeWorker struct {
	sorting
	key        keyring.Key
	recordKeys []keyring.Key
	positions  []Position
	entry      []byte
	logFrame   wal.Frame
}

// prepare opens the blocks that are not open yet, and makes the log's frame.
func (w *intakeWorker) prepare() error {
	for i := range w.lots {
		if err := w.lots[i].open(); err != nil {
			return err
		}
	}
	e := entry{keys: w.recordKeys, positions: w.positions, lots: w.lots}
	if w.key != 0 {
		e.keys = append(e.keys, w.key)
	}
	w.entry = e.appendTo(w.entry[:0])
	if len(w.entry) > wal.MaxEntryBytes {
		return fmt.Errorf("%w: the batch takes %d bytes in the log, and may take %d", ErrInvalid, len(w.entry), wal.MaxEntryBytes)
	}
	w.logFrame = wal.NewFrame(w.logFrame, w.entry)
	return nil
}

func (l *lot) open() error {
	for _, p := range l.parsed[len(l.blocks):] {
		b, err := block.Parse(p.Encoded)
		if err != nil {
			return err
		}
		l.blocks = append(l.blocks, b)
	}
	return nil
}

func (w *intakeWorker) rows() (rows int) {
	for _, l := range w.lots {
		for _, b := range l.blocks {
			rows += b.Rows()
		}
	}
	return rows
}

func (w *intakeWorker) trim() {
	clear(w.lots)
	w.positions, w.batch, w.judged = nil, nil, nil
	if w.parser.Trim(); cap(w.entry) > 2*pieceBytes {
		w.entry, w.logFrame, w.frame = nil, nil, block.Frame{}
	}
}
