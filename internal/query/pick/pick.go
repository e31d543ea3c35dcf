// Package pick reads chosen fields of records: in order, in batches, or the latest for each of many keys.
package pick

import (
	"cmp"
	"context"
	"errors"

	"github.com/tidwall/gjson"

	"edgelog/internal/storage/scan"
	"edgelog/internal/text/jsonvalue"
	"edgelog/store"
	"edgelog/store/record"
)

const (
	// A batch shares its look-ups, and is held whole.
	batchRows  = 2048
	batchBytes = 512 << 10
)

// A Row has the values of one record at some paths.
type Row struct {
	Place   record.Place
	Stream  string
	Gateway string // only in a fleet
	paths   []string
	packed  string // see writer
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
func (r *Row) Device() string { return jsonvalue.Text(r.Get("device")) }

// A Session is the queries behind one answer. They share its cold limit and its list of gaps.
type Session struct {
	DB         *store.Store
	ColdLimit  int64
	Incomplete []scan.Gap

	downloaded int64
	running    int // queries, of which all but one are paused
}

// AddGaps notes what the answer lacks.
func (s *Session) AddGaps(gaps []scan.Gap) { s.Incomplete = scan.AddGaps(s.Incomplete, gaps...) }

// What the user of a batch may return.
var (
	ErrEnough = errors.New("no more rows are needed")
	// ErrTooMany asks for the same rows again in smaller batches. One row is never too many.
	ErrTooMany = errors.New("the batch takes too much memory")
)

// read runs one query, until take has had enough. It leaves the gaps to its caller.
func (s *Session) read(ctx context.Context, q scan.Query, paths []string, take func(Row) (more bool)) (scan.Result, error) {
	w := newWriter(paths)
	q.Write, q.Form, q.ColdLimit, q.Nested = w, scan.Full, scan.ColdLeft(s.ColdLimit, s.downloaded), s.running > 0
	s.running++
	defer func() { s.running-- }()
	result, err := s.DB.Query(ctx, q, func(r *record.Record) error {
		if !take(Row{r.Place, r.Stream, r.Gateway, w.paths, r.Raw}) {
			return ErrEnough
		}
		return nil
	})
	s.downloaded += result.Stats.Downloaded
	if errors.Is(err, ErrEnough) {
		result.Next, err = nil, nil
	}
	return result, err
}

// Batches passes all the rows that match to use, in order. The query's Limit only says how many will
// probably be enough: they are the first batch. The paths are those of queries, or AllFields.
func (s *Session) Batches(ctx context.Context, q scan.Query, paths []string, use func([]Row) error) error {
	b := batcher{use: use, most: batchRows}
	for q.OnGap = s.AddGaps; ; {
		result, err := s.read(ctx, q, paths, b.add)
		if s.AddGaps(result.Incomplete); err == nil {
			b.flush()
		}
		if errors.Is(b.err, ErrEnough) {
			return nil
		}
		if err = cmp.Or(b.err, err); err != nil || result.Next == nil {
			return err
		}
		if q.After, q.Limit = result.Next, 8*q.Limit; q.Limit > batchRows {
			q.Limit = 0
		}
	}
}

type batcher struct {
	use   func([]Row) error
	rows  []Row
	bytes int
	most  int // rows that use can take at once
	err   error
}

func (b *batcher) add(row Row) (more bool) {
	if b.rows, b.bytes = append(b.rows, row), b.bytes+len(row.packed); len(b.rows) == batchRows || b.bytes >= batchBytes {
		b.flush()
	}
	return b.err == nil
}

func (b *batcher) flush() {
	for rows := b.rows; len(rows) > 0 && b.err == nil; {
		count := min(len(rows), b.most)
		if b.err = b.use(rows[:count]); errors.Is(b.err, ErrTooMany) {
			b.most, b.err = count/2, nil
		} else {
			rows = rows[count:]
		}
	}
	b.rows, b.bytes, b.most = nil, 0, min(b.most+b.most/4+1, batchRows)
}
