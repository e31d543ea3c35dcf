package view

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"edgelog/internal/query/history"
	"edgelog/internal/query/pick"
	"edgelog/internal/storage/scan"
	"edgelog/store/record"
)

const (
	maxAnswers = 2048     // that one source is asked for at once, and that a run keeps from batch to batch
	maxCells   = 16 << 10 // in a batch
	maxNotes   = 10
)

// A Request asks a view for records.
type Request struct {
	Query scan.Query
	Scope scan.Query // all that the caller may see
	// Confined says that the caller may know only what the view shows.
	Confined bool
}

// A Result says what an answer left out, besides the gaps in its session.
type Result struct {
	Next  *record.Place
	Notes []string // why values were not translated
}

// A run is one request in progress.
type run struct {
	*View
	Request
	session *pick.Session
	words   words

	answers map[*field]map[string]answer
	missing map[*field]map[string]bool // asked for in this batch
	missed  bool
	outages map[*service]string
	notes   []string
}

func (v *View) newRun(s *pick.Session, request Request) *run {
	return &run{View: v, Request: request, session: s, words: newWords(request),
		answers: map[*field]map[string]answer{}, missing: map[*field]map[string]bool{}, outages: map[*service]string{}}
}

// plan gives the query for the records to render, and the paths that they are read at.
func (r *run) plan() (q scan.Query, paths []string, err error) {
	q, paths = r.Query, r.words.paths()
	q.Text, q.Not, q.WholeWords, q.InParts = r.textsForStore(q.Text), nil, false, true // the rest may be in a translation
	for _, f := range r.fields {
		paths = append(paths, f.paths()...)
	}
	err = r.restrict(&q)
	return q, paths, err
}

// Render emits the view's records in order, a batch at a time.
func (v *View) Render(ctx context.Context, s *pick.Session, request Request, emit func([]Record) error) (Result, error) {
	r, left := v.newRun(s, request), request.Query.Limit
	q, paths, err := r.plan()
	if err != nil {
		return Result{}, err
	}
	if q.Limit > 0 {
		q.Limit++ // to see whether there are more
	}
	var last record.Place
	var next *record.Place
	err = s.Batches(ctx, q, paths, func(rows []pick.Row) error {
		records, err := r.render(ctx, rows)
		if err != nil {
			return err
		}
		if q.Limit > 0 && len(records) > left {
			records, next = records[:left], &last
		}
		left -= len(records)
		if len(records) > 0 {
			r.note(records)
			last, err = records[len(records)-1].Place, emit(records)
		}
		if err == nil && next != nil {
			return pick.ErrEnough
		}
		return err
	})
	return Result{next, r.notes}, err
}

// render shows each row once to learn what must be looked up, and again if there was anything.
func (r *run) render(ctx context.Context, rows []pick.Row) ([]Record, error) {
	if len(rows) > 1 && len(rows)*len(r.fields) > maxCells {
		return nil, pick.ErrTooMany
	}
	changes := make([][]history.Change, len(r.fields))
	for i, f := range r.fields {
		if f.log != nil {
			var err error
			if changes[i], err = f.log.Compare(ctx, r.session, r.Scope, rows); err != nil {
				return nil, err
			}
		}
	}
	maps.DeleteFunc(r.answers, func(_ *field, known map[string]answer) bool { return len(known) > maxAnswers })

	records := make([]Record, len(rows))
	show := func(n int) {
		row, cells := &rows[n], make([]Cell, len(r.fields))
		for i, f := range r.fields {
			var change *history.Change
			if f.log != nil {
				change = &changes[i][n]
			}
			cells[i] = f.cell(r, row, change)
		}
		records[n] = Record{time.Unix(0, row.Place.Time).UTC(), row.Device(), cells, row.Place}
	}
	var again []int
	clear(r.missing)
	for n := range rows {
		r.missed = false
		show(n)
		if r.missed {
			again = append(again, n)
		}
	}
	for _, missing := range r.missing {
		if len(rows) > 1 && len(missing) > maxAnswers {
			return nil, pick.ErrTooMany
		}
	}
	r.fetchMissing(ctx)
	for _, n := range again {
		show(n)
	}

	kept := records[:0]
	for n := range records {
		isChange := slices.ContainsFunc(records[n].Cells, func(c Cell) bool { return c.Changes != nil })
		if (isChange || !r.spec.ChangesOnly) && r.words.match(&rows[n], &records[n]) {
			kept = append(kept, records[n])
		}
	}
	return kept, context.Cause(ctx)
}

// lookUp returns a key's translation if it has been fetched, and otherwise queues the key for fetchMissing.
func (r *run) lookUp(f *field, key string) answer {
	if a, known := r.answers[f][key]; known {
		return a
	}
	r.missed = true
	if r.missing[f] == nil {
		r.missing[f] = map[string]bool{}
	}
	if len(r.missing[f]) <= maxAnswers {
		r.missing[f][key] = true
	}
	return answer{failure: "the record has too many values to look up"} // if it is still missing after the fetch
}

func (r *run) fetchMissing(ctx context.Context) {
	for f, missing := range r.missing {
		if r.answers[f] == nil {
			r.answers[f] = map[string]answer{}
		}
		keys := slices.Sorted(maps.Keys(missing))
		for i, a := range f.source.fetch(ctx, r, keys) {
			r.answers[f][strings.Clone(keys[i])] = a
		}
	}
}

func (r *run) note(records []Record) {
	for _, each := range records {
		for _, c := range each.Cells {
			if !c.Untranslated || len(r.notes) == maxNotes {
				continue
			}
			if note := fmt.Sprintf("a value of %q is not translated: %s", c.Label, c.Reason); !slices.Contains(r.notes, note) {
				r.notes = append(r.notes, note)
			}
		}
	}
}
