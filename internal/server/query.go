package server

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/api/access"
	"edgelog/internal/query/explore"
	"edgelog/internal/server/port"
	"edgelog/internal/server/reply"
	"edgelog/internal/storage/scan"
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
	q.Fleet = s.isFleet
	if sent != nil {
		q.After, q.View.Origin = &sent.After, sent.Origin
	}
	if q.ViewName != "" || access.Of(r.Context()).Confined() {
		return s.queryView(w, r, q, sent != nil)
	}
	if q.Collapse > 0 {
		leave, err := port.Queue(r.Context(), s.summaries)
		if err != nil {
			return err
		}
		defer leave()
	}

	answer := newAnswer(w, r, q)
	defer answer.release()
	if sent == nil {
		answer.buffer = q.AppendHeader(answer.buffer)
	}
	q.OnGap = func(incomplete []scan.Gap) { answer.gaps = incomplete }
	result, err := explore.Find(r.Context(), s.store, q.Query, q.View, answer.add)
	end, err := answer.ending(result.Next, result.Incomplete, err)
	if err != nil {
		return err
	}
	end.Notes = s.doubts(r.Context(), q, answer.last != (explore.Cursor{}))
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
		return began, nil, reply.Refuse(http.StatusBadRequest, "%s takes a frame's now and cursor, with a space between", api.ResumeHeader)
	}
	return time.Unix(0, nanoseconds), &place, nil
}
