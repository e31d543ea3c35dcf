package server

import (
	"net/http"

	"edgelog/internal/server/loki"
)

func (s *Server) addLokiRoutes(t *router) {
	const prefix = " /loki/api/v1/"
	api := loki.API{Store: s.store}
	t.tail(http.MethodGet+prefix+"tail", api.Tail)
	for path, answer := range map[string]route{
		"labels":              s.summarising(api.Labels),
		"query":               s.summarising(api.Query),
		"query_range":         s.summarising(api.QueryRange),
		"label/{name}/values": s.summarising(api.LabelValues),
		"series":              s.summarising(api.Series),
		"index/stats":         s.summarising(api.Stats),
	} {
		t.read(http.MethodGet+prefix+path, answer)
		t.read(http.MethodPost+prefix+path, answer)
	}
}
