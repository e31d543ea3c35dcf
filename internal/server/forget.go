package server

import (
	"net/http"

	"edgelog/internal/api"
)

func (s *Server) forget(w http.ResponseWriter, r *http.Request) error {
	var request api.Forget
	if err := decode(r, api.ForgetParams, &request); err != nil {
		return err
	}
	if request.ColdURL == "" {
		return refuse(http.StatusBadRequest, "name the tier with cold=URL")
	}
	lost, err := s.compactor.Forget(r.Context(), request.ColdURL, !request.Yes)
	if err != nil {
		return err
	}
	return reply(w, lost)
}
