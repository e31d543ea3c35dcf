package server

import (
	"cmp"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"

	"edgelog/internal/api"
	"edgelog/internal/api/access"
)

// A guard stands between a TCP port and the API. The folder's socket needs none: file permissions guard it.
type guard struct {
	routes *router
	tokens atomic.Pointer[access.Tokens]
}

// newGuard guards a server. With no tokens, it is fit only for a loopback port.
func newGuard(s *Server, tokens access.Tokens) *guard {
	g := &guard{routes: s.routes}
	g.setTokens(tokens)
	return g
}

// setTokens replaces the tokens.
func (g *guard) setTokens(tokens access.Tokens) { g.tokens.Store(&tokens) }

// Callers without a token.
var (
	stranger = &access.Grant{}
	rebound  = &access.Grant{} // a page that has pointed its own name at 127.0.0.1, and so counts as the same site
)

func (g *guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header()["X-Content-Type-Options"] = noSniff
	g.routes.mux.ServeHTTP(w, r.WithContext(access.With(r.Context(), identify(*g.tokens.Load(), r))))
}

func identify(tokens access.Tokens, r *http.Request) *access.Grant {
	switch {
	case len(tokens) > 0:
		return cmp.Or(tokens.Find(tokenOf(r)), stranger)
	case IsLoopback(r.Host):
		return access.Owner
	}
	return rebound
}

func (e *endpoint) admit(w http.ResponseWriter, r *http.Request) error {
	switch caller := access.Of(r.Context()); {
	case e.anySite:
		w.Header().Set("X-Frame-Options", "DENY") // in a frame, the page would act for the site around it
	case fromOtherSite(r):
		return refuse(http.StatusForbidden, "a web page from another site may not use this server")
	case caller == rebound:
		return refuse(http.StatusForbidden, "with no token set, this server answers only to localhost, not to %q", r.Host)
	case caller == stranger && e.needs != 0:
		w.Header().Set("WWW-Authenticate", challenge(r))
		return refuse(http.StatusUnauthorized,
			"the token is missing or wrong: set EDGELOG_TOKEN, or send it as a bearer token or a basic password")
	case !caller.Has(e.needs):
		return refuse(http.StatusForbidden, "this needs a token with the %s right, and %q lacks it", e.needs, caller.Name)
	case caller.Confined() && !e.confines:
		return refuse(http.StatusForbidden, "the token %q is confined to some views and devices: ask through a view", caller.Name)
	}
	return nil
}

// challenge offers basic authentication, which some shippers wait for, except to a caller who
// sent a bearer token: a browser would put its own dialog over the page.
func challenge(r *http.Request) string {
	if _, isBearer := bearerOf(r); isBearer {
		return `Bearer realm="edgelog"`
	}
	return `Basic realm="edgelog"`
}

func showAccess(w http.ResponseWriter, r *http.Request) error {
	caller := access.Of(r.Context())
	w.Header().Set("Cache-Control", "no-store")
	return reply(w, api.Access{
		TokenRequired: caller != access.Owner, Name: caller.Name,
		Write: caller.Has(access.Write), Read: caller.Has(access.Read), Admin: caller.Has(access.Admin),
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

// IsLoopback reports whether an address, with or without a port, names only this machine.
func IsLoopback(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	if address, err := netip.ParseAddr(host); err == nil {
		return address.IsLoopback()
	}
	return strings.EqualFold(host, "localhost")
}

func tokenOf(r *http.Request) string {
	if token, isBearer := bearerOf(r); isBearer {
		return token
	}
	_, password, _ := r.BasicAuth()
	return password
}

func bearerOf(r *http.Request) (token string, ok bool) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.TrimSpace(token), strings.EqualFold(scheme, "Bearer")
}
