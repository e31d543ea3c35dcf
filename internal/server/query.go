package server

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/explore"
	"edgelog/store"
)

func (s *Server) query(w http.ResponseWriter, r *http.Request) error {
	now, sent, err := resumption(r)
	if err != nil {
		return err
	}
	q := api.NewQuery(now)
	if err := decode(r, api.QueryParams, q); err != nil {
		return err
	}
	s.relist(r.Context())
	if q.Collapse > 0 {
		leave, err := s.summaries.enter(r)
		if err != nil {
			return err
		}
		defer leave()
	}

	answer := newAnswer(w, r, q)
	defer answer.release()
	var result store.Result
	if sent == nil {
		answer.buffer = q.AppendHeader(answer.buffer)
		result, err = explore.Find(r.Context(), s.store, q.Query, q.View, answer.add)
	} else {
		result, err = s.resume(r.Context(), q.Query, q.View, *sent, answer.add)
	}
	end := api.End{Incomplete: result.Incomplete}
	switch {
	case err == nil && result.Next != nil:
		end.Next = explore.Cursor{After: *result.Next, Origin: answer.last.Origin}.String()
	case err == nil:
	case answer.broken || isStopping(err) && (answer.started || answer.envelope == frames):
		panic(http.ErrAbortHandler) // the reply must not look whole
	case !answer.started:
		return err
	default:
		end = api.End{Next: answer.last.String(), Incomplete: append(end.Incomplete, "the query stopped early: "+err.Error())}
	}
	answer.finish(end)
	return nil
}

// resumption gives the time that the query began and, if it broke off, the last record that got through.
func resumption(r *http.Request) (began time.Time, sent *explore.Cursor, err error) {
	header := r.Header.Get(api.ResumeHeader)
	if header == "" {
		return time.Now(), nil, nil
	}
	now, cursor, _ := strings.Cut(header, " ")
	nanoseconds, badNow := strconv.ParseInt(now, 10, 64)
	place, badCursor := explore.ParseCursor(cursor)
	if badNow != nil || badCursor != nil {
		return began, nil, refuse(http.StatusBadRequest, "%s takes a frame's now and cursor, with a space between", api.ResumeHeader)
	}
	return time.Unix(0, nanoseconds), &place, nil
}

var errCaughtUp = errors.New("reached the last record that was sent")

// resume answers q from past sent. The store names its gaps only when a query ends, so those of the
// broken reply never reached the client: a silent run over that part finds them again.
func (s *Server) resume(ctx context.Context, q store.Query, view explore.View, sent explore.Cursor, emit func(*explore.Finding) error) (store.Result, error) {
	rest := q
	rest.After, view.Origin = &sent.After, sent.Origin
	result, err := explore.Find(ctx, s.store, rest, view, emit)
	if err != nil {
		return result, err
	}
	q.Limit = 0
	before, err := s.store.Query(ctx, q, func(r *store.Record) error {
		if order := r.Place.Compare(sent.After); order == 0 || order > 0 == q.Forward {
			return errCaughtUp
		}
		return nil
	})
	for _, gap := range before.Incomplete {
		if !slices.Contains(result.Incomplete, gap) {
			result.Incomplete = append(result.Incomplete, gap)
		}
	}
	if errors.Is(err, errCaughtUp) {
		err = nil
	}
	return result, err
}
