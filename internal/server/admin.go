package server

import (
	"fmt"
	"net/http"

	"edgelog/internal/api"
	"edgelog/internal/server/reply"
	"edgelog/internal/text/remedy"
	"edgelog/store"
)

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
