package receiver

import (
	"bytes"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

type compressor interface {
	io.WriteCloser
	Reset(io.Writer)
}

// compressors take a megabyte or two each, so an idle gateway keeps none.
var compressors = map[string]*sync.Pool{
	"gzip": {New: func() any { return gzip.NewWriter(nil) }},
	"zstd": {New: func() any {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(256<<10), zstd.WithLowerEncoderMem(true), zstd.WithZeroFrames(true))
		return encoder
	}},
}

func compress(method string, body []byte) []byte {
	var packed bytes.Buffer // so no write can fail
	w := compressors[method].Get().(compressor)
	defer compressors[method].Put(w)
	w.Reset(&packed)
	_, _ = w.Write(body)
	_ = w.Close()
	return packed.Bytes()
}
