package server

import (
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
)

// A Guard stands between a TCP port and the API. The folder's socket needs none: file permissions guard it.
type Guard struct {
	next  http.Handler
	token atomic.Pointer[string]
}

// NewGuard guards next. With no token, it is fit only for a loopback port.
func NewGuard(next http.Handler, token string) *Guard {
	g := &Guard{next: next}
	g.SetToken(token)
	return g
}

// SetToken replaces the token.
func (g *Guard) SetToken(token string) { g.token.Store(&token) }

func (g *Guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header()["X-Content-Type-Options"] = noSniff
	if err := g.admit(w, r); err != nil {
		fail(w, err)
		return
	}
	g.next.ServeHTTP(w, r)
}

func (g *Guard) admit(w http.ResponseWriter, r *http.Request) error {
	token := *g.token.Load()
	switch {
	case r.URL.Path == healthPath:
		return nil
	case fromOtherSite(r):
		return refuse(http.StatusForbidden, "a web page from another site may not use this server")
	case token == "" && !IsLoopback(r.Host):
		// A page can point its own name at 127.0.0.1, and then counts as the same site.
		return refuse(http.StatusForbidden, "with no token set, this server answers only to localhost, not to %q", r.Host)
	case token != "" && subtle.ConstantTimeCompare([]byte(tokenOf(r)), []byte(token)) != 1:
		w.Header().Set("WWW-Authenticate", `Basic realm="edgelog"`)
		return refuse(http.StatusUnauthorized,
			"the token is missing or wrong: set EDGELOG_TOKEN, or send it as a bearer token or a basic password")
	}
	return nil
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
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return token
	}
	_, password, _ := r.BasicAuth()
	return password
}
