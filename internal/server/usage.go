package server

import (
	"cmp"
	"net/http"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/report/usage"
	"edgelog/internal/server/reply"
	"edgelog/store"
)

func (s *Server) usage(w http.ResponseWriter, r *http.Request) error {
	options := usage.Options{UsageRequest: api.UsageRequest{Top: api.DefaultTop}, Now: time.Now(), Prices: s.config.Load().Cost}
	if err := decode(r, api.UsageParams, &options.UsageRequest); err != nil {
		return err
	}
	report, err := usage.Report(r.Context(), s.store, options)
	if err != nil {
		return err
	}
	return reply.JSON(w, report)
}

func (s *Server) plan(w http.ResponseWriter, r *http.Request) error {
	cfg := s.config.Load()
	stream := cfg.StoreOptions().StreamOptions(cmp.Or(r.URL.Query().Get("stream"), store.DefaultStream))
	request := api.PlanRequest{HotWindow: cmp.Or(stream.HotWindow, cfg.HotWindow()), Retention: stream.Retention, UploadAfter: stream.UploadAfter}
	if err := decode(r, api.PlanParams, &request); err != nil {
		return err
	}
	sample, err := usage.Measure(r.Context(), s.store, request.Stream, time.Now())
	if err != nil {
		return err
	}
	plan, err := usage.Plan(sample, request, cfg.Cost)
	if err != nil {
		return err
	}
	return reply.JSON(w, plan)
}
