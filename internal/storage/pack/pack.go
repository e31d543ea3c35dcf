// Package pack compresses and checksums runs of bytes, and reads the integers in them safely.
// Every stored structure but the log is made of packs.
package pack

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"sync"

	"github.com/klauspost/compress/huff0"
	"github.com/klauspost/compress/zstd"
)

// ErrDamaged is wrapped by every error that means stored bytes are not what was written.
var ErrDamaged = errors.New("damaged")

// ErrNewerFormat means that a later release wrote the data.
var ErrNewerFormat = errors.New("written by a newer edgelog; upgrade to read it")

// Damaged makes an error that wraps ErrDamaged.
func Damaged(what string) error { return fmt.Errorf("%w: %s", ErrDamaged, what) }

// MaxBytes bounds what one pack holds, and so what a corrupt length can make a reader allocate.
const MaxBytes = 64 << 20

const (
	stored byte = iota
	huffman
	fullZstd
)

const (
	prefixBytes      = 5  // checksum and method
	minCompressBytes = 48 // a frame's own bytes outweigh any gain below this
	huffmanTableLog  = 9  // a reader fills a table of this many bits for every pack
	fourStreamBytes  = 1024
	// Below this, the default level gains too little to pay for the cache misses of its larger tables.
	smallBytes = 8 << 10
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Checksum is the CRC-32C of data.
func Checksum(data []byte) uint32 { return crc32.Checksum(data, castagnoli) }

// A Packer makes packs. The zero value is ready, and it is not safe for concurrent use.
type Packer struct {
	Level int // of ZSTD, from 1 to 22; 0 is the default
	// Thorough accepts any saving in size, however small, even if it makes the pack slower to read.
	Thorough bool

	zstd    [zstd.SpeedBestCompression + 1]*zstd.Encoder
	huffman *huff0.Scratch
	frame   []byte
	repeats repeatFinder
}

// AppendStored appends a pack that holds raw as it is.
func AppendStored(dst, raw []byte) []byte { return appendPack(dst, stored, raw, raw) }

// AppendText appends a pack of raw, compressed with ZSTD.
func (p *Packer) AppendText(dst, raw []byte) []byte {
	if len(raw) < minCompressBytes {
		return AppendStored(dst, raw)
	}
	return p.appendSmaller(dst, raw, stored, raw)
}

// AppendSymbols is AppendText for bytes that are numbers. Unless they repeat themselves it uses
// only ZSTD's Huffman stage, since chance matches make such data both larger and slower. That
// stage is left out too if it saves less than the given bytes.
func (p *Packer) AppendSymbols(dst, raw []byte, worth int) []byte {
	if len(raw) < minCompressBytes || len(raw) > huff0.BlockSizeMax {
		return p.AppendText(dst, raw)
	}
	if p.Thorough {
		worth = 0
	} else if len(raw) <= worth && !p.repeats.worthwhile(raw, true) {
		return AppendStored(dst, raw)
	}
	compress := huff0.Compress1X
	if len(raw) >= fourStreamBytes {
		compress = huff0.Compress4X
	}
	if p.huffman == nil {
		p.huffman = new(huff0.Scratch)
	}
	p.huffman.Reuse, p.huffman.TableLog = huff0.ReusePolicyNone, huffmanTableLog
	method := huffman
	payload, _, err := compress(raw, p.huffman)
	if err != nil { // the bytes are too evenly spread to compress, or are all the same
		method, payload = stored, raw
	}
	if p.Thorough || p.repeats.worthwhile(raw, len(payload)*2 < len(raw)) {
		return p.appendSmaller(dst, raw, method, payload)
	}
	if len(raw)-len(payload) < worth {
		return AppendStored(dst, raw)
	}
	return appendPack(dst, method, raw, payload)
}

// appendSmaller packs the given payload or a ZSTD frame, whichever is smaller.
func (p *Packer) appendSmaller(dst, raw []byte, method byte, payload []byte) []byte {
	level := zstd.SpeedDefault
	if p.Level != 0 {
		level = zstd.EncoderLevelFromZstd(p.Level)
	} else if len(raw) < smallBytes && !p.Thorough {
		level = zstd.SpeedFastest
	}
	if p.zstd[level] == nil {
		// Fixed, valid options cannot fail. The small window keeps the default encoder to 2 MiB.
		p.zstd[level], _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(level), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(256<<10),
			zstd.WithLowerEncoderMem(true), zstd.WithEncoderCRC(false), zstd.WithAllLitEntropyCompression(true))
	}
	p.frame = p.zstd[level].EncodeAll(raw, p.frame[:0])
	if len(p.frame) < len(payload) {
		method, payload = fullZstd, p.frame
	}
	return appendPack(dst, method, raw, payload)
}

