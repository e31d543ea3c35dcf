package client

import (
	"io"
	"time"

	"edgelog/internal/parse"
)

const (
	chunkBytes = parse.CutBytes
	readBytes  = 128 << 10
	// quietTime is longer than a program pauses within a stack trace.
	quietTime = 100 * time.Millisecond
)

// A chunker cuts a stream into runs of whole records. With no linger time, equal streams are cut alike.
type chunker struct {
	options parse.Options // whose Context is that of the last chunk
	linger  time.Duration // how long a record waits for company
	reads   chan read
	done    chan struct{}

	pending  []byte
	given    int           // bytes of pending that the last call returned
	after    parse.Context // those
	lastRead time.Time
	err      error
}

type read struct {
	bytes []byte
	err   error
}

func newChunker(source io.Reader, options parse.Options, linger time.Duration) *chunker {
	c := &chunker{options: options, after: options.Context, linger: linger, reads: make(chan read), done: make(chan struct{})}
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

// next returns a chunk, valid until the next call. After the last it returns the source's error.
// A record that an error cut short is left out.
func (c *chunker) next() ([]byte, error) {
	c.pending, c.given = c.pending[:copy(c.pending, c.pending[c.given:])], 0
	c.options.Context = c.after
	for isStale := false; ; isStale = true {
		c.fill(isStale)
		data, flow := c.pending[:min(len(c.pending), chunkBytes)], parse.Quiet
		switch {
		case len(data) == chunkBytes || c.err == nil && time.Since(c.lastRead) < quietTime:
			flow = parse.Flowing
		case c.err == io.EOF:
			flow = parse.Ended
		}
		if c.given, c.after = parse.Cut(data, &c.options, flow); c.given == 0 && flow == parse.Flowing {
			c.given, c.after = parse.Cut(data, &c.options, parse.Quiet)
		}
		if c.given > 0 {
			return data[:c.given], nil
		} else if c.err != nil {
			return nil, c.err
		}
	}
}

// withWaiting returns the last chunk, and the whole lines after it that waited for one that may continue them.
func (c *chunker) withWaiting() []byte {
	length, _ := parse.Cut(c.pending[:min(len(c.pending), chunkBytes)], new(c.options), parse.Quiet)
	return c.pending[:max(length, c.given)]
}

// endAt moves the end of the last chunk, and returns that.
func (c *chunker) endAt(length int) []byte {
	c.given, c.after = parse.Cut(c.pending[:length], new(c.options), parse.Ended)
	return c.pending[:c.given]
}

// fill reads until there is a chunk's worth, the source ends, or some bytes have lingered long enough.
// Those in hand do not count if they are stale.
func (c *chunker) fill(isStale bool) {
	var due <-chan time.Time
	for ; len(c.pending) < chunkBytes && c.err == nil; isStale = false {
		if due == nil && c.linger > 0 && len(c.pending) > 0 && !isStale {
			due = time.After(c.linger)
		}
		select {
		case r := <-c.reads:
			c.pending, c.err, c.lastRead = append(c.pending, r.bytes...), r.err, time.Now()
		case <-due:
			return
		}
	}
}
