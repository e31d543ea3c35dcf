package server

import "edgelog/internal/api/access"

// A Route is a pattern of the API, and who may use it.
type Route struct {
	Pattern  string        // as for http.ServeMux
	Needs    access.Rights // none if it takes no token
	Confined bool          // a token that is confined to views or devices may use it
}

// Routes lists the API, for its reference.
func (s *Server) Routes() (routes []Route) {
	for _, e := range s.routes.endpoints {
		routes = append(routes, Route{e.pattern, e.needs, e.confines})
	}
	return routes
}
