package store

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"edgelog/store/block"
	"edgelog/store/pack"
	"edgelog/store/parse"
)

// A Fingerprint is a hash of a record's device and of the record as it is stored.
type Fingerprint [16]byte

func fingerprintOf(f *block.Frame, row uint32, scratch *[]byte) Fingerprint {
	*scratch = f.AppendRaw(pack.AppendBytes((*scratch)[:0], f.Part(block.Device).Text(row)), row)
	return xxh3.Hash128(*scratch).Bytes()
}

// Fingerprints is Query for just the fingerprint of each record.
func (s *Store) Fingerprints(ctx context.Context, q Query, emit func(Fingerprint) error) (Result, error) {
	q.Write = fingerprinter{}
	return s.Query(ctx, q, func(r *Record) error { return emit(Fingerprint([]byte(r.Raw))) })
}

type fingerprinter struct{}

func (fingerprinter) Size(*block.Frame) int { return len(Fingerprint{}) }

func (fingerprinter) Write(f *block.Frame, rows []uint32, add func([]byte)) error {
	var scratch []byte
	var sum Fingerprint
	for _, row := range rows {
		if sum = fingerprintOf(f, row, &scratch); f.Err() != nil {
			break
		}
		add(sum[:])
	}
	return nil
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
	buffer, flow := make([]byte, 0, parse.CutBytes), parse.Flowing
	for size, isStart := pieceBytes, true; flow != parse.Ended || len(buffer) > 0; {
		if len(buffer) < size && flow != parse.Ended {
			read, err := readUpTo(body, buffer[len(buffer):size])
			if buffer = buffer[:len(buffer)+read]; err == io.EOF {
				flow = parse.Ended
			} else if err != nil {
				return result, err
			}
		}
		length, next := parse.Cut(buffer, &e.Options, flow)
		if length == 0 && flow == parse.Ended {
			break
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
		buffer, size, isStart, e.Context = buffer[:copy(buffer, buffer[length:])], pieceBytes, false, next
	}
	return result, nil
}

// readUpTo is io.ReadFull, except that it tells the end from compressed data that is cut short.
func readUpTo(r io.Reader, buffer []byte) (read int, err error) {
	for n := 0; read < len(buffer) && err == nil; read += n {
		n, err = r.Read(buffer[read:])
	}
	return read, err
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
	if err := s.sort(&Batch{Options: e.Options, Stream: e.Stream, Lines: piece}, e.rules, e.line, e.now); err != nil {
		return err
	}
	e.starts, e.records = parse.AppendStarts(e.starts[:0], piece, e.Options), e.records[:0]
	for _, l := range s.lots {
		for i, b := range l.blocks {
			f.Reset(b)
			parsed := &l.parsed[i]
			for row := range uint32(b.Rows()) {
				e.records = append(e.records, Expected{fingerprintOf(f, row, &e.scratch), e.line + e.starts[parsed.Ordinals[row]],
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
