package client

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"edgelog/internal/api"
	"edgelog/store"
	"edgelog/store/parse"
)

// linger bounds how long a line from a slow pipe is unseen, and how often such a pipe syncs the flash.
const linger = 500 * time.Millisecond

// A ReadError is a failure of Ingest's input, not of the server.
type ReadError struct {
	Line  int // the first that was not sent
	Cause error
}

func (e *ReadError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Cause) }

func (e *ReadError) Unwrap() error { return e.Cause }

// Ingest sends the lines of input in chunks, and passes each result to stored, with its lines
// counted from the start of input. Every chunk has its own idempotency key, so it can be sent again.
// Those keys are random, unless params has one: then they follow from it and from name.
func (c *Client) Ingest(ctx context.Context, name string, input io.Reader, params url.Values, stored func(store.AppendResult)) error {
	params = maps.Clone(params)
	run, wait := rand.Text()[:16], linger
	if key := params.Get("idempotency_key"); key != "" {
		sum := sha256.Sum256([]byte(key + "\x00" + name))
		run, wait = base64.RawURLEncoding.EncodeToString(sum[:12]), 0 // the same input must give the same chunks
	}
	params.Del("idempotency_key")

	chunks := newChunker(input, wait)
	defer chunks.close()
	for before := 0; ; {
		chunk, lines, readErr := chunks.next()
		// Even empty input is sent, so that it makes the folder and has its options checked.
		if readErr == io.EOF && before > 0 {
			return nil
		} else if readErr != nil && readErr != io.EOF {
			return &ReadError{before + 1, readErr}
		}
		result, err := c.sendChunk(ctx, chunk, run+"."+strconv.Itoa(before), params)
		if err != nil {
			return err
		}
		renumber(result.Refused, before)
		renumber(result.Malformed, before)
		stored(result)
		if before += lines; readErr == io.EOF {
			return nil
		}
	}
}

func (c *Client) sendChunk(ctx context.Context, chunk []byte, key string, params url.Values) (result store.AppendResult, err error) {
	attempts := 0
	err = c.retry(ctx, true, func() error {
		attempts++
		// "identity" stops the server from taking stray bytes at a chunk's start for a signature.
		header := http.Header{api.KeyHeader: {key}, "Content-Encoding": {"identity"}}
		return c.exchange(ctx, request{http.MethodPost, "ingest", params, header, chunk}, &result)
	})
	if attempts > 1 { // what the key recognised came from an attempt whose reply was lost
		result.Accepted += result.Replayed
		result.Duplicates -= result.Replayed
		result.Replayed = 0
	}
	return result, err
}

func renumber(lines []parse.Refusal, before int) {
	for i := range lines {
		lines[i].Line += before
	}
}
