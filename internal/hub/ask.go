package hub

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/api/access"
	"edgelog/internal/hub/tunnel"
	"edgelog/internal/storage/scan"
	"edgelog/internal/text/clip"
)

const (
	// SharePath is the gateway's route for store.Fleet.Answer.
	SharePath = "/api/v1/share"

	pingWait = 5 * time.Second
	// deadAfter is how long a tunnel that has left a request unanswered may take for a ping, before it is closed.
	deadAfter       = 20 * time.Second
	maxFailureBytes = 500
)

// NewRequest makes a request for Do. The target is a path with its parameters.
func NewRequest(ctx context.Context, method, target string, body io.Reader) (*http.Request, error) {
	return http.NewRequestWithContext(ctx, method, "http://gateway"+target, body)
}

// Do sends a request to a gateway, for the caller that its context names. Every command of the hub passes here.
// An error has a scan.Cause, and reads well after the gateway's name.
func (h *Hub) Do(gateway string, r *http.Request) (*http.Response, error) {
	s := h.sessionOf(gateway)
	if s == nil {
		return nil, h.absence(gateway)
	}
	switch caller := access.Of(r.Context()); {
	case caller == access.Local:
		r.Header.Set(tunnel.OpenPortHeader, "true")
	case caller.Name != "":
		r.Header.Set(tunnel.CallerHeader, url.PathEscape(caller.Name))
	}
	response, err := s.RoundTrip(r)
	if err != nil {
		h.closeIfDead(s)
		return nil, scan.Errorf(scan.GatewayAway, "it did not answer")
	}
	response.Body = answerBody{response.Body}
	return response, nil
}

// An answerBody replaces a tunnel's read errors with one that a user can understand.
type answerBody struct{ io.ReadCloser }

func (b answerBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = scan.Errorf(scan.GatewayAway, "its answer broke off, as when its link fails or it reaches its daily limit")
	}
	return n, err
}

// Call is Do for a request that must succeed. It returns the reply's body.
func (h *Hub) Call(ctx context.Context, gateway, method, target string, body []byte) (io.ReadCloser, error) {
	r, err := NewRequest(ctx, method, target, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := h.Do(gateway, r)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer func() { _ = response.Body.Close() }()
	failure := api.Failure{Error: http.StatusText(response.StatusCode)}
	_ = json.NewDecoder(io.LimitReader(response.Body, 8*maxFailureBytes)).Decode(&failure) // or else the status must do
	if response.StatusCode == http.StatusNotFound {
		failure.Error = "its release is too old for this"
	}
	return nil, scan.Errorf(scan.GatewayRefused, "it refused (%s)", clip.Text(failure.Error, maxFailureBytes))
}

// Ask implements store.Gateways.
func (h *Hub) Ask(ctx context.Context, gateway string, request []byte) (io.ReadCloser, error) {
	return h.Call(ctx, gateway, http.MethodPost, SharePath, request)
}

// Ping checks within a few seconds that a gateway answers. Call it before a request with a long time-out, so that a dead link fails early.
func (h *Hub) Ping(ctx context.Context, gateway string) error {
	s := h.sessionOf(gateway)
	if s == nil {
		return h.absence(gateway)
	}
	if !s.answers(ctx, pingWait) {
		h.closeIfDead(s)
		return scan.Errorf(scan.GatewaySlow, "it did not answer within %v", pingWait)
	}
	return nil
}

func (s *session) answers(ctx context.Context, within time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	r, _ := NewRequest(ctx, http.MethodGet, tunnel.PingPath, nil) // it is well formed
	response, err := s.RoundTrip(r)
	return err == nil && response.Body.Close() == nil
}

// closeIfDead pings a tunnel in the background and closes it if it is dead, so that later requests do not wait for it.
// TCP would take minutes to notice.
func (h *Hub) closeIfDead(s *session) {
	if s.isBeingPinged.Swap(true) {
		return
	}
	h.start(func() {
		defer s.isBeingPinged.Store(false)
		if !s.answers(h.ctx, deadAfter) {
			h.drop(s)
		}
	})
}

func (h *Hub) absence(name string) error {
	if h.registry.find(name).Key == nil {
		return scan.Errorf(scan.GatewayAway, "it is not enrolled at this hub")
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if since := h.gateway(name).Since; !since.IsZero() {
		return scan.Errorf(scan.GatewayAway, "it has been away since %s", since.Format(time.RFC3339))
	}
	return scan.Errorf(scan.GatewayAway, "it is away")
}
