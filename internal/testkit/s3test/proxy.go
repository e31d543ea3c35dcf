package s3test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"edgelog/cold"
)

// A Relay stands before a bucket. It answers a request itself, or passes it on.
type Relay func(w http.ResponseWriter, r *http.Request, bucket http.Handler)

// StartBehind is Start for a bucket whose every request goes through relay.
func StartBehind(t testing.TB, relay Relay) (address string, keys cold.Keys) {
	t.Helper()
	direct, keys := Start(t)
	prefix, endpoint, _ := strings.Cut(direct, "?endpoint=")
	target, err := url.Parse(endpoint)
	if err != nil {
		t.Fatal(err)
	}
	bucket := httputil.NewSingleHostReverseProxy(target)
	bucket.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { relay(w, r, bucket) }))
	t.Cleanup(proxy.Close)
	return prefix + "?endpoint=" + proxy.URL, keys
}
