package logql

import (
	"context"
	"errors"
	"strings"
	"time"

	"edgelog/internal/storage/scan"
	"edgelog/store/record"
)

// maxLogBytes bounds the lines and labels of one answer, which is held whole to be grouped.
const maxLogBytes = 4 << 20

// A Stream is the lines that have the same labels.
type Stream struct {
	Labels Labels
	Lines  []Line
}

// A Line is a record as it was sent.
type Line struct {
	Time int64 // nanoseconds since 1970
	Text string
}

// filtered gives the query for the selection's lines. Its tests of the stream are left to passes.
func (s *Selection) filtered(scope Scope) (scan.Query, lineWriter) {
	q, writer := s.restrict(scope.query()), lineWriter{s.sourceLabels(grouping{without: true})}
	q.Form, q.Write = scan.MetaRaw, writer
	return q, writer
}

var errEnough = errors.New("no more lines are needed")

// Lines returns the newest lines, or the oldest, by stream. The warnings say what the answer lacks.
func (s *Selection) Lines(ctx context.Context, scope Scope, limit int, forward bool) (streams []Stream, warnings []scan.Gap, err error) {
	s = s.forStore(scope.Store)
	q, writer := s.filtered(scope)
	var e entry
	var key []byte
	numbers, lines, bytes := map[string]int{}, 0, 0
	add := func(r *record.Record) error {
		if writer.read(r, &e); !s.passes(&e) {
			return nil
		}
		if bytes > maxLogBytes {
			warnings = append(warnings, scan.Gapf(scan.Truncated, "the answer stops at %d lines, which is all that fits in memory: narrow the time range", lines))
			return errEnough
		}
		key = e.labels.appendKey(key[:0])
		number, known := numbers[string(key)]
		if !known {
			number, numbers[string(key)] = len(streams), len(streams)
			streams, bytes = append(streams, Stream{Labels: e.labels.clone()}), bytes+e.labels.size()
		}
		streams[number].Lines = append(streams[number].Lines, Line{r.Place.Time, strings.Clone(e.line)})
		if lines, bytes = lines+1, bytes+len(e.line); lines == limit {
			return errEnough
		}
		return nil
	}
	// One page is enough, unless a filter on the stream rules some of it out.
	for q.Limit, q.Forward = limit, forward; ; q.Limit = 0 {
		result, err := scope.Store.Query(ctx, q, add)
		if err != nil && !errors.Is(err, errEnough) {
			return nil, nil, err
		}
		if warnings = scan.AddGaps(warnings, result.Incomplete...); result.Next == nil {
			return streams, warnings, nil
		}
		q.After, q.ColdLimit = result.Next, scan.ColdLeft(q.ColdLimit, result.Stats.Downloaded)
	}
}

// Tail gives the query to subscribe to for a selection, and the function to deliver its records to.
// That emits each line as a stream of its own, which keeps the order of arrival.
func (s *Selection) Tail(scope Scope, history int, emit func(streams []Stream, warnings []scan.Gap) error) (scan.Query, func([]record.Record, []scan.Gap) error) {
	const maxStreams = 100 // at once: with a parser's labels, a batch is many times its size
	s = s.forStore(scope.Store)
	q, writer := s.filtered(Scope{ColdLimit: scope.ColdLimit})
	q.Limit = history
	return q, func(records []record.Record, warnings []scan.Gap) error {
		var streams []Stream
		for i := range records {
			var e entry
			r := &records[i]
			if writer.read(r, &e); !r.Time().Before(scope.Start) && s.passes(&e) {
				e.labels.sort()
				streams = append(streams, Stream{e.labels, []Line{{r.Place.Time, e.line}}})
			}
			if len(streams) == maxStreams {
				if err := emit(streams, warnings); err != nil {
					return err
				}
				streams, warnings = nil, nil
			}
		}
		scope.Start = time.Time{} // it bounds only the history: a late record is news too
		if len(streams)+len(warnings) == 0 {
			return nil
		}
		return emit(streams, warnings)
	}
}
