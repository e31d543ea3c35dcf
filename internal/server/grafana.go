package server

import (
	"net/http"

	"edgelog/internal/loki"
)

func (s *Server) addLokiRoutes(mux *http.ServeMux) {
	const prefix = " /loki/api/v1/"
	api := loki.API{Store: s.store}
	mux.Handle(http.MethodGet+prefix+"tail", route(api.Tail))
	for path, answer := range map[string]route{
		"labels":              api.Labels,
		"query":               s.summarising(api.Query),
		"query_range":         s.summarising(api.QueryRange),
		"label/{name}/values": s.summarising(api.LabelValues),
		"series":              s.summarising(api.Series),
		"index/stats":         s.summarising(api.Stats),
	} {
		mux.Handle(http.MethodGet+prefix+path, answer)
		mux.Handle(http.MethodPost+prefix+path, answer)
	}
}
