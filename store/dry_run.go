package store

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"time"

	"edgelog/internal/parse"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/columnar"
)

// Preview says what Append would make of some whole records in a store with these options, but for
// duplicates. It returns the first few that each stream would get.
func (o Options) Preview(data []byte, options AppendOptions, few int, now time.Time) (records []Record, result AppendResult, err error) {
	r, err := newRules(o)
	if err == nil {
		err = checkOptions(options.Options, options.Stream)
	}
	if err == nil {
		err = options.checkStart(data, true, r, now)
	}
	var s sorting
	if err == nil {
		err = s.sort(&Batch{Options: options.Options, Stream: options.Stream, Lines: data, mayNameStreams: true}, r, 1, now)
	}
	if err != nil {
		return nil, result, err
	}
	result.count(&s.Batch)
	result.Dropped = s.dropped
	for _, l := range s.lots {
		for _, b := range l.blocks {
			result.Accepted += b.Rows()
		}
		if len(l.blocks) == 0 {
			continue
		}
		s.frame.Reset(l.blocks[0])
		for row := range uint32(min(few, l.blocks[0].Rows())) {
			r, _ := s.frame.Record(row, nil)
			r.Stream, r.Received = l.stream, time.Time{} // it has not arrived
			records = append(records, r)
		}
	}
	return records, result, s.frame.Err()
}

// An Expected is a record that Append would store.
type Expected struct {
	Fingerprint
	Line   int
	Device string
	Time   int64
	Unique bool // an equal record would be dropped as a duplicate
}

// Expect reads body as Append would in a store with these options, and calls emit for each record in turn.
// The result counts the others, and those that took the time of arrival.
func (o Options) Expect(body io.Reader, options AppendOptions, now time.Time, emit func(Expected) error) (result AppendResult, err error) {
	e := expecting{AppendOptions: options, now: now, line: 1}
	if e.rules, err = newRules(o); err != nil {
		return result, err
	}
	if err := checkOptions(options.Options, options.Stream); err != nil {
		return result, err
	}
	window := newIntake().newWindow(body, func(free <-chan struct{}) error { <-free; return nil })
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
		for _, record := range e.records {
			if err := emit(record); err != nil {
				return result, err
			}
		}
		window.pass(length)
		size, isStart, e.Context = pieceBytes, false, next
	}
}

type expecting struct {
	AppendOptions
	rules   *rules
	now     time.Time
	line    int
	sorting sorting
	starts  []int
	scratch []byte
	records []Expected // of the last piece, by line
}

func (e *expecting) read(piece []byte, result *AppendResult) (err error) {
	s, f := &e.sorting, &e.sorting.frame
	if err := s.sort(&Batch{Options: e.Options, Stream: e.Stream, Lines: piece, mayNameStreams: true}, e.rules, e.line, e.now); err != nil {
		return err
	}
	e.starts, e.records = parse.AppendStarts(e.starts[:0], piece, e.Options), e.records[:0]
	for _, l := range s.lots {
		for i, b := range l.blocks {
			f.Reset(b)
			parsed := &l.parsed[i]
			for row := range uint32(b.Rows()) {
				e.records = append(e.records, Expected{fingerprintOf(columnar.Of(f), row, &e.scratch), e.line + e.starts[parsed.Ordinals[row]],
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
