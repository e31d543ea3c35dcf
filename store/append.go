package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"edgelog/store/parse"
	"edgelog/store/wal"
)

// AppendOptions say how to read lines, and where to put them.
type AppendOptions struct {
	parse.Options
	Stream string // DefaultStream if empty
	// IdempotencyKey makes a retry with the same key, options and bytes store only what is missing.
	IdempotencyKey string
}

// An AppendResult says what became of the lines.
type AppendResult struct {
	Accepted   int             `json:"accepted"`
	Duplicates int             `json:"duplicates"`
	Replayed   int             `json:"replayed,omitempty"` // those of Duplicates that the idempotency key recognised
	Unparsed   int             `json:"unparsed"`
	Refused    []parse.Refusal `json:"refused"`                    // never nil
	Unlisted   int             `json:"refused_unlisted,omitempty"` // refusals past the thousand that are listed
	Malformed  []parse.Refusal `json:"unparsed_lines,omitempty"`   // the first few of Unparsed
	Unstamped  int             `json:"unstamped,omitempty"`        // records that took the arrival time
	DeviceKey  string          `json:"device_key,omitempty"`       // the first key that gave a device
	TimeKey    string          `json:"time_key,omitempty"`
}

const (
	maxRefusals = 1000
	// patience is how long the first piece of a body waits for its turn before ErrBusy.
	patience = 5 * time.Second
)

// A stream's name is a table's in SQL and a folder's in a bucket.
var streamName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,63}$`)

func (o *AppendOptions) validate() error {
	switch {
	case o.Stream != DefaultStream && !streamName.MatchString(o.Stream):
		return fmt.Errorf("%w: %q cannot name a stream: use up to 64 letters, digits, '_', '-' and '.'", ErrInvalid, o.Stream)
	case len(o.Device) > parse.MaxDeviceBytes:
		return fmt.Errorf("%w: the device id is longer than %d bytes", ErrInvalid, parse.MaxDeviceBytes)
	case o.Format != parse.Auto && o.Format != parse.JSON && o.Format != parse.Text:
		return fmt.Errorf("%w: unknown format %q: use auto, json or text", ErrInvalid, o.Format)
	case o.TimeFormat != "":
		if err := parse.CheckTimeFormat(o.TimeFormat); err != nil {
			return fmt.Errorf("%w: %w", ErrInvalid, err)
		}
	}
	return nil
}

// An appending is one call of Append.
type appending struct {
	*Store
	AppendOptions
	ctx    context.Context
	result AppendResult
	line   int
	digest *xxh3.Hasher // of the key, the options and the body so far
	pieces int

	log *wal.Log // holds the latest piece, up to end
	end int64
}

// Append stores the lines of body, which are JSON or text, and returns once they are on flash.
// It stores a long body piece by piece. If it fails, the result counts what was stored before.
func (s *Store) Append(ctx context.Context, body io.Reader, options AppendOptions) (AppendResult, error) {
	options.Stream, options.Format = cmp.Or(options.Stream, DefaultStream), cmp.Or(options.Format, parse.Auto)
	a := appending{Store: s, AppendOptions: options, ctx: ctx, line: 1, result: AppendResult{Refused: []parse.Refusal{}}}
	if err := a.validate(); err != nil {
		return a.result, err
	}
	if keys := a.Keys; a.IdempotencyKey != "" {
		a.digest = xxh3.New()
		_, _ = a.digest.WriteString(strings.Join([]string{a.IdempotencyKey, a.Stream, a.Device, string(a.Format), a.TimeFormat,
			keys.Time, keys.Device, keys.Type, keys.Level, keys.Module, keys.Msg, keys.Seq, ""}, "\x00"))
	}
	err := a.readPieces(body)
	if failure := a.sync(); failure != nil {
		a.result.Accepted, err = 0, failure
	} else if err == nil && a.log != nil {
		s.problems.set("write", nil, s.options.Log)
	}
	return a.result, err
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
			if err := a.store(piece); err != nil {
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

// wait takes from ready. Only a body of which nothing is stored yet is refused for waiting too long.
func (a *appending) wait(ready <-chan struct{}) error {
	select {
	case <-ready:
		return nil
	default:
	}
	var impatient <-chan time.Time
	if a.pieces == 0 {
		impatient = time.After(patience)
	}
	select {
	case <-ready:
		return nil
	case <-impatient:
		return ErrBusy
	case <-a.ctx.Done():
		return context.Cause(a.ctx)
	case <-a.life.Done():
		return ErrClosed
	}
}

func (a *appending) store(piece []byte) error {
	if a.ctx.Err() != nil {
		return context.Cause(a.ctx)
	}
	if err := a.wait(a.intake.turns); err != nil {
		return err
	}
	w := a.intake.takeWorker()
	defer a.intake.returnWorker(w)
	batch := w.parser.Parse(piece, a.line, a.Options, a.options.Now())
	var key pieceKey
	if a.digest != nil {
		_, _ = a.digest.Write(piece)
		key = newPieceKey(a.digest.Sum64(), a.pieces == 0)
	}
	if err := w.prepare(a.Stream, key, batch.Blocks); err != nil {
		return err
	}
	if err := a.commit(w); err != nil {
		return err
	}
	a.pieces++
	a.count(batch)
	return nil
}

func (a *appending) count(batch *parse.Batch) {
	r := &a.result
	a.line += batch.Lines
	a.refuse(batch.Refused)
	r.Unparsed, r.Unstamped = r.Unparsed+batch.Unparsed, r.Unstamped+batch.Unstamped
	r.Malformed = append(r.Malformed, batch.Malformed[:min(len(batch.Malformed), parse.MaxMalformed-len(r.Malformed))]...)
	r.DeviceKey, r.TimeKey = cmp.Or(r.DeviceKey, batch.DeviceKey), cmp.Or(r.TimeKey, batch.TimeKey)
}

func (a *appending) refuse(refusals []parse.Refusal) {
	listed := min(len(refusals), maxRefusals-len(a.result.Refused))
	a.result.Refused, a.result.Unlisted = append(a.result.Refused, refusals[:listed]...), a.result.Unlisted+len(refusals)-listed
}

func (a *appending) sync() error {
	if a.log == nil {
		return nil
	}
	return a.unavailable(a.log.Sync(a.end))
}
