// Package unpack turns a file or a request's body into the lines that the store reads.
package unpack

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
)

// A Packing is a way in which lines may be wrapped.
type Packing uint8

// The packings.
const (
	Plain Packing = iota
	Gzip
	Zstd
	UTF16
)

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
	whole := io.MultiReader(bytes.NewReader(start), r)
	switch string(start) {
	case "\x1f\x8b":
		return Gzip, whole, err
	case "\x28\xb5":
		return Zstd, whole, err
	case "\xff\xfe", "\xfe\xff":
		return UTF16, whole, err
	}
	return Plain, whole, err
}

// Reader unwraps r. Plain input passes untouched. A zstd window may take maxWindow bytes.
func Reader(r io.Reader, packing Packing, maxWindow int64) (io.Reader, error) {
	var err error
	switch packing {
	case Plain:
		return r, nil
	case UTF16:
		return unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().Reader(r), nil
	case Gzip:
		r, err = gzip.NewReader(r)
	case Zstd:
		// With a concurrency of one it starts no goroutine, so it needs no Close.
		r, err = zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true),
			zstd.WithDecoderMaxWindow(uint64(maxWindow)), zstd.WithDecoderMaxMemory(uint64(maxWindow)))
	}
	if err == nil {
		packing, r, err = Sniff(r)
	}
	switch {
	case errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return nil, ErrWindow
	case err != nil:
		return nil, fmt.Errorf("cannot unpack: %w", err)
	case packing == UTF16:
		return Reader(r, packing, 0)
	case packing != Plain:
		return nil, errors.New("it is compressed twice: unpack it once first")
	}
	return r, nil
}
