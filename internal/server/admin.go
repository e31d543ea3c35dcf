package server

import (
	"errors"
	"fmt"
	"net/http"

	"edgelog/compact"
	"edgelog/internal/api"
	"edgelog/internal/server/reply"
	"edgelog/internal/text/units"
	"edgelog/store"
)

func (s *Server) status(w http.ResponseWriter, r *http.Request) error {
	if err := noParams(r); err != nil {
		return err
	}
	s.recount(r.Context())
	stored, err := s.store.Status(r.Context())
	if err != nil {
		return err
	}
	cfg, uploads := s.config.Load(), s.compactor.Status()
	stored.Problems = s.problems(stored.Problems, uploads)
	for tier, err := range s.compactor.AbsentFolders(r.Context()) {
		stored.Problems = addProblem(stored.Problems, tier, err)
	}
	status := api.Status{
		Gateway: cfg.Gateway, Data: cfg.Data, Serving: s.serving, ColdURL: cfg.ColdURL(),
		Status: stored, Upkeep: uploads, WhenFull: cfg.WhenFull.String(), Retention: map[string]string{},
	}
	for name, stream := range cfg.Streams {
		if stream.Retention.Span > 0 {
			status.Retention[name] = units.FormatDuration(stream.Retention.Span)
		}
	}
	s.addSources(&status)
	if homes := s.store.Homes(); len(homes) > 0 {
		status.LastColdURL = homes[len(homes)-1].Tier
	}
	return reply.JSON(w, status)
}

func (s *Server) compact(w http.ResponseWriter, r *http.Request) error {
	if err := noParams(r); err != nil {
		return err
	}
	if s.store.Erasing() {
		_ = s.compactor.FinishErasing(r.Context()) // delete and status say what is left
	}
	result, err := s.compactor.Compact(r.Context())
	if err != nil {
		return err
	}
	return reply.JSON(w, result)
}

func (s *Server) flush(w http.ResponseWriter, r *http.Request) error {
	var opts compact.FlushOptions
	if err := decode(r, api.FlushParams, &opts); err != nil {
		return err
	}
	if opts.ColdURL != "" {
		if err := requireAdmin(r, "naming a tier"); err != nil {
			return err
		}
	}
	s.relist(r.Context())
	result, err := s.compactor.Flush(r.Context(), opts)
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
	check := s.store.Check
	if request.Repair {
		if r.Method != http.MethodPost {
			return fmt.Errorf("%w: repair changes data, so send it with POST", store.ErrInvalid)
		}
		if err := requireAdmin(r, "a repair"); err != nil {
			return err
		}
		// Repair would give up the lost list of tiers, which a tier that is only down can still restore.
		if len(s.store.Homes()) == 0 {
			if err := s.compactor.Relist(r.Context()); errors.Is(err, store.ErrUnreachable) {
				return err
			}
		}
		check = s.store.Repair
	}
	s.relist(r.Context())
	result, err := check(r.Context(), request.ColdData)
	if err != nil {
		return err
	}
	result.Problems = append([]string{}, result.Problems...) // [] and not null
	checked := api.CheckResult{CheckResult: result}
	for _, segment := range s.store.Segments() {
		if !request.ColdData && segment.FileBytes == 0 {
			checked.Unchecked++
		}
	}
	return reply.JSON(w, checked)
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
	for _, source := range status.Sources {
		for _, problem := range source.Problems {
			status.Problems = append(status.Problems, source.Kind+" source "+source.Name+": "+problem)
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
	lost, err := s.compactor.Forget(r.Context(), request.ColdURL, !request.Yes)
	if err != nil {
		return err
	}
	return reply.JSON(w, lost)
}
