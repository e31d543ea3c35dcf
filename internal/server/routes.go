package server

import (
	"io"
	"net/http"

	"edgelog/internal/api/access"
)

func (s *Server) newRoutes() *router {
	t := &router{inlet: newInlet(), annex: make(gate, maxAnnexed)}
	directories := make(gate, maxDirectories)
	t.public("GET /health", health)
	t.anyone("GET /api/v1/access", showAccess)
	t.write("POST /api/v1/ingest", s.ingest)
	t.readConfined("GET /api/v1/query", s.query)
	t.read("GET /api/v1/tail", s.tail)
	t.read("GET /api/v1/patterns", s.summarising(s.patterns))
	t.read("GET /api/v1/sql", s.sql)
	t.read("POST /api/v1/sql", s.sql)
	t.read("GET /api/v1/devices", directories.queueing(s.devices))
	t.readState("GET /api/v1/streams", s.streams)
	t.readState("GET /api/v1/status", directories.queueing(s.status))
	t.readState("GET /metrics", directories.queueing(s.metrics))
	t.admin("POST /api/v1/compact", s.compact)
	t.admin("POST /api/v1/flush", s.flush)
	t.admin("POST /api/v1/forget", s.forget)
	t.admin("GET /api/v1/check", s.check)
	t.admin("POST /api/v1/check", s.check)
	t.admin("POST /api/v1/delete", s.delete)
	t.admin("POST /api/v1/restore", s.restore)
	t.admin("POST /api/v1/warm", s.warm)
	s.addShipperRoutes(t)
	s.addLokiRoutes(t)
	s.addViewRoutes(t)
	s.addPageRoutes(t)
	s.addUsageRoutes(t)
	s.addExportRoutes(t)
	s.doubtFilters(t)
	t.anyone("/", t.noRoute)
	return t
}

// ServeHTTP answers a caller who has every right. A TCP port needs a guard instead.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.routes.mux.ServeHTTP(w, r.WithContext(access.With(r.Context(), access.Owner)))
}

func health(w http.ResponseWriter, _ *http.Request) error {
	_, _ = io.WriteString(w, "ok\n")
	return nil
}
