package ingest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"edgelog/internal/parse"
	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/retrykeys"
	"edgelog/internal/storage/rules"
	"edgelog/store/record"
)

// AppendOptions say how to read records, and where to put them.
type AppendOptions struct {
	parse.Options
	Stream string // if empty, the routes choose for each record
	// IdempotencyKey makes a retry with the same key, options and bytes store only what is missing.
	IdempotencyKey string
	// MayGrow extends that to a body that has had more added to its end.
	MayGrow bool
	// OnlyKnown, with MayGrow, stores nothing, and reads only as far as earlier calls have stored.
	OnlyKnown bool
	// CheckDates makes it an error if the first records' dates could be read in two ways. For CSV it always is.
	CheckDates bool
}

// An appending is one call of Append.
type appending struct {
	call
	AppendOptions
	digest  *xxh3.Hasher // of the key, the options and the body so far
	isFresh bool         // some piece was not stored before
}

// Append stores the records of body, and returns once they are on flash.
// It stores a long body piece by piece. If it fails, the result counts what was stored before.
func (in *Ingester) Append(ctx context.Context, body io.Reader, options AppendOptions) (AppendResult, error) {
	options.Format = cmp.Or(options.Format, parse.Auto)
	a := appending{call: in.newCall(ctx), AppendOptions: options}
	if err := rules.CheckOptions(a.Options, a.Stream); err != nil {
		return a.AppendResult, err
	}
	if keys := a.Keys; a.IdempotencyKey != "" {
		a.digest = xxh3.New()
		_, _ = a.digest.WriteString(strings.Join([]string{a.IdempotencyKey, a.Stream, a.Device, a.Type, a.Module, string(a.Format), a.Pattern,
			a.TimeFormat, keys.Time, keys.Device, keys.Type, keys.Level, keys.Module, keys.Msg, keys.Seq, ""}, "\x00"))
	}
	err := a.readPieces(body)
	if failure := a.Sync(); failure != nil {
		a.Accepted, err = 0, failure
	} else if errors.Is(err, fault.ErrUnavailable) {
		_ = in.folder.Commits.NoteWriteFailure(err) // the successful Sync has just cleared this failure from status
	}
	return a.AppendResult, err
}

// readPieces cuts pieces that depend on the body alone, not on how it arrives, so that a retry is cut alike.
func (a *appending) readPieces(body io.Reader) error {
	window := newWindow(body, &a.in.pieces, a.in.folder.Memory, a.grow)
	defer window.release()
	isStart := a.Context == ""
	for size := pieceBytes; ; {
		data, err := window.fill(size)
		// With an idempotency key, store nothing of a piece that a read error cut short. The retry would
		// send the whole piece, whose hash differs, so those records would not be recognised.
		if len(data) == 0 || err != nil && err != io.EOF && a.digest != nil {
			return unlessEOF(err)
		}
		length, next := a.cut(data, err)
		if length == 0 && err == nil {
			size = parse.CutBytes
			continue
		}
		if a.OnlyKnown && (a.isFresh || !a.MayGrow || a.digest == nil) {
			_, err := io.Copy(io.Discard, body) // or its sender may never hear the reply
			return err
		} else if a.OnlyKnown {
			a.KnownBytes += length
		}
		if a.batches == 0 {
			if err := a.checkStart(data[:length], isStart, a.in.folder.Rules(), a.in.folder.Clock.Wall()); err != nil {
				return err
			}
		}
		if length > 0 {
			if err := a.storePiece(data[:length]); err != nil {
				return err
			}
		}
		if err != nil && (err != io.EOF || length == len(data)) {
			return unlessEOF(err)
		}
		window.pass(length)
		size, a.Context = pieceBytes, next
	}
}

func unlessEOF(err error) error {
	if err == io.EOF {
		return nil
	}
	return err
}

// cut returns the length of the next piece of data, and the parser's context for what follows it. Err is
// what reading data returned. A body that may have grown is cut where an earlier call ended, so that the
// piece has the same retry key as it had then.
func (a *appending) cut(data []byte, err error) (length int, next parse.Context) {
	mayGrow := a.MayGrow && a.digest != nil
	switch {
	case err == nil:
		length, next = parse.Cut(data, &a.Options, parse.Flowing)
	case err != io.EOF:
		return parse.Cut(data, &a.Options, parse.Quiet)
	case !mayGrow:
		return len(data), ""
	default:
		length, next = a.cutLast(data)
	}
	if mayGrow && !a.isFresh && length > 0 {
		known := a.knownStart(data)
		if a.isFresh = known == 0; known > 0 && known != length {
			return parse.Cut(data[:known], &a.Options, parse.Ended)
		}
	}
	return length, next
}

// cutLast leaves a last record that may be half written for a piece of its own.
func (a *appending) cutLast(data []byte) (int, parse.Context) {
	all, next := parse.Cut(data, &a.Options, parse.Ended)
	if data[all-1] == '\n' {
		return all, next
	}
	length, after := parse.Cut(slices.Concat(data, []byte{'\n'}), &a.Options, parse.Flowing)
	if length > all {
		length, after = parse.Cut(data, &a.Options, parse.Quiet)
	}
	if length == 0 {
		return all, next
	}
	return length, after
}

// knownStart finds how much of data an earlier call stored as one piece, when its body may have ended there.
func (a *appending) knownStart(data []byte) int {
	var ends []int
	var keys []retrykeys.Key
	digest, start := *a.digest, 0
	for line := range bytes.Lines(data) {
		text := bytes.TrimRight(line, "\r\n")
		for _, part := range [...][]byte{text, line[len(text):]} {
			if start += len(part); len(part) > 0 {
				_, _ = digest.Write(part)
				ends, keys = append(ends, start), append(keys, retrykeys.NewKey(digest.Sum64(), a.batches == 0))
			}
		}
	}
	for i, isKnown := range slices.Backward(a.in.folder.Commits.HasKeys(keys)) {
		if isKnown {
			return ends[i]
		}
	}
	return 0
}

// checkStart looks at the first piece of a body, which may not be the start of its input.
func (o *AppendOptions) checkStart(piece []byte, isStart bool, streams *rules.Set, now time.Time) (err error) {
	if isStart {
		err = parse.CheckStart(piece)
	}
	if err == nil && (isStart || o.CheckDates) {
		err = parse.CheckDates(piece, streams.Of(cmp.Or(o.Stream, record.DefaultStream)).FillIn(o.Options), !o.CheckDates, now)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", fault.ErrInvalid, err)
	}
	return nil
}

func (a *appending) storePiece(piece []byte) error {
	var key retrykeys.Key
	if a.digest != nil {
		_, _ = a.digest.Write(piece)
		key = retrykeys.NewKey(a.digest.Sum64(), a.batches == 0)
	}
	return a.write(&Batch{Options: a.Options, Stream: a.Stream, Lines: piece, mayNameStreams: true}, key)
}
