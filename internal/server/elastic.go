package server

import (
	"io"
	"net/http"
	"time"

	"edgelog/internal/server/inlet"
	"edgelog/internal/server/reply"
)

// elasticPrefix is the base URL for clients that first ask / for a version, since / is the page.
const elasticPrefix = "/elasticsearch"

func (s *Server) addElasticRoutes(t *router) {
	bulk := asElastic(withoutElasticParams(s.shipping(viaBulk, (*shipment).bulk)))
	for _, prefix := range []string{"", elasticPrefix} {
		for _, method := range []string{"POST ", "PUT "} {
			t.write(method+prefix+"/_bulk", bulk)
			t.write(method+prefix+"/{index}/_bulk", bulk)
		}
		t.anyone("GET "+prefix+"/_cluster/health", elasticSays(`{"cluster_name":"edgelog","status":"green"}`))
		t.anyone("GET "+prefix+"/_cat/health", elasticSays(`[{"cluster":"edgelog","status":"green"}]`))
	}
	version := elasticSays(`{"name":"edgelog","cluster_name":"edgelog","cluster_uuid":"edgelog",` +
		`"version":{"number":"8.11.0","build_flavor":"default"},"tagline":"You Know, for Search"}`)
	t.anyone("GET "+elasticPrefix, version)
	t.anyone("GET "+elasticPrefix+"/{$}", version)
	t.anyone("GET "+elasticPrefix+"/_license", elasticSays(`{"license":{"uid":"edgelog","type":"basic","status":"active"}}`))
}

// asElastic adds the header without which Elastic's clients reject a reply.
func asElastic(answer route) route {
	return func(w http.ResponseWriter, r *http.Request) error {
		w.Header().Set("X-Elastic-Product", "Elasticsearch")
		reply.MarkJSON(w)
		return answer(w, r)
	}
}

// elasticSays answers a question that clients ask before they send.
func elasticSays(text string) route {
	return asElastic(func(w http.ResponseWriter, _ *http.Request) error {
		_, _ = io.WriteString(w, text+"\n")
		return nil
	})
}

// withoutElasticParams drops the parameters that tune a cluster. Any other unknown one is still an error.
func withoutElasticParams(answer route) route {
	return func(w http.ResponseWriter, r *http.Request) error {
		dropParams(r, "refresh", "timeout", "pipeline", "routing", "filter_path", "pretty", "human", "error_trace",
			"wait_for_active_shards", "require_alias", "require_data_stream", "list_executed_pipelines",
			"include_source_on_error", "_source", "_source_includes", "_source_excludes")
		return answer(w, r)
	}
}

func (c *shipment) bulk() (func(http.ResponseWriter) error, error) {
	start := time.Now()
	var err error
	if c.body, err = inlet.Of(c.r).ForDecoder(true); err != nil {
		return nil, err
	}
	request, err := c.Bulk(c.body, c.r.PathValue("index"))
	return func(w http.ResponseWriter) error {
		_ = request.WriteReply(w, time.Since(start)) // it fails only if the client has left
		return nil
	}, err
}
