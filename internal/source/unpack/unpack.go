// Package unpack turns a file or a request's body into the lines that the store reads.
package unpack

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

// A Packing is a way in which lines may be wrapped.
type Packing uint8

// The packings.
const (
	Plain Packing = iota
	Gzip
	Zstd
	Deflate      // with or without zlib's wrapper
	SnappyFrames // snappy's stream format, which starts with SnappyMagic
)

// SnappyMagic tells snappy's stream format from its block format.
const SnappyMagic = "\xff\x06\x00\x00sNaPpY"

// snappyFrameBytes is the most that the stream format allows in one frame.
const snappyFrameBytes = 64 << 10

// ErrWindow means that zstd data needs more memory than Reader was allowed.
var ErrWindow = zstd.ErrWindowSizeExceeded

// Sniff tells r's packing from its first two bytes, and returns a reader of all of r.
func Sniff(r io.Reader) (Packing, io.Reader, error) {
	start := make([]byte, 2)
	n, err := io.ReadFull(r, start[:1])
	if err == nil {
		// Not one ReadFull: it would take a body that broke off for one that is short.
		var more int
		more, err = io.ReadFull(r, start[1:])
		n += more
	}
	if errors.Is(err, io.EOF) {
		return Plain, bytes.NewReader(start[:n]), nil
	}
	if err == nil {
		start, err = refuseForeign(start, r)
	}
	whole := io.MultiReader(bytes.NewReader(start), r)
	switch string(start[:2]) {
	case "\x1f\x8b":
		return Gzip, whole, err
	case "\x28\xb5":
		return Zstd, whole, err
	}
	return Plain, whole, err
}

// foreign lists the starts of packings that would otherwise be stored as lines of noise. A ? is any byte.
var foreign = []struct{ magic, name, unpacker string }{
	{"\xfd7zXZ\x00", "xz", "xz -dc"},
	{"BZh?1AY&SY", "bzip2", "bzip2 -dc"},
	{"\x04\x22\x4d\x18", "lz4", "lz4 -dc"},
	{"PK\x03\x04", "zip", "unzip -p"},
	{"7z\xbc\xaf\x27\x1c", "7z", "7z x -so"},
}

// refuseForeign extends start only while it fits a magic, so that a quiet pipe's first line is not held up.
func refuseForeign(start []byte, r io.Reader) ([]byte, error) {
	for _, f := range foreign {
		if string(start) != f.magic[:2] {
			continue
		}
		for _, want := range []byte(f.magic[2:]) {
			var next [1]byte
			if _, err := io.ReadFull(r, next[:]); errors.Is(err, io.EOF) {
				return start, nil
			} else if err != nil {
				return start, err
			}
			if start = append(start, next[0]); next[0] != want && want != '?' {
				return start, nil
			}
		}
		return start, fmt.Errorf("it is packed with %s, and only gzip and zstd are read: unpack it first with '%s'", f.name, f.unpacker)
	}
	return start, nil
}

// Reader unwraps r. Plain input passes untouched. A zstd window may take maxWindow bytes.
func Reader(r io.Reader, packing Packing, maxWindow int64) (io.Reader, error) {
	return new(Unpacker).Reader(r, packing, maxWindow)
}

// An Unpacker keeps its zstd window from one input to the next, and the first limit on it.
type Unpacker struct{ zstd *zstd.Decoder }

// Reader is the package's Reader. It ends the use of the one before.
func (u *Unpacker) Reader(r io.Reader, packing Packing, maxWindow int64) (io.Reader, error) {
	var err error
	switch packing {
	case Plain:
		return r, nil
	case Gzip:
		r, err = gzip.NewReader(r)
	case Deflate:
		r, err = inflate(r)
	case SnappyFrames:
		r = s2.NewReader(r, s2.ReaderMaxBlockSize(snappyFrameBytes))
	case Zstd:
		if u.zstd == nil { // with a concurrency of one it starts no goroutine, so it needs no Close
			u.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true),
				zstd.WithDecoderMaxWindow(uint64(maxWindow)), zstd.WithDecoderMaxMemory(uint64(maxWindow)))
		}
		if err == nil {
			r, err = u.zstd, u.zstd.Reset(r)
		}
	}
	if err == nil {
		packing, r, err = Sniff(r)
	}
	switch {
	case errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return nil, ErrWindow
	case err != nil:
		return nil, fmt.Errorf("cannot unpack: %w", err)
	case packing != Plain:
		return nil, errors.New("it is compressed twice: unpack it once first")
	}
	return r, nil
}

// inflate reads both things that senders call deflate: the OpenTelemetry Collector wraps it as zlib,
// and Loki's clients do not. RFC 1950 defines the two bytes that tell them apart.
func inflate(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(r)
	header, err := buffered.Peek(2)
	if err != nil {
		return nil, err
	}
	if header[0]&0x0f == 8 && binary.BigEndian.Uint16(header)%31 == 0 {
		return zlib.NewReader(buffered)
	}
	return flate.NewReader(buffered), nil
}
