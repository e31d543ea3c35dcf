package folder

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"edgelog/internal/config"
	"edgelog/internal/server"
	"edgelog/internal/server/port"
	"edgelog/store"
)

const (
	// handOverPath is on the socket only.
	handOverPath = "/hand-over"

	// grace lets other commands' short requests finish. Longer ones are cut off, and resume.
	grace = 500 * time.Millisecond
)

// A Holder has the folder open, and serves its socket.
type Holder struct {
	Server *server.Server

	web    *http.Server
	own    *pipeListener // works also where the file system has no sockets
	socket net.Listener  // nil there
}

// hold takes the folder, or fails with store.ErrLocked. A command passes yield, which is called
// when serve wants the folder. Serve passes nil.
func hold(cfg *config.Config, options server.Options, log *slog.Logger, yield func()) (*Holder, error) {
	options.Serving = yield == nil
	api, err := server.Open(cfg, options, log)
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("/", api)
	mux.HandleFunc("POST "+handOverPath, func(w http.ResponseWriter, _ *http.Request) {
		if yield == nil {
			w.WriteHeader(http.StatusConflict)
			return
		}
		go yield() // it waits for this request
	})
	h := &Holder{Server: api, web: port.NewHTTP(mux, log), own: newPipeListener()}
	go func() { _ = h.web.Serve(h.own) }()
	if h.socket, err = listenSocket(cfg.Data); err != nil {
		log.Warn("the data folder cannot have a socket, so other commands must wait for this one or use --server", "error", err)
	} else {
		go func() { _ = h.web.Serve(h.socket) }()
	}
	return h, nil
}

// Close removes the socket, and only then frees the lock, so it never removes its successor's.
func (h *Holder) Close() error {
	if h.socket != nil {
		_ = h.socket.Close()
	}
	port.Stop(h.web, grace)
	return h.Server.Close()
}

// Take holds the folder for serve, and asks any command that has it to hand it over.
func Take(ctx context.Context, cfg *config.Config, options server.Options, log *slog.Logger) (holder *Holder, err error) {
	socket := &http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{
		DialContext:       func(ctx context.Context, _, _ string) (net.Conn, error) { return dialSocket(ctx, cfg.Data) },
		DisableKeepAlives: true,
	}}
	err = whileLocked(ctx, cfg.Data, func() error {
		if holder, err = hold(cfg, options, log, nil); errors.Is(err, store.ErrLocked) && refusesHandOver(ctx, socket) {
			return fmt.Errorf("'edgelog serve' is already running on %s: stop it first, or name another folder with --data", cfg.Data)
		}
		return err
	})
	return holder, err
}

// refusesHandOver asks for the folder. No answer means that the holder is coming or going.
func refusesHandOver(ctx context.Context, socket *http.Client) bool {
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, "http://localhost"+handOverPath, nil)
	response, err := socket.Do(request)
	if err != nil {
		return false
	}
	_ = response.Body.Close()
	return response.StatusCode == http.StatusConflict
}
