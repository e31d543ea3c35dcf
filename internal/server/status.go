package server

import (
	"errors"
	"net/http"

	"edgelog/internal/api"
	"edgelog/internal/server/reply"
	"edgelog/internal/text/remedy"
	"edgelog/internal/text/units"
	"edgelog/store"
)

func (s *Server) status(w http.ResponseWriter, r *http.Request) error {
	if err := noParams(r); err != nil {
		return err
	}
	refusal := s.store.Ready(r.Context()) // first, since it clears a failure to write that has passed
	stored, err := s.store.Status(r.Context(), store.StatusOptions{})
	if err != nil {
		return err
	}
	cfg := s.config.Load()
	stored.Problems, stored.Advice = s.problems(stored.Problems), remedy.AllForCommands(stored.Advice)
	status := api.Status{
		Gateway: cfg.Gateway, Data: cfg.Data, Serving: s.serving, ColdURL: cfg.ColdURL(),
		Status: stored, WritesRefused: refusal != nil && !errors.Is(refusal, store.ErrBusy), WhenFull: cfg.WhenFull.String(), Retention: map[string]string{},
	}
	for i, retry := range status.Retries {
		status.Retries[i].Problem = remedy.ForCommands(retry.Problem)
	}
	for name, stream := range cfg.Streams {
		if stream.Retention.Span > 0 {
			status.Retention[name] = units.FormatDuration(stream.Retention.Span)
		}
	}
	status.Alerts, status.Mutes = s.alerts.Rules(), s.alerts.Mutes()
	s.addSources(&status)
	s.addSenders(r.Context(), &status)
	status.Hub, status.Gateways = s.link.Status(), s.countGateways()
	return reply.JSON(w, status)
}

// addSources puts each source into a status, and what is wrong with it among the problems.
func (s *Server) addSources(status *api.Status) {
	status.Sources = s.sources.Status()
	for i, source := range status.Sources {
		status.Sources[i].Problems = remedy.AllForCommands(source.Problems)
		for _, problem := range status.Sources[i].Problems {
			problem = source.Kind + " source " + source.Name + ": " + problem
			if status.Problems = append(status.Problems, problem); !source.DownSince.IsZero() {
				status.Retries = append(status.Retries, store.Retry{Problem: problem, Since: source.DownSince})
			}
		}
	}
}

func (s *Server) streams(w http.ResponseWriter, r *http.Request) error {
	if err := noParams(r); err != nil {
		return err
	}
	return reply.JSON(w, api.StreamList{Streams: append([]string{}, s.store.Streams()...)}) // [] and not null
}
