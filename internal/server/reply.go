package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"edgelog/internal/api"
	"edgelog/store"
)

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

// cutOffIfStalled bounds the wait for a client to take what is written next.
func cutOffIfStalled(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(stallTimeout))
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
