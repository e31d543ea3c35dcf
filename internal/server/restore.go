package server

import (
	"net/http"

	"edgelog/internal/api"
	"edgelog/internal/server/reply"
	"edgelog/internal/text/remedy"
)

func (s *Server) restore(w http.ResponseWriter, r *http.Request) error {
	request := api.Restore{ColdURL: s.config.Load().ColdURL()}
	if err := decode(r, api.RestoreParams, &request); err != nil {
		return err
	}
	if request.ColdURL == "" {
		return reply.Refuse(http.StatusBadRequest, "name the bucket with --cold URL")
	}
	result, err := s.store.Restore(r.Context(), request)
	if err != nil {
		return err
	}
	result.Incomplete = remedy.AllForCommands(result.Incomplete)
	return reply.JSON(w, result)
}
