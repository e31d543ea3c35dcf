package ingest

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"edgelog/internal/memory"
	"edgelog/internal/parse"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/columnar"
	"edgelog/internal/storage/rules"
	"edgelog/store/record"
)

// Preview says what Append would make of some whole records under these rules, but for
// duplicates. It returns the first few that each stream would get.
func Preview(streams *rules.Set, data []byte, options AppendOptions, few int, now time.Time) (records []record.Record, result AppendResult, err error) {
	err = rules.CheckOptions(options.Options, options.Stream)
	if err == nil {
		err = options.checkStart(data, true, streams, now)
	}
	var s router
	if err == nil {
		err = s.route(&Batch{Options: options.Options, Stream: options.Stream, Lines: data, mayNameStreams: true}, streams, 1, now)
	}
	if err != nil {
		return nil, result, err
	}
	result.count(&s.Batch)
	result.Dropped = s.dropped
	for _, g := range s.groups {
		for _, b := range g.Blocks {
			result.Accepted += b.Rows()
		}
		if len(g.Blocks) == 0 {
			continue
		}
		s.frame.Reset(g.Blocks[0])
		for row := range uint32(min(few, g.Blocks[0].Rows())) {
			r, _ := s.frame.Record(row, nil)
			r.Stream, r.Received = g.Stream, time.Time{} // it has not arrived
			records = append(records, r)
		}
	}
	return records, result, s.frame.Err()
}

// An Expected is a record that Append would store.
type Expected struct {
	Fingerprint columnar.Fingerprint
	Line        int
	Device      string
	Time        int64
	Unique      bool // an equal record would be dropped as a duplicate
}

// Expect reads body as Append would under these rules, and calls emit for each record in turn.
// The result counts the others, and those that took the time of arrival.
func Expect(streams *rules.Set, body io.Reader, options AppendOptions, now time.Time, emit func(Expected) error) (result AppendResult, err error) {
	e := expecting{AppendOptions: options, rules: streams, now: now, line: 1}
	if err := rules.CheckOptions(options.Options, options.Stream); err != nil {
		return result, err
	}
	window := newWindow(body, new(spares[[pieceBytes]byte]), memory.New(memory.MinBudget), func(claim *memory.Claim, bytes int64) error {
		return claim.Grow(context.Background(), bytes) // it never waits, since it is alone
	})
	defer window.release()
	for size, isStart := pieceBytes, true; ; {
		flow := parse.Flowing
		buffer, err := window.fill(size)
		if err == io.EOF {
			flow, err = parse.Ended, nil
		}
		if err != nil || len(buffer) == 0 {
			return result, err
		}
		length, next := parse.Cut(buffer, &e.Options, flow)
		if length == 0 && flow == parse.Ended {
			return result, nil
		} else if length == 0 {
			size = parse.CutBytes
			continue
		}
		if isStart {
			err = e.checkStart(buffer[:length], true, e.rules, now)
		}
		if err = cmp.Or(err, e.read(buffer[:length], &result)); err != nil {
			return result, err
		}
		for _, expected := range e.records {
			if err := emit(expected); err != nil {
				return result, err
			}
		}
		window.pass(length)
		size, isStart, e.Context = pieceBytes, false, next
	}
}

type expecting struct {
	AppendOptions
	rules   *rules.Set
	now     time.Time
	line    int
	router  router
	starts  []int
	scratch []byte
	records []Expected // of the last piece, by line
}

func (e *expecting) read(piece []byte, result *AppendResult) (err error) {
	s, f := &e.router, &e.router.frame
	if err := s.route(&Batch{Options: e.Options, Stream: e.Stream, Lines: piece, mayNameStreams: true}, e.rules, e.line, e.now); err != nil {
		return err
	}
	e.starts, e.records = parse.AppendStarts(e.starts[:0], piece, e.Options), e.records[:0]
	for _, g := range s.groups {
		for i, b := range g.Blocks {
			f.Reset(b)
			parsed := &g.Parsed[i]
			for row := range uint32(b.Rows()) {
				e.records = append(e.records, Expected{columnar.Of(f).Fingerprint(row, &e.scratch), e.line + e.starts[parsed.Ordinals[row]],
					string(f.Part(block.Device).Text(row)), parsed.Times[row], parsed.Identities[row] != 0})
			}
			err = errors.Join(err, f.Err())
		}
	}
	slices.SortStableFunc(e.records, func(a, b Expected) int { return a.Line - b.Line })
	result.count(&s.Batch)
	result.Dropped, e.line = result.Dropped+s.dropped, e.line+s.Lines
	return err
}
