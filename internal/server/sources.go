package server

import "edgelog/internal/api"

// addSources puts each source into a status, and what is wrong with it among the problems.
func (s *Server) addSources(status *api.Status) {
	status.Sources = s.sources.Status()
	for _, source := range status.Sources {
		for _, problem := range source.Problems {
			status.Problems = append(status.Problems, source.Kind+" source "+source.Name+": "+problem)
		}
	}
}