func appendPack(dst []byte, method byte, raw, payload []byte) []byte {
	start := len(dst)
	dst = append(dst, 0, 0, 0, 0, method)
	if method != stored {
		dst = binary.AppendUvarint(dst, uint64(len(raw)))
	}
	dst = append(dst, payload...)
	binary.LittleEndian.PutUint32(dst[start:], Checksum(dst[start+4:]))
	return dst
}

// Verify checks a pack's checksum without unpacking it.
func Verify(packed []byte) error {
	if len(packed) < prefixBytes || binary.LittleEndian.Uint32(packed) != Checksum(packed[4:]) {
		return Damaged("wrong checksum")
	}
	return nil
}

// Size says how many bytes a pack claims to hold, without unpacking it.
func Size(packed []byte) uint64 {
	switch {
	case len(packed) < prefixBytes:
		return 0
	case packed[4] == stored:
		return uint64(len(packed) - prefixBytes)
	}
	length, _ := binary.Uvarint(packed[prefixBytes:])
	return length
}

// Unpack verifies a pack and appends its contents to dst.
func Unpack(dst, packed []byte) ([]byte, error) {
	data, err := Open(packed, func(size int) []byte {
		dst = slices.Grow(dst, size)
		return dst[len(dst) : len(dst)+size]
	})
	if err != nil {
		return nil, err
	}
	return append(dst, data...), nil
}

// Open verifies a pack and returns its contents. Those are part of packed if they were stored as they
// are, and else at the start of the buffer that allocate gives.
func Open(packed []byte, allocate func(size int) []byte) ([]byte, error) {
	if err := Verify(packed); err != nil {
		return nil, err
	}
	method, payload := packed[4], packed[prefixBytes:]
	if method == stored {
		return payload, nil
	}
	length, n := binary.Uvarint(payload)
	if n <= 0 || length > MaxBytes || method > fullZstd {
		return nil, Damaged("unknown kind of pack")
	}
	const slack = 16 // for the fast ZSTD decoder
	end := int(length)
	dst := allocate(end + slack)
	var out []byte
	var err error
	if method == huffman {
		out, err = unpackHuffman(dst[:0:end], payload[n:])
	} else {
		out, err = zstdDecoder().DecodeAll(payload[n:], dst[:0:end+slack])
	}
	if err != nil || len(out) != int(length) {
		return nil, Damaged("a pack does not decompress")
	}
	if length > 0 && &out[0] != &dst[0] {
		copy(dst, out)
	}
	return dst[:end:end], nil
}

var zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
	// Fixed, valid options cannot fail.
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true),
		zstd.WithDecoderMaxMemory(MaxBytes))
	return decoder
})

var huffmanTables = sync.Pool{New: func() any { return new(huff0.Scratch) }}

// unpackHuffman fills dst to its capacity.
func unpackHuffman(dst, payload []byte) ([]byte, error) {
	table := huffmanTables.Get().(*huff0.Scratch)
	defer huffmanTables.Put(table)
	_, payload, err := huff0.ReadTable(payload, table)
	if err != nil {
		return nil, err
	}
	if cap(dst) >= fourStreamBytes {
		return table.Decoder().Decompress4X(dst, payload)
	}
	return table.Decoder().Decompress1X(dst, payload)
}
