// Package pick reads chosen fields of records: in order, in batches, or the latest for each of many keys.
package pick

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/tidwall/gjson"

	"edgelog/store"
	"edgelog/store/record"
	"edgelog/store/scan"
)

const (
	// A batch shares its look-ups, and is held whole.
	batchRows  = 2048
	batchBytes = 512 << 10

	maxGaps = 40
)

// A Row has the values of one record at some paths.
type Row struct {
	Place  record.Place
	Stream string
	paths  []string
	packed string // see writer
}

// Get gives the value at one of the paths that were asked for, or at "device".
func (r *Row) Get(path string) gjson.Result {
	packed := r.packed
	for _, each := range r.paths {
		var value string
		if value, packed = cutValue(packed); each == path {
			return gjson.Parse(value)
		}
	}
	return gjson.Result{}
}

// Device is the record's device.
func (r *Row) Device() string { return Text(r.Get("device")) }

// Text spells a value: a string without its quotes, null as nothing, and the rest as it was sent.
func Text(value gjson.Result) string {
	switch value.Type {
	case gjson.String:
		return value.Str
	case gjson.Null:
		return ""
	}
	return value.Raw
}

// A Session is the queries behind one answer. They share its cold limit and its list of gaps.
type Session struct {
	DB         *store.Store
	ColdLimit  int64
	Incomplete []string

	downloaded int64
	running    int // queries, of which all but one are paused
}

// AddGaps notes what the answer lacks.
func (s *Session) AddGaps(gaps []string) {
	for _, gap := range gaps {
		if len(s.Incomplete) < maxGaps && !slices.Contains(s.Incomplete, gap) {
			s.Incomplete = append(s.Incomplete, gap)
		}
	}
}

var errEnough = errors.New("no more rows are needed")

// read runs one query, until take has had enough. It leaves the gaps to its caller.
func (s *Session) read(ctx context.Context, q scan.Query, paths []string, take func(Row) (more bool)) (scan.Result, error) {
	w := newWriter(paths)
	q.Write, q.Form, q.ColdLimit, q.Nested = w, scan.Full, s.ColdLimit, s.running > 0
	s.running++
	defer func() { s.running-- }()
	if s.ColdLimit > 0 {
		q.ColdLimit = max(1, s.ColdLimit-s.downloaded)
	}
	result, err := s.DB.Query(ctx, q, func(r *record.Record) error {
		if !take(Row{r.Place, r.Stream, w.paths, r.Raw}) {
			return errEnough
		}
		return nil
	})
	s.downloaded += result.Stats.Downloaded
	if errors.Is(err, errEnough) {
		result.Next, err = nil, nil
	}
	return result, err
}

// Batches gives all the rows that match, in order. The query's Limit only says how many will probably
// be enough: they are the first batch. The paths are those of queries, and "fields" is all the fields.
func (s *Session) Batches(ctx context.Context, q scan.Query, paths []string) iter.Seq2[[]Row, error] {
	return func(yield func([]Row, error) bool) {
		var batch []Row
		size, going := 0, true
		flush := func() bool {
			if going && len(batch) > 0 {
				going = yield(batch, nil)
			}
			batch, size = nil, 0
			return going
		}
		q.OnGap = s.AddGaps
		for going {
			result, err := s.read(ctx, q, paths, func(row Row) bool {
				batch, size = append(batch, row), size+len(row.packed)
				return len(batch) < batchRows && size < batchBytes || flush()
			})
			s.AddGaps(result.Incomplete)
			if err = cmp.Or(err, context.Cause(ctx)); err != nil && going {
				yield(nil, err)
				return
			}
			if !flush() || result.Next == nil {
				return
			}
			if q.After, q.Limit = result.Next, 8*q.Limit; q.Limit > batchRows {
				q.Limit = 0
			}
		}
	}
}
