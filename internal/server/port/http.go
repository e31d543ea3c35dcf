package port

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"edgelog/internal/server/reply"
)

const (
	headerTimeout = 10 * time.Second
	idleTimeout   = 2 * time.Minute
)

// NewHTTP gives an HTTP server that slow peers cannot hold for ever.
func NewHTTP(handler http.Handler, log *slog.Logger) *http.Server {
	return &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       reply.StallTimeout, // a body that is being read extends it
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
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
