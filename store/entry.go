package store

import (
	"encoding/binary"

	"edgelog/store/block"
	"edgelog/store/pack"
	"edgelog/store/parse"
	"edgelog/store/wal"
)

// An entry of the log holds the keys of pieces, a stream's name, and blocks for that stream.
func appendEntry(dst []byte, keys []pieceKey, stream string, blocks []parse.Block) []byte {
	dst = pack.AppendCount(dst, len(keys))
	for _, key := range keys {
		dst = binary.LittleEndian.AppendUint64(dst, uint64(key))
	}
	dst = pack.AppendBytes(dst, stream)
	for _, b := range blocks {
		dst = pack.AppendBytes(dst, b.Encoded)
	}
	return dst
}

func readEntry(entry []byte) (keys []pieceKey, stream string, blocks [][]byte, err error) {
	r := pack.NewReader(entry)
	for packed := r.Take(8 * r.Count(r.Len()/8)); len(packed) > 0; packed = packed[8:] {
		keys = append(keys, pieceKey(binary.LittleEndian.Uint64(packed)))
	}
	for stream = string(r.Bytes()); r.Len() > 0; {
		blocks = append(blocks, r.Bytes())
	}
	return keys, stream, blocks, r.Err()
}

// An intakeWorker parses a piece and makes it ready to commit, all outside the writing lock.
type intakeWorker struct {
	parser parse.Parser
	stream string
	key    pieceKey
	parsed []parse.Block
	blocks []*block.Block // the same, opened
	entry  []byte
	frame  wal.Frame
}

func (w *intakeWorker) prepare(stream string, key pieceKey, parsed []parse.Block) error {
	w.stream, w.key, w.parsed, w.blocks = stream, key, parsed, w.blocks[:0]
	for _, p := range parsed {
		b, err := block.Parse(p.Encoded)
		if err != nil {
			return err
		}
		w.blocks = append(w.blocks, b)
	}
	var keys []pieceKey
	if key != 0 {
		keys = []pieceKey{key}
	}
	w.entry = appendEntry(w.entry[:0], keys, stream, parsed)
	w.frame = wal.NewFrame(w.frame, w.entry)
	return nil
}

func (w *intakeWorker) rows() (rows int) {
	for _, b := range w.blocks {
		rows += b.Rows()
	}
	return rows
}

func (w *intakeWorker) trim() {
	clear(w.blocks)
	if w.parser.Trim(); cap(w.entry) > 2*pieceBytes {
		w.entry, w.frame, w.parsed = nil, nil, nil
	}
}
