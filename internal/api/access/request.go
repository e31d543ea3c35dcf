package access

import (
	"cmp"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// Callers without a token.
var (
	// Local is any user of the machine, on a port with no tokens. The server keeps it from the part of
	// Admin that destroys records or sends them elsewhere.
	Local    = &Grant{Rights: All}
	Stranger = &Grant{}
	Rebound  = &Grant{} // a page that has pointed its own name at 127.0.0.1, and so counts as the same site
)

// Identify says who sent a request over the network. With no tokens, that is fit only for a loopback port.
func (t Tokens) Identify(r *http.Request) *Grant {
	switch {
	case len(t) > 0:
		return cmp.Or(t.Find(tokenOf(r)), Stranger)
	case IsLoopback(r.Host):
		return Local
	}
	return Rebound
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
	return strings.TrimSpace(token), strings.EqualFold(scheme, "Bearer") || strings.EqualFold(scheme, "Token") // as InfluxDB's clients say
}

// Challenge offers basic authentication, which some shippers wait for, except to a caller who
// sent a bearer token: a browser would put its own dialog over the page.
func Challenge(r *http.Request) string {
	if _, isBearer := bearerOf(r); isBearer {
		return `Bearer realm="edgelog"`
	}
	return `Basic realm="edgelog"`
}
