package client

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"time"

	"github.com/zeebo/xxh3"

	"edgelog/internal/api"
	"edgelog/internal/parse"
	"edgelog/store"
)

// linger bounds how long a line from a slow pipe is unseen, and how often such a pipe syncs the flash.
const linger = 500 * time.Millisecond

// A ReadError is a fault of Ingest's input, not of the server.
type ReadError struct {
	Line  int // the first that was not sent
	Cause error
}

func (e *ReadError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Cause) }

func (e *ReadError) Unwrap() error { return e.Cause }

// Ingest sends the records of input in chunks, and passes each result to stored, with its lines
// counted from the start of input. Every chunk has its own idempotency key, so it can be sent again.
// Those keys are random, unless params has one: then they follow from it, from name and from the chunks before.
func (c *Client) Ingest(ctx context.Context, name string, input io.Reader, params url.Values, stored func(store.AppendResult)) error {
	params = maps.Clone(params)
	run, wait := rand.Text()[:16], linger
	if key := params.Get("idempotency_key"); key != "" {
		sum := sha256.Sum256([]byte(key + "\x00" + name))
		run, wait = base64.RawURLEncoding.EncodeToString(sum[:12]), 0 // the same input must give the same chunks
		params.Set("may_grow", "true")
	}
	params.Del("idempotency_key")
	params.Set("check_dates", "true")

	chunks := newChunker(input, parse.Options{Format: parse.Format(params.Get("format")), Pattern: params.Get("pattern"), Profile: params.Get("profile"),
		Context: parse.Context(params.Get("context"))}, wait)
	defer chunks.close()
	before := xxh3.New() // in each key, or an equal chunk of an input with another start would count as stored
	mayBeKnown := params.Has("may_grow")
	for isFirst, lines := true, 0; ; isFirst = false {
		chunk, readErr := chunks.next()
		if readErr == nil && isFirst {
			readErr = parse.CheckStart(chunk)
		}
		// Even empty input is sent, so that it makes the folder and has its options checked.
		if readErr == io.EOF && !isFirst {
			return nil
		} else if readErr != nil && readErr != io.EOF {
			return &ReadError{lines + 1, readErr}
		}
		params.Set("context", string(chunks.options.Context))
		key := fmt.Sprintf("%s.%x", run, before.Sum64())
		var result store.AppendResult
		var err error
		if mayBeKnown {
			result, err = c.askKnown(ctx, chunks.withWaiting(), len(chunk), key, params)
		}
		if result.KnownBytes >= max(len(chunk), 1) {
			chunk = chunks.endAt(result.KnownBytes)
		} else if err == nil {
			result, err = c.sendChunk(ctx, chunk, key, params)
			mayBeKnown = mayBeKnown && result.Accepted == 0
		}
		if refusal, ok := errors.AsType[*Error](err); ok && refusal.Status == http.StatusBadRequest {
			return &ReadError{lines + 1, err}
		} else if err != nil {
			return err
		}
		renumber(result.Refused, lines)
		renumber(result.Malformed, lines)
		if stored(result); readErr == io.EOF {
			return nil
		}
		_, _ = before.Write(chunk)
		lines += chunks.options.Context.Lines(chunk)
		params.Del("check_dates")
	}
}

// FirstChunk returns what Ingest would send first, and gives options its context.
func FirstChunk(input io.Reader, options *parse.Options) ([]byte, error) {
	chunks := newChunker(input, *options, linger)
	defer chunks.close()
	chunk, err := chunks.next()
	if options.Context = chunks.options.Context; err != nil && err != io.EOF {
		return nil, &ReadError{1, err}
	}
	return chunk, nil
}

// askKnown finds how much of lines is stored, if they are more than a chunk: an earlier run, whose
// input ended there, took them all as one.
func (c *Client) askKnown(ctx context.Context, lines []byte, chunkLength int, key string, params url.Values) (store.AppendResult, error) {
	if len(lines) == chunkLength {
		return store.AppendResult{}, nil
	}
	params = maps.Clone(params)
	params.Set("only_known", "true")
	return c.sendChunk(ctx, lines, key, params)
}

func (c *Client) sendChunk(ctx context.Context, chunk []byte, key string, params url.Values) (result store.AppendResult, err error) {
	attempts := 0
	err = c.retry(ctx, true, func() error {
		attempts++
		// "identity" stops the server from taking stray bytes at a chunk's start for a signature.
		header := http.Header{api.KeyHeader: {key}, "Content-Encoding": {"identity"}}
		return c.exchange(ctx, request{http.MethodPost, "ingest", params, header, chunk}, &result)
	})
	if attempts > 1 && !params.Has("only_known") { // what the key recognised came from an attempt whose reply was lost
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
