package server

import (
	"net/http"
	"strings"

	"edgelog/internal/api"
	"edgelog/internal/api/access"
	"edgelog/internal/server/reply"
)

// admit refuses a caller who may not use the route.
func (e *endpoint) admit(w http.ResponseWriter, r *http.Request) error {
	switch caller := access.Of(r.Context()); {
	case e.anySite:
		w.Header().Set("X-Frame-Options", "DENY") // in a frame, the page would act for the site around it
	case fromOtherSite(r):
		return reply.Refuse(http.StatusForbidden, "a web page from another site may not use this server")
	case caller == access.Rebound:
		return reply.Refuse(http.StatusForbidden, "with no token set, this server answers only to localhost, not to %q", r.Host)
	case caller == access.Stranger && e.needs != 0:
		w.Header().Set("WWW-Authenticate", access.Challenge(r))
		return reply.Refuse(http.StatusUnauthorized,
			"the token is missing or wrong: set EDGELOG_TOKEN, or send it as a bearer token or a basic password")
	case !caller.Has(e.needs) && caller.IsHub:
		return reply.Refuse(http.StatusForbidden, "the gateway does not give its hub the %s right: add that to rights under [hub], on the gateway", e.needs)
	case !caller.Has(e.needs):
		return reply.Refuse(http.StatusForbidden, "this needs a token with the %s right, and %q lacks it", e.needs, caller.Name)
	case caller.Confined() && !e.confines:
		return reply.Refuse(http.StatusForbidden, "the token %q is confined to some views and devices: ask through a view", caller.Name)
	case e.needs == access.Admin && !e.upkeep:
		return refuseOnOpenPort(r, r.URL.Path)
	}
	return nil
}

// refuseOnOpenPort refuses a caller who came by a port that has no tokens, which any user of the machine can reach.
// It guards what destroys records or sends them elsewhere. The rights of a token are for admit to check.
func refuseOnOpenPort(r *http.Request, what string) error {
	if caller := access.Of(r.Context()); caller != access.Local && !caller.IsOpenPort {
		return nil
	}
	return reply.Refuse(http.StatusForbidden, "every user of this machine can reach this port, so %s needs the data folder's socket or a token: "+
		"run the command on the gateway without --server, or give serve a --token-file", what)
}

func (s *Server) showAccess(w http.ResponseWriter, r *http.Request) error {
	caller := access.Of(r.Context())
	w.Header().Set("Cache-Control", "no-store")
	gateway := ""
	if caller.Has(access.Read) && !caller.Confined() {
		gateway = s.config.Load().Gateway
	}
	return reply.JSON(w, api.Access{
		Gateway:       gateway,
		TokenRequired: caller != access.Owner && caller != access.Local, Name: caller.Name,
		Write: caller.Has(access.Write), Read: caller.Has(access.Read), Admin: caller.Has(access.Admin) && caller != access.Local,
		Upkeep: caller.Has(access.Admin), Hub: s.hub != nil && caller.Has(access.Read),
		Confined: caller.Confined(), Views: caller.Views, Devices: caller.Devices,
	})
}

func fromOtherSite(r *http.Request) bool {
	if site := r.Header.Get("Sec-Fetch-Site"); site != "" {
		return site != "same-origin" && site != "none"
	}
	origin := r.Header.Get("Origin")
	_, host, _ := strings.Cut(origin, "://")
	return origin != "" && host != r.Host
}
