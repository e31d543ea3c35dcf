package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"edgelog/internal/api"
	"edgelog/store"
)

// A route answers a request. It returns an error only if it has written nothing.
type route func(http.ResponseWriter, *http.Request) error

func (s *Server) newRoutes() http.Handler {
	mux := http.NewServeMux()
	for _, r := range []struct {
		method, path string
		answer       route
	}{
		{http.MethodGet, healthPath, health},
		{http.MethodPost, "/api/v1/ingest", s.ingest},
		{http.MethodGet, "/api/v1/query", s.query},
		{http.MethodGet, "/api/v1/tail", s.tail},
		{http.MethodGet, "/api/v1/patterns", s.summarising(s.patterns)},
		{http.MethodGet, "/api/v1/sql", s.sql},
		{http.MethodPost, "/api/v1/sql", s.sql},
		{http.MethodGet, "/api/v1/devices", s.devices},
		{http.MethodGet, "/api/v1/status", s.status},
		{http.MethodPost, "/api/v1/compact", s.compact},
		{http.MethodPost, "/api/v1/flush", s.flush},
		{http.MethodGet, "/api/v1/check", s.check},
		{http.MethodPost, "/api/v1/check", s.check},
	} {
		mux.Handle(r.method+" "+r.path, r.answer)
	}
	s.addLokiRoutes(mux)
	mux.Handle("/", route(func(w http.ResponseWriter, r *http.Request) error { return noRoute(mux, w, r) }))
	return mux
}

// noRoute tells a wrong method from a wrong path, which the mux would do in plain text.
func noRoute(mux *http.ServeMux, w http.ResponseWriter, r *http.Request) error {
	allowed := slices.DeleteFunc([]string{http.MethodGet, http.MethodPost}, func(method string) bool {
		_, pattern := mux.Handler(&http.Request{Method: method, URL: r.URL})
		return pattern == "/"
	})
	if len(allowed) > 0 {
		w.Header().Set("Allow", strings.Join(allowed, ", "))
		return refuse(http.StatusMethodNotAllowed, "%s takes %s, not %s", r.URL.Path, strings.Join(allowed, " or "), r.Method)
	}
	return refuse(http.StatusNotFound, "there is no route %s: try /api/v1/query or /api/v1/status", r.URL.Path)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.routes.ServeHTTP(w, r) }

func (answer route) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if err := answer(w, r); err != nil {
		fail(w, err)
	}
}

const healthPath = "/health"

func health(w http.ResponseWriter, _ *http.Request) error {
	_, _ = io.WriteString(w, "ok\n")
	return nil
}

const (
	headerTimeout = 10 * time.Second
	stallTimeout  = 30 * time.Second // for a peer that neither sends nor takes a byte
	idleTimeout   = 2 * time.Minute
)

// NewHTTP gives an HTTP server that slow peers cannot hold for ever.
func NewHTTP(handler http.Handler, log *slog.Logger) *http.Server {
	return &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       stallTimeout, // a body that is being read extends it
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    256 << 10,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelError),
	}
}

// Stop gives running requests the grace time to finish, then cuts them off.
func Stop(web *http.Server, grace time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	if web.Shutdown(ctx) != nil {
		_ = web.Close()
	}
}

// decode fills request from the URL's parameters.
func decode[R any](r *http.Request, params api.Params[R], request *R) error {
	if r.URL.RawQuery == "" {
		return nil
	}
	values, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return refuse(http.StatusBadRequest, "the URL's parameters need percent-encoding: %v", err)
	}
	if err := params.Decode(values, request); err != nil {
		return refuse(http.StatusBadRequest, "%v", err)
	}
	return nil
}

func noParams(r *http.Request) error { return decode(r, nil, &struct{}{}) }

// Shared header values spare an allocation a reply.
var (
	jsonType = []string{"application/json"}
	noSniff  = []string{"nosniff"}
)

func reply(w http.ResponseWriter, body any) error {
	w.Header()["Content-Type"] = jsonType
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(body) // it fails only if the client has left
	return nil
}

// A refusal is an error that knows its HTTP status.
type refusal struct {
	status int
	text   string
}

func (r *refusal) Error() string { return r.text }

func refuse(status int, format string, args ...any) error {
	return &refusal{status, fmt.Sprintf(format, args...)}
}

func fail(w http.ResponseWriter, err error) {
	status := statusOf(err)
	switch status {
	case http.StatusTooManyRequests:
		w.Header().Set("Retry-After", "1")
	case http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "5")
	}
	w.Header()["Content-Type"] = jsonType
	w.WriteHeader(status)
	_ = reply(w, api.Failure{Error: err.Error()})
}

func statusOf(err error) int {
	if refused, ok := errors.AsType[*refusal](err); ok {
		return refused.status
	}
	switch {
	case errors.Is(err, store.ErrInvalid):
		return http.StatusBadRequest
	case errors.Is(err, store.ErrBusy):
		return http.StatusTooManyRequests
	case errors.Is(err, store.ErrUnavailable), errors.Is(err, store.ErrUnreachable), isStopping(err):
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}

func isStopping(err error) bool {
	return errors.Is(err, store.ErrClosed) || errors.Is(err, context.Canceled)
}
