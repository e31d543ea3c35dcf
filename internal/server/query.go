package server

import (
	"net/http"
	"strconv"
	"time"

	"edgelog/internal/api"
)

func (s *Server) query(w http.ResponseWriter, r *http.Request) error {
	q := api.NewQuery(time.Now())
	resume := r.Header.Get(api.ResumeHeader)
	if resume != "" {
		began, err := strconv.ParseInt(resume, 10, 64)
		if err != nil {
			return refuse(http.StatusBadRequest, "%s is not a number of nanoseconds", api.ResumeHeader)
		}
		q.Now = time.Unix(0, began)
	}
	if err := decode(r, api.QueryParams, q); err != nil {
		return err
	}
	s.relist(r.Context())

	answer := newAnswer(w, r, q)
	defer answer.release()
	if resume == "" {
		answer.buffer = q.AppendHeader(answer.buffer)
	}
	result, err := s.store.Query(r.Context(), q.Query, answer.add)
	end := api.End{Incomplete: result.Incomplete}
	switch {
	case err == nil && result.Next != nil:
		end.Next = result.Next.Cursor()
	case err == nil:
	case !answer.started:
		return err
	case answer.broken || isStopping(err):
		panic(http.ErrAbortHandler) // the reply must not look whole
	default:
		end = api.End{Next: answer.last.Cursor(), Incomplete: append(end.Incomplete, "the query stopped early: "+err.Error())}
	}
	answer.finish(end)
	return nil
}
