package client

import (
	"bytes"
	"io"
	"time"

	"edgelog/store/parse"
)

const (
	// chunkBytes holds the longest record with its byte order mark and line end. A line that
	// fills a chunk is therefore too long, and the server refuses it on seeing only that much.
	chunkBytes = parse.MaxRecordBytes + 16

	readBytes = 128 << 10
)

// A chunker cuts a stream into runs of whole lines. With no linger time, equal streams are cut alike.
type chunker struct {
	linger time.Duration // how long a line waits for company
	reads  chan read
	done   chan struct{}

	pending  []byte
	given    int  // bytes of pending that the last call returned
	skipping bool // in the rest of an over-long line
	err      error
}

type read struct {
	bytes []byte
	err   error
}

func newChunker(source io.Reader, linger time.Duration) *chunker {
	c := &chunker{linger: linger, reads: make(chan read), done: make(chan struct{})}
	go func() {
		// Two buffers suffice: a send completes only when the one before has been copied.
		buffer, spare := make([]byte, readBytes), make([]byte, readBytes)
		for err := error(nil); err == nil; buffer, spare = spare, buffer {
			var n int
			n, err = source.Read(buffer)
			select {
			case c.reads <- read{buffer[:n], err}:
			case <-c.done:
				return
			}
		}
	}()
	return c
}

func (c *chunker) close() { close(c.done) }

// next returns a chunk, valid until the next call, and the number of lines in it. After the last
// it returns the source's error. A line that an error cut short is left out.
func (c *chunker) next() (chunk []byte, lines int, err error) {
	rest := c.pending[c.given:]
	c.pending = c.pending[:0]
	c.take(rest)
	c.fill()

	chunk = c.pending[:min(len(c.pending), chunkBytes)]
	whole := bytes.LastIndexByte(chunk, '\n') + 1
	switch {
	case whole > 0 && (len(chunk) == chunkBytes || c.err != io.EOF):
		chunk = chunk[:whole]
	case len(chunk) == chunkBytes:
		c.skipping = true
	case len(chunk) == 0 || c.err != io.EOF:
		return nil, 0, c.err
	}
	c.given = len(chunk)
	return chunk, bytes.Count(chunk[:len(chunk)-1], []byte{'\n'}) + 1, nil
}

// fill reads until there is a chunk's worth, the source ends, or a line has lingered long enough.
func (c *chunker) fill() {
	var due <-chan time.Time
	for len(c.pending) < chunkBytes && c.err == nil {
		if due == nil && c.linger > 0 && bytes.IndexByte(c.pending, '\n') >= 0 {
			due = time.After(c.linger)
		}
		select {
		case r := <-c.reads:
			c.take(r.bytes)
			c.err = r.err
		case <-due:
			return
		}
	}
}

func (c *chunker) take(more []byte) {
	if c.skipping {
		var ended bool
		_, more, ended = bytes.Cut(more, []byte{'\n'})
		c.skipping = !ended
	}
	c.pending = append(c.pending, more...)
}
