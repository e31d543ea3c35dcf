package server

import (
	"cmp"
	"net/http"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/report/usage"
	"edgelog/store"
)

func (s *Server) addUsageRoutes(t *router) {
	t.read("GET /api/v1/usage", s.usage)
	t.read("GET /api/v1/plan", s.plan)
}

func (s *Server) usage(w http.ResponseWriter, r *http.Request) error {
	options := usage.Options{UsageRequest: api.UsageRequest{Top: api.DefaultTop}, Now: time.Now(), Prices: s.config.Load().Cost}
	if err := decode(r, api.UsageParams, &options.UsageRequest); err != nil {
		return err
	}
	leave, err := s.summaries.enter(r) // and no relisting, which would use the uplink
	if err != nil {
		return err
	}
	defer leave()
	report, err := usage.Report(r.Context(), s.store, options)
	if err != nil {
		return err
	}
	return replyInTime(w, report)
}

func (s *Server) plan(w http.ResponseWriter, r *http.Request) error {
	cfg := s.config.Load()
	stream := cfg.Streams[cmp.Or(r.URL.Query().Get("stream"), store.DefaultStream)]
	request := api.PlanRequest{HotWindow: cmp.Or(stream.HotWindow.Span, cfg.HotWindow()), Retention: stream.Retention.Span, UploadAfter: stream.UploadAfter.Span}
	if err := decode(r, api.PlanParams, &request); err != nil {
		return err
	}
	leave, err := s.summaries.enter(r)
	if err != nil {
		return err
	}
	defer leave()
	sample, err := usage.Measure(r.Context(), s.store, request.Stream, time.Now())
	if err != nil {
		return err
	}
	plan, err := usage.Plan(sample, request, cfg.Cost)
	if err != nil {
		return err
	}
	return replyInTime(w, plan)
}
