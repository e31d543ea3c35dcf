package server

import (
	"net/http"

	"edgelog/internal/api"
)

func (s *Server) streams(w http.ResponseWriter, r *http.Request) error {
	if err := noParams(r); err != nil {
		return err
	}
	return reply(w, api.StreamList{Streams: append([]string{}, s.store.Streams()...)}) // [] and not null
}

// Ping returns once the store has answered. It waits for the lock that every query and write
// passes through, and for no disk, so a slow card does not look like a hang.
func (s *Server) Ping() { s.store.Streams() }
