package server

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/server/port"
	"edgelog/internal/server/reply"
	"edgelog/internal/web"
	"edgelog/internal/web/browse"
	"edgelog/store"
)

// addPageRoutes adds the web page, and the routes that only it needs.
func (s *Server) addPageRoutes(t *router) {
	t.public("GET /{$}", pageFile)
	t.public("GET "+web.Assets, pageFile)

	// Lists and records have slots of their own, so that a slow count does not hold up a click.
	lists, records := port.NewSlots(4), port.NewSlots(1)
	t.read("GET /api/v1/page/extent", browsing(s, lists, browse.Params(), s.extent))
	t.read("GET /api/v1/page/rows", browsing(s, lists, browse.Params("limit", "forward", "cursor", "meta"), s.pageRows))
	t.read("GET /api/v1/page/record", browsing(s, records, browse.Params("cursor"), s.pageRecord))
	t.read("GET /api/v1/page/histogram", browsing(s, s.summaries, browse.Params("limit"), s.histogram))
	t.read("GET /api/v1/page/metrics", browsing(s, s.summaries, browse.Params(), s.pageMetrics))
	t.read("GET /api/v1/page/names", browsing(s, lists, browse.Params(), s.names))
	t.read("GET /api/v1/page/fleet", queueing(s.summaries, s.fleet))
	t.readState("GET /api/v1/page/parse/search", parseSearch)
	t.readState("GET /api/v1/page/parse/range", parseRange)
	t.readState("GET /api/v1/page/parse/rule", parseRule)
	t.upkeep("POST /api/v1/page/retry", s.retryNow)
	t.tail("GET /api/v1/page/tail", s.pageTail)
}

func pageFile(w http.ResponseWriter, r *http.Request) error {
	if !web.Serve(w, r) {
		return reply.Refuse(http.StatusNotFound, "the page has no file %s: reload it", r.URL.Path)
	}
	return nil
}

// browsing makes a route of a question whose answer is held whole.
func browsing[A any](s *Server, slots port.Slots, params api.Params[api.Query], ask func(context.Context, *api.Query) (A, error)) route {
	return func(w http.ResponseWriter, r *http.Request) error {
		q := api.NewQuery(time.Now())
		if err := decode(r, params, q); err != nil {
			return err
		}
		leave, err := port.Queue(r.Context(), slots)
		if err != nil {
			return err
		}
		defer leave()
		answer, err := ask(r.Context(), q)
		if err != nil {
			return err
		}
		return reply.JSON(w, answer)
	}
}

func (s *Server) extent(ctx context.Context, q *api.Query) (browse.Extent, error) {
	return browse.Locate(ctx, s.store, q.Stream, q.Devices, q.Now)
}

func (s *Server) pageRows(ctx context.Context, q *api.Query) (browse.List, error) {
	list, err := browse.Rows(ctx, s.store, q.Query)
	list.Notes = s.doubts(ctx, q, len(list.Rows) > 0 || q.After != nil)
	return list, err
}

func (s *Server) pageRecord(ctx context.Context, q *api.Query) (browse.Detail, error) {
	if q.After == nil {
		return browse.Detail{}, reply.Refuse(http.StatusBadRequest, "cursor: give the place of a row")
	}
	place := *q.After
	q.After = nil
	return browse.At(ctx, s.store, q.Query, place)
}

func (s *Server) histogram(ctx context.Context, q *api.Query) (*browse.Histogram, error) {
	return browse.Count(ctx, s.store, q.Query, q.Now.In(q.Zone))
}

func (s *Server) names(ctx context.Context, q *api.Query) ([]*browse.Name, error) {
	return browse.Names(ctx, s.store, q.Query)
}

func (s *Server) pageMetrics(ctx context.Context, q *api.Query) (browse.Metrics, error) {
	return browse.FindMetrics(ctx, s.store, q.Query)
}

func (s *Server) fleet(w http.ResponseWriter, r *http.Request) error {
	q := browse.FleetQuery{Limit: 100}
	if err := decode(r, browse.FleetParams(), &q); err != nil {
		return err
	}
	fleet, err := browse.Survey(r.Context(), s.store, q, time.Now())
	if err != nil {
		return err
	}
	return reply.JSON(w, fleet)
}

func (s *Server) retryNow(w http.ResponseWriter, r *http.Request) error {
	if err := noParams(r); err != nil {
		return err
	}
	if _, err := s.store.Compact(r.Context(), store.CompactOptions{OnlyRetry: true}); err != nil {
		return err
	}
	return reply.JSON(w, struct{}{})
}

// pageTail sends what has arrived as lines of JSON.
func (s *Server) pageTail(w http.ResponseWriter, r *http.Request) error {
	q, from, err := decodeTail(r, browse.Params())
	if err != nil {
		return err
	}
	lines, started := json.NewEncoder(w), false
	err = browse.Follow(r.Context(), s.store, q.Query, from, s.isFleet, func(arrivals browse.Arrivals) error {
		w.Header().Set("Content-Type", "application/x-ndjson")
		started = true
		reply.CutOffIfStalled(w)
		if err := lines.Encode(arrivals); err != nil {
			return err
		}
		return http.NewResponseController(w).Flush()
	})
	if started && err != nil {
		panic(http.ErrAbortHandler) // the page asks again, and then learns the cause
	}
	return err
}
