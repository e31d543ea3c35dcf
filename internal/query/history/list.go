package history

import (
	"context"
	"iter"
	"slices"

	"edgelog/internal/query/pick"
	"edgelog/internal/storage/scan"
	"edgelog/store/record"
)

// surveyAfter is how many first snapshots show that a listing has many.
const surveyAfter = 1024

// A Request asks for changes.
type Request struct {
	Query scan.Query // picks the records; its Limit counts changes
	Key   string     // of the entity; empty for all
	Scope scan.Query // all that the caller may see
}

// List emits the changes of some logs in the query's order. If the limit cut them short, it returns the last one's place.
func List(ctx context.Context, s *pick.Session, logs []*Log, r Request, emit func(*Change) error) (*record.Place, error) {
	var heads []*head
	for _, l := range logs {
		h := new(head)
		var stop func()
		h.next, stop = iter.Pull2(l.changes(ctx, s, r))
		defer stop()
		heads = append(heads, h)
		if err := h.advance(); err != nil {
			return nil, err
		}
	}
	var last record.Place
	for count := 0; ; count++ {
		if heads = slices.DeleteFunc(heads, func(h *head) bool { return h.change == nil }); len(heads) == 0 {
			return nil, nil
		}
		if count > 0 && count == r.Query.Limit {
			return &last, nil
		}
		h := slices.MaxFunc(heads, func(a, b *head) int {
			if r.Query.Forward {
				a, b = b, a
			}
			return a.change.Place.Compare(b.change.Place)
		})
		last = h.change.Place
		if err := emit(h.change); err != nil {
			return nil, err
		}
		if err := h.advance(); err != nil {
			return nil, err
		}
	}
}

// A head is the next change of one log.
type head struct {
	change *Change
	next   func() (*Change, error, bool)
}

func (h *head) advance() (err error) {
	h.change, err, _ = h.next()
	return err
}

func (l *Log) changes(ctx context.Context, s *pick.Session, r Request) iter.Seq2[*Change, error] {
	return func(yield func(*Change, error) bool) {
		q := r.Query
		if err := l.Restrict(&q); err != nil {
			yield(nil, err)
			return
		}
		if r.Key != "" {
			q = l.key.Narrow(q, []string{r.Key})
		}
		if q.Limit > 0 {
			q.Limit++ // to see whether there are more
		}
		var survey *pick.Survey
		firsts := 0 // snapshots, since the last survey
		err := s.Batches(ctx, q, l.Paths(), func(rows []pick.Row) (err error) {
			if firsts >= surveyAfter && !survey.Covers(rows[0].Place) {
				if survey, err = l.survey(ctx, s, q, r.Scope); err != nil {
					return err
				}
				firsts = 0
			}
			last := rows[len(rows)-1].Place
			rows = slices.DeleteFunc(slices.Clone(rows), func(row pick.Row) bool { return r.Key != "" && l.key.Of(&row) != r.Key })
			changes, err := l.compare(ctx, s, r.Scope, rows, survey)
			if err == nil {
				q.After = &last
			}
			for i := range changes {
				if changes[i].Action == Created && l.Snapshot != "" {
					firsts++
				}
				if changes[i].Action != "" && !yield(&changes[i], nil) {
					return pick.ErrEnough
				}
			}
			return err
		})
		if err != nil {
			yield(nil, err)
		}
	}
}

func (l *Log) survey(ctx context.Context, s *pick.Session, listing, scope scan.Query) (*pick.Survey, error) {
	if err := l.Restrict(&scope); err != nil {
		return nil, err
	}
	return s.Survey(ctx, listing, scope, l.key)
}
