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
		"labels":                       queueing(s.summaries, api.Labels),
		"query":                        queueing(s.summaries, api.Query),
		"query_range":                  queueing(s.summaries, api.QueryRange),
		"label/{name}/values":          queueing(s.summaries, api.LabelValues),
		"series":                       queueing(s.summaries, api.Series),
		"index/stats":                  queueing(s.summaries, api.Stats),
		"index/volume":                 queueing(s.summaries, api.Volume),
		"detected_labels":              queueing(s.summaries, api.DetectedLabels),
		"detected_fields":              queueing(s.summaries, api.DetectedFields),
		"detected_field/{name}/values": queueing(s.summaries, api.DetectedFieldValues),
		"patterns":                     queueing(s.summaries, api.Patterns),
	} {
		t.read(http.MethodGet+prefix+path, answer)
		t.read(http.MethodPost+prefix+path, answer)
	}
}
