// Package reply writes JSON replies, and gives each error its HTTP status.
package reply

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/text/remedy"
	"edgelog/store"
)

// StallTimeout is for a peer that neither sends nor takes a byte.
const StallTimeout = 30 * time.Second

// A shared value spares an allocation a reply.
var jsonType = []string{"application/json"}

// MarkJSON sets the type of a reply that its caller writes.
func MarkJSON(w http.ResponseWriter) { w.Header()["Content-Type"] = jsonType }

// JSON writes a whole reply, and returns nil for the route to return.
func JSON(w http.ResponseWriter, body any) error {
	CutOffIfStalled(w) // or a client could keep a slot for ever
	MarkJSON(w)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(body) // it fails only if the client has left
	return nil
}

// CutOffIfStalled bounds the wait for a client to take what is written next.
func CutOffIfStalled(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(StallTimeout))
}

// A Refusal is an error that knows its HTTP status.
type Refusal struct {
	Status int
	Text   string
}

func (r *Refusal) Error() string { return r.Text }

// Refuse makes a Refusal.
func Refuse(status int, format string, args ...any) error {
	return &Refusal{status, fmt.Sprintf(format, args...)}
}

// Fail answers with an error.
func Fail(w http.ResponseWriter, err error) {
	MarkJSON(w)
	WriteStatus(w, err)
	_ = JSON(w, api.Failure{Error: Explain(err)})
}

// Explain puts an error into words for a client.
func Explain(err error) string { return remedy.ForCommands(err.Error()) }

// WriteStatus ends the headers of a failure whose body its caller writes.
func WriteStatus(w http.ResponseWriter, err error) {
	status := StatusOf(err)
	switch status {
	case http.StatusTooManyRequests:
		w.Header().Set("Retry-After", "1")
	case http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "5")
	}
	w.WriteHeader(status)
}

// StatusOf is the status that Fail would give.
func StatusOf(err error) int {
	if refused, ok := errors.AsType[*Refusal](err); ok {
		return refused.Status
	}
	switch {
	case errors.Is(err, store.ErrInvalid):
		return http.StatusBadRequest
	case errors.Is(err, store.ErrNoGateway):
		return http.StatusNotFound
	case errors.Is(err, store.ErrMayBeRunning):
		return http.StatusConflict
	case errors.Is(err, store.ErrBusy):
		return http.StatusTooManyRequests
	case errors.Is(err, store.ErrUnavailable), errors.Is(err, store.ErrUnreachable), IsStopping(err):
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}

// IsStopping reports that the server is closing, or the client has left.
func IsStopping(err error) bool {
	return errors.Is(err, store.ErrClosed) || errors.Is(err, context.Canceled)
}

// Invalid refuses a request for what err says is wrong with it.
func Invalid(err error) error { return &Refusal{http.StatusBadRequest, err.Error()} }

// AppendList appends a JSON array.
func AppendList[T any](dst []byte, list []T, appendOne func([]byte, T) []byte) []byte {
	dst = append(dst, '[')
	for i, element := range list {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendOne(dst, element)
	}
	return append(dst, ']')
}
