package server

import (
	"errors"
	"io"
	"mime"
	"net/http"
	"slices"
	"strings"

	"edgelog/internal/api"
	"edgelog/internal/api/access"
	"edgelog/internal/hub"
	"edgelog/internal/hub/tunnel"
	"edgelog/internal/server/port"
	"edgelog/internal/server/reply"
)

var (
	// relayedHeaders go to the gateway. The caller's token is the hub's, and does not.
	relayedHeaders = []string{"Accept", "Content-Type", "Content-Encoding", "Idempotency-Key", api.ResumeHeader, api.BookmarkHeader}
	// relayedTypes are those that no browser runs. A gateway's page would act with the rights of whoever looks at it.
	relayedTypes = []string{"application/json", "application/x-ndjson", "text/csv", "text/plain", "text/event-stream", api.FramesType, "application/x-protobuf"}
)

// relay has one gateway answer a request. The caller needs the right at the hub, and the hub needs it at the gateway.
func (s *Server) relay(w http.ResponseWriter, r *http.Request, gateway string) error {
	ctx := r.Context()
	if access.Of(ctx).Confined() {
		return reply.Refuse(http.StatusForbidden, "this token reaches only the hub's own views")
	}
	leave, err := port.AdmitReader(ctx)
	if err != nil {
		return err
	}
	defer leave()
	if err := s.checkAudience(ctx, audience{names: []string{gateway}}); err != nil {
		return err
	}
	request, err := hub.NewRequest(ctx, r.Method, r.URL.RequestURI(), r.Body)
	if err != nil {
		return reply.Invalid(err)
	}
	request.ContentLength = r.ContentLength
	if !access.Of(ctx).Has(access.Write) {
		request.Header.Set(tunnel.ReadOnlyHeader, "true")
	}
	for _, name := range relayedHeaders {
		for _, value := range r.Header.Values(name) {
			request.Header.Add(name, value)
		}
	}
	var response *http.Response
	if err = s.hub.Ping(ctx, gateway); err == nil {
		response, err = s.hub.Do(gateway, request)
	}
	if err != nil {
		return reply.Refuse(http.StatusBadGateway, "gateway %s: %v", gateway, err)
	}
	defer func() { _ = response.Body.Close() }()
	auditRelayed(r, response.StatusCode)
	copyResponse(w, response)
	return nil
}

func copyResponse(w http.ResponseWriter, response *http.Response) {
	copyOwnHeaders(w, "", response.Header)
	w.Header().Set("Content-Security-Policy", "sandbox")
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	if kind, params, _ := mime.ParseMediaType(response.Header.Get("Content-Type")); slices.Contains(relayedTypes, kind) {
		w.Header().Set("Content-Type", mime.FormatMediaType(kind, params))
	}
	status := response.StatusCode
	if status < 200 || status/100 == 3 || status == http.StatusUnauthorized || status > 599 {
		status = http.StatusBadGateway
	}
	w.WriteHeader(status)
	out, buffer := deadlineWriter{w}, make([]byte, sendBytes)
	for {
		n, readErr := response.Body.Read(buffer)
		_, writeErr := out.Write(buffer[:n])
		if errors.Is(readErr, io.EOF) {
			break
		}
		if out.Flush(); readErr != nil || writeErr != nil {
			panic(http.ErrAbortHandler) // the reply must not look whole
		}
	}
	copyOwnHeaders(w, http.TrailerPrefix, response.Trailer)
}

func copyOwnHeaders(w http.ResponseWriter, prefix string, from http.Header) {
	for name, values := range from {
		if strings.HasPrefix(name, "Edgelog-") || name == "Retry-After" {
			w.Header()[prefix+name] = values
		}
	}
}
