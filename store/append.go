package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/zeebo/xxh3"

	"edgelog/store/parse"
)

// AppendOptions say how to read lines, and where to put them.
type AppendOptions struct {
	parse.Options
	Stream string // if empty, the routes choose for each record
	// IdempotencyKey makes a retry with the same key, options and bytes store only what is missing.
	IdempotencyKey string
}

func checkOptions(options parse.Options, stream string) error {
	if err := options.Check(); err != nil {
		return fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return CheckStreamName(cmp.Or(stream, DefaultStream))
}

// An appending is one call of Append.
type appending struct {
	writeCall
	AppendOptions
	digest *xxh3.Hasher // of the key, the options and the body so far
}

// Append stores the lines of body, which are JSON or text, and returns once they are on flash.
// It stores a long body piece by piece. If it fails, the result counts what was stored before.
func (s *Store) Append(ctx context.Context, body io.Reader, options AppendOptions) (AppendResult, error) {
	options.Format = cmp.Or(options.Format, parse.Auto)
	a := appending{writeCall: s.newWriteCall(ctx), AppendOptions: options}
	if err := checkOptions(a.Options, a.Stream); err != nil {
		return a.AppendResult, err
	}
	if keys := a.Keys; a.IdempotencyKey != "" {
		a.digest = xxh3.New()
		_, _ = a.digest.WriteString(strings.Join([]string{a.IdempotencyKey, a.Stream, a.Device, string(a.Format), a.TimeFormat,
			keys.Time, keys.Device, keys.Type, keys.Level, keys.Module, keys.Msg, keys.Seq, ""}, "\x00"))
	}
	err := a.readPieces(body)
	if failure := a.Sync(); failure != nil {
		a.Accepted, err = 0, failure
	} else if errors.Is(err, ErrUnavailable) {
		s.problems.set("write", err, s.options.Log) // the sync of its earlier pieces says nothing of this
	}
	return a.AppendResult, err
}

func (a *appending) readPieces(body io.Reader) error {
	pieces := a.intake.newPieceReader(body, a.wait)
	defer pieces.release()
	for {
		piece, err := pieces.next()
		if errors.Is(err, errLineTooLong) {
			a.refuse([]parse.Refusal{{Line: a.line, Reason: parse.TooLong}})
			a.line++
			continue
		}
		// A retry is recognised only by whole pieces, so one that broke off waits for it.
		if len(piece) > 0 && (err == nil || err == io.EOF || a.digest == nil) {
			if err := a.storePiece(piece); err != nil {
				return err
			}
		}
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (a *appending) storePiece(piece []byte) error {
	var key pieceKey
	if a.digest != nil {
		_, _ = a.digest.Write(piece)
		key = newPieceKey(a.digest.Sum64(), a.batches == 0)
	}
	return a.write(&Batch{Options: a.Options, Stream: a.Stream, Lines: piece}, key)
}
