package server

import (
	"context"
	"net/http"

	"edgelog/internal/api"
	"edgelog/internal/server/reply"
	"edgelog/store"
)

// This file is a gateway's side of its hub.

// answerHub is where every request of the hub enters the gateway. access.Of gives the hub's rights, and who asked it.
func (s *Server) answerHub(w http.ResponseWriter, r *http.Request) { s.routes.mux.ServeHTTP(w, r) }

// share sends the hub the records of a query that it cannot find in the bucket.
func (s *Server) share(w http.ResponseWriter, r *http.Request) error {
	return store.FleetOf(s.store).Answer(r.Context(), r.Body, deadlineWriter{w})
}

// A deadlineWriter renews the write deadline before each write, so a long reply is cut off only if its client stops reading.
type deadlineWriter struct{ w http.ResponseWriter }

func (s deadlineWriter) Write(part []byte) (int, error) {
	reply.CutOffIfStalled(s.w)
	return s.w.Write(part)
}

func (s deadlineWriter) Flush() {
	reply.CutOffIfStalled(s.w)
	_ = http.NewResponseController(s.w).Flush() // the next write fails too
}

func (s *Server) report() api.Report {
	stored, _ := s.store.Status(context.Background(), store.StatusOptions{Quick: true}) // a quick one cannot fail
	report := api.Report{ConfigHash: s.config.Load().Hash(), Records: stored.Records, BacklogBytes: stored.BacklogBytes, DiskUsed: stored.Used, DiskBudget: stored.Budget,
		Streams: s.store.Streams(), Problems: s.allProblems()}
	for _, rule := range s.alerts.Rules() {
		if rule.Firing > 0 {
			report.FiringAlerts, report.FiringRules = report.FiringAlerts+rule.Firing, append(report.FiringRules, rule.Name)
		}
	}
	if link := s.link.Status(); link != nil {
		report.Rights, report.UsedToday, report.DailyLimit = link.Rights, link.UsedToday, link.DailyLimit
	}
	return report.Bounded()
}
