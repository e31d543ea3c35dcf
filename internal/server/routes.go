package server

import (
	"net/http"

	"edgelog/internal/server/inlet"
	"edgelog/internal/server/port"
)

// Bounds on the requests that each take some megabytes.
const (
	maxSummaries   = 2 // whose answers are held whole
	maxRenderings  = 3 // views and histories, which hold a batch
	maxDirectories = 2 // which hold every device at once
	maxColdRoutes  = 4 // more of any kind, while they read the cold tier
)

func (s *Server) newRoutes() *router {
	t := &router{inlet: inlet.New(s.store.Memory(), s.memory()), coldRoutes: port.NewSlots(maxColdRoutes), trail: s.trail}
	directories := port.NewSlots(maxDirectories)
	t.public("GET /health", health)
	t.anyone("GET /ready", queueing(port.NewSlots(1), s.ready)) // it measures the folder
	t.anyone("GET /api/v1/access", s.showAccess)

	t.write("POST /api/v1/ingest", s.ingest)
	t.write("POST /loki/api/v1/push", s.shipping(viaLoki, (*shipment).loki))
	t.writeForeign("POST /v1/logs", s.shipping(viaOTLP, (*shipment).otlp), failAsOTLP)

	t.readConfined("GET /api/v1/query", s.query)
	t.readConfined("GET /api/v1/views", s.listViews)
	t.tail("GET /api/v1/tail", s.withTypoNotes(s.tail))
	t.read("GET /api/v1/sql", s.sql)
	t.read("POST /api/v1/sql", s.sql)
	t.read("GET /api/v1/patterns", s.withTypoNotes(queueing(s.summaries, s.patterns)))
	t.read("GET /api/v1/devices", s.withTypoNotes(queueing(directories, s.devices)))
	t.read("GET /api/v1/history", s.withTypoNotes(s.history))
	t.read("GET /api/v1/history/streams", s.listEntities)
	t.read("GET /api/v1/fingerprints", s.fingerprints)
	t.read("GET /api/v1/usage", s.withTypoNotes(queueing(s.summaries, s.usage)))
	t.read("GET /api/v1/plan", s.withTypoNotes(queueing(s.summaries, s.plan)))

	t.readState("GET /api/v1/streams", s.streams)
	t.readState("GET /api/v1/status", queueing(directories, s.status))
	t.readState("GET /metrics", queueing(directories, s.metrics))

	t.upkeep("POST /api/v1/compact", s.compact)
	t.upkeep("POST /api/v1/flush", s.flush)
	t.admin("POST /api/v1/forget", s.forget)
	t.upkeep("GET /api/v1/check", s.check)
	t.upkeep("POST /api/v1/check", s.check)
	t.admin("POST /api/v1/restore", s.restore)
	t.admin("POST /api/v1/delete", s.withTypoNotes(s.delete))
	t.upkeep("POST /api/v1/warm", s.withTypoNotes(s.warm))
	t.admin("POST /api/v1/export", s.withTypoNotes(s.export))
	t.upkeep("POST /api/v1/alerts/send", queueing(port.NewSlots(1), s.sendTrialAlert))

	s.addAlertRoutes(t)
	s.addElasticRoutes(t)
	s.addInfluxRoutes(t)
	s.addLokiRoutes(t)
	s.addPageRoutes(t)
	s.addHubRoutes(t)
	t.anyone("/", t.noRoute)
	return t
}

// queueing has a route wait for one of the slots.
func queueing(slots port.Slots, answer route) route {
	return func(w http.ResponseWriter, r *http.Request) error {
		leave, err := port.Queue(r.Context(), slots)
		if err != nil {
			return err
		}
		defer leave()
		return answer(w, r)
	}
}
