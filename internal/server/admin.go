package server

import (
	"errors"
	"fmt"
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

func (s *Server) compact(w http.ResponseWriter, r *http.Request) error {
	if err := noParams(r); err != nil {
		return err
	}
	result, err := s.store.Compact(r.Context(), store.CompactOptions{})
	if err != nil {
		return err
	}
	return reply.JSON(w, result)
}

func (s *Server) flush(w http.ResponseWriter, r *http.Request) error {
	var opts store.FlushOptions
	if err := decode(r, api.FlushParams, &opts); err != nil {
		return err
	}
	if opts.ColdURL != "" {
		if err := refuseOnOpenPort(r, "naming a tier"); err != nil {
			return err
		}
	}
	result, err := s.store.Flush(r.Context(), opts)
	if err != nil {
		return err
	}
	return reply.JSON(w, result)
}

func (s *Server) check(w http.ResponseWriter, r *http.Request) error {
	var request api.Check
	if err := decode(r, api.CheckParams, &request); err != nil {
		return err
	}
	if request.Repair {
		if r.Method != http.MethodPost {
			return fmt.Errorf("%w: repair changes data, so send it with POST", store.ErrInvalid)
		}
		if err := refuseOnOpenPort(r, "a repair"); err != nil {
			return err
		}
	}
	result, err := s.store.Check(r.Context(), request)
	if err != nil {
		return err
	}
	auditOutcome(r, len(result.Problems) > 0, "repairs: %d; losses: %d; problems left: %d", len(result.Repaired), len(result.Lost), len(result.Problems))
	result.Problems, result.Lost = remedy.AllForCommands(result.Problems), remedy.AllForCommands(result.Lost)
	return reply.JSON(w, result)
}

func (s *Server) streams(w http.ResponseWriter, r *http.Request) error {
	if err := noParams(r); err != nil {
		return err
	}
	return reply.JSON(w, api.StreamList{Streams: append([]string{}, s.store.Streams()...)}) // [] and not null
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

func (s *Server) forget(w http.ResponseWriter, r *http.Request) error {
	var request api.Forget
	if err := decode(r, api.ForgetParams, &request); err != nil {
		return err
	}
	if request.ColdURL == "" {
		return reply.Refuse(http.StatusBadRequest, "name the tier with cold=URL")
	}
	lost, err := s.store.Forget(r.Context(), request.ColdURL, !request.Yes)
	if err != nil {
		return err
	}
	return reply.JSON(w, lost)
}
