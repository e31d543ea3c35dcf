package server

import (
	"errors"
	"net/http"
	"slices"

	"edgelog/internal/api"
	"edgelog/internal/query/history"
	"edgelog/internal/query/pick"
	"edgelog/internal/server/port"
	"edgelog/internal/server/reply"
	"edgelog/internal/text/output"
)

func (s *Server) listEntities(w http.ResponseWriter, r *http.Request) error {
	logs, err := s.config.Load().Histories()
	if err = errors.Join(err, noParams(r)); err != nil {
		return err
	}
	list := api.EntityList{Streams: []api.Entity{}}
	for _, l := range logs {
		list.Streams = append(list.Streams, api.Entity{Stream: l.Stream, Entity: l.Entity, Key: l.Key, Snapshots: l.Snapshot != ""})
	}
	return reply.JSON(w, list)
}

func (s *Server) history(w http.ResponseWriter, r *http.Request) error {
	now, sent, err := resumption(r)
	if err != nil {
		return err
	}
	request := api.History{Query: api.NewQuery(now)}
	if err := decode(r, api.HistoryParams, &request); err != nil {
		return err
	}
	logs, err := s.config.Load().Histories()
	if err != nil {
		return err
	}
	q := request.Query
	q.Fleet = s.isFleet
	logs = slices.DeleteFunc(logs, func(l *history.Log) bool { return q.Stream != "" && l.Stream != q.Stream })
	leave, err := port.Queue(r.Context(), s.renderings)
	if err != nil {
		return err
	}
	defer leave()

	a := newAnswer(w, r, q)
	defer a.release()
	switch {
	case a.envelope == document:
		a.buffer = append(a.buffer[:0], `{"changes":[`...)
	case q.Format == output.CSV && sent == nil && q.Fleet:
		a.buffer = append(a.buffer, history.FleetCSVHeader...)
	case q.Format == output.CSV && sent == nil:
		a.buffer = append(a.buffer, history.CSVHeader...)
	}
	if sent != nil {
		q.After = &sent.After
	}
	session := &pick.Session{DB: s.store, ColdLimit: q.ColdLimit}
	next, err := history.List(r.Context(), session, logs, history.Request{Query: q.Query, Key: request.Key}, func(c *history.Change) error {
		a.gaps = session.Incomplete
		return a.addLines(c.Place, func(dst []byte) []byte { return c.Append(dst, &q.Style) })
	})
	end, err := a.ending(next, session.Incomplete, err)
	if err != nil {
		return err
	}
	if len(logs) == 0 && q.Stream != "" {
		end.Notes = []string{"that stream has no history: add [streams." + q.Stream + ".history] to the configuration"}
	} else if len(logs) == 0 {
		end.Notes = []string{"no stream has history: add [streams.NAME.history] to the configuration"}
	}
	a.finish(end)
	return nil
}
