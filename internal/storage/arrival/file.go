package arrival

import (
	"encoding/binary"
	"io"
	"os"

	"github.com/klauspost/compress/s2"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/head"
	"edgelog/internal/storage/pack"
	"edgelog/store/record"
)

// An order file is a series of chunks, each a length and a pack. All but the last have chunkRows places,
// so a reader can skip to a row, and can tell a file that was cut short. docs/internals/format/arrivals.md has the bytes.
const (
	chunkRows     = 4096
	lengthBytes   = 4
	maxChunkBytes = 128 << 10 // a place takes at most 15 bytes
)

func (o *Orders) write(frozen head.Snapshot) error {
	var frame block.Frame
	var file []byte
	for first, isLast := 0, false; !isLast; first += chunkRows {
		window, err := frozen.Window(first, chunkRows, &frame)
		if err != nil {
			return err
		}
		file, isLast = appendChunk(file, window.Places), len(window.Places) < chunkRows
	}
	o.disk.Overdraw(int64(len(file))) // a full disk must not make alerts repeat, and the seal will free a far larger log
	defer o.disk.Spend(int64(len(file)))
	if err := o.fs.MakeFolder(o.dir); err != nil {
		return err
	}
	return o.fs.WriteFile(o.path(frozen.Serials[0]), file)
}

func appendChunk(file []byte, places []record.Place) []byte {
	var raw []byte
	var previous int64
	for _, place := range places {
		raw = binary.AppendUvarint(binary.AppendVarint(raw, place.Time-previous), uint64(place.Rank))
		previous = place.Time
	}
	packed := pack.AppendStored(nil, s2.Encode(nil, raw))
	return append(binary.LittleEndian.AppendUint32(file, uint32(len(packed))), packed...)
}

// Read returns the places of up to count rows of a sealed head, starting with row first. It returns fewer
// only at the end of the head. It fails if the head has no order file, or a damaged one.
func (o *Orders) Read(serial uint32, first, count int) ([]record.Place, error) {
	file, err := os.Open(o.path(serial))
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	return readPlaces(file, serial, first, count)
}

func readPlaces(file io.ReaderAt, serial uint32, first, count int) (places []record.Place, err error) {
	var offset int64
	for chunkStart := 0; len(places) < count; chunkStart += chunkRows {
		var header [lengthBytes]byte
		if _, err := file.ReadAt(header[:], offset); err != nil {
			return nil, err
		}
		length := int64(binary.LittleEndian.Uint32(header[:]))
		if length > maxChunkBytes {
			return nil, errDamagedChunk
		}
		if offset += lengthBytes + length; first-chunkStart >= chunkRows {
			continue
		}
		packed := make([]byte, length)
		if _, err := file.ReadAt(packed, offset-length); err != nil {
			return nil, err
		}
		chunk, err := decodeChunk(packed, serial)
		if err != nil {
			return nil, err
		}
		places = append(places, chunk[min(max(0, first-chunkStart), len(chunk)):]...)
		if len(chunk) < chunkRows {
			break
		}
	}
	return places[:min(count, len(places))], nil
}

var errDamagedChunk = pack.Damaged("a chunk of an order file is malformed")

func decodeChunk(packed []byte, serial uint32) (places []record.Place, err error) {
	compressed, err := pack.Unpack(nil, packed)
	if err != nil {
		return nil, err
	}
	if size, err := s2.DecodedLen(compressed); err != nil || size > maxChunkBytes {
		return nil, errDamagedChunk
	}
	raw, err := s2.Decode(nil, compressed)
	if err != nil {
		return nil, errDamagedChunk
	}
	r := pack.NewReader(raw)
	for place := (record.Place{Head: serial}); r.Len() > 0 && r.Err() == nil; {
		place.Time += r.Int()
		place.Rank = uint32(r.Uint())
		places = append(places, place)
	}
	return places, r.Err()
}
