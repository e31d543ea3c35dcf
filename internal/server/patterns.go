package server

import (
	"net/http"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/query/explore"
	"edgelog/internal/server/reply"
)

func (s *Server) patterns(w http.ResponseWriter, r *http.Request) error {
	request := api.Patterns{Query: api.NewQuery(time.Now())}
	if err := decode(r, api.PatternsParams, &request); err != nil {
		return err
	}
	list, err := explore.Patterns(r.Context(), s.store, request.Query.Query, request.NewSince)
	if err != nil {
		return err
	}
	return reply.JSON(w, api.PatternList{Patterns: list.Patterns, Kinds: list.Kinds, Omissions: api.Omitting(list.Incomplete)})
}
