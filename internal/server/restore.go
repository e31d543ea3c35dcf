package server

import (
	"io"
	"net/http"
	"strings"

	"edgelog/internal/api"
	"edgelog/internal/server/reply"
	"edgelog/internal/text/remedy"
)

const maxIdentityBytes = 64 << 10

// restore takes a recovery key as the body, since URLs end up in logs.
func (s *Server) restore(w http.ResponseWriter, r *http.Request) error {
	request := api.Restore{ColdURL: s.config.Load().ColdURL()}
	if err := decode(r, api.RestoreParams, &request); err != nil {
		return err
	}
	if request.ColdURL == "" {
		return reply.Refuse(http.StatusBadRequest, "name the bucket with --cold URL")
	}
	identity, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxIdentityBytes))
	if err != nil {
		return reply.Refuse(http.StatusBadRequest, "the body must be empty, or a recovery key: %v", err)
	}
	request.Identity = strings.TrimSpace(string(identity))
	result, err := s.store.Restore(r.Context(), request)
	if err != nil {
		return err
	}
	auditOutcome(r, len(result.Incomplete) > 0, "records restored: %d, of gateway %s", result.Records, result.Name)
	result.Incomplete = remedy.AllForCommands(result.Incomplete)
	return reply.JSON(w, result)
}
