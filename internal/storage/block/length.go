package block

import (
	"encoding/binary"
	"io"

	"edgelog/internal/storage/pack"
)

// Length reads how long the block at an offset is, if at most limit. Only a reader with no index needs that.
func Length(source io.ReaderAt, offset, limit int64) (int64, error) {
	var prefix [lengthBytes]byte
	if err := ReadAt(source, prefix[:], offset); err != nil {
		return 0, err
	}
	headerBytes := int64(binary.LittleEndian.Uint32(prefix[:]))
	if headerBytes > min(limit-lengthBytes, pack.MaxBytes) {
		return 0, pack.Damaged("a block's header is longer than the block")
	}
	packed := make([]byte, headerBytes)
	if err := ReadAt(source, packed, offset+lengthBytes); err != nil {
		return 0, err
	}
	b, err := readHeader(packed, nil, 0, limit) // it fails on the block's length, but by then has read those of the sections
	if b == nil {
		return 0, err
	}
	return min(b.sections[len(b.sections)-1], limit), nil
}
