package drive

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"time"
)

const (
	// patience bounds the wait for a server to start, or to stop being busy.
	patience = time.Minute
	// requestLimit bounds a request, of which the longest is a merge on a slow card.
	requestLimit = 10 * time.Minute
)

// A Server is a process that speaks HTTP on loopback.
type Server struct {
	*Process
	URL    string
	client *http.Client
}

// FreeAddress gives the loopback address with that port if it is free, and otherwise one with any other.
func FreeAddress(port int) (string, error) {
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil && port != 0 {
		return FreeAddress(0)
	} else if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// Serve starts cmd, which must listen at address, and returns when /health answers.
func Serve(ctx context.Context, cmd *exec.Cmd, address string) (*Server, error) {
	process, err := Spawn(cmd)
	if err != nil {
		return nil, err
	}
	transport := &http.Transport{MaxIdleConnsPerHost: 1024, DisableCompression: true}
	s := &Server{process, "http://" + address, &http.Client{Transport: transport, Timeout: requestLimit}}
	for deadline := time.Now().Add(patience); ; time.Sleep(2 * time.Millisecond) {
		if _, err = s.Get(ctx, "/health"); err == nil {
			return s, nil
		}
		if gone := process.exitError(); gone != nil {
			return nil, gone
		}
		if ctx.Err() != nil || time.Now().After(deadline) {
			process.Kill()
			return nil, fmt.Errorf("waiting for %s: %w", cmd.Path, err)
		}
	}
}

// Stop first hangs up, since a server waits for connections that never made a request.
func (s *Server) Stop() error {
	s.client.CloseIdleConnections()
	return s.Process.Stop()
}

// Get returns the body of a successful reply.
func (s *Server) Get(ctx context.Context, path string) ([]byte, error) {
	return s.call(ctx, http.MethodGet, path, nil)
}

// Post sends JSON lines, text or nothing.
func (s *Server) Post(ctx context.Context, path string, body []byte) error {
	_, err := s.call(ctx, http.MethodPost, path, body)
	return err
}

// call tries again while the server is busy, so that the wait counts as latency.
func (s *Server) call(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		status, reply, err := s.exchange(ctx, method, path, body)
		busy := status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable
		switch {
		case err != nil, status/100 == 2:
			return reply, err
		case !busy || time.Now().After(deadline):
			return nil, fmt.Errorf("%s %s: status %d: %.300s", method, path, status, bytes.TrimSpace(reply))
		}
	}
}

func (s *Server) exchange(ctx context.Context, method, path string, body []byte) (status int, reply []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, method, s.URL+path, bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	response, err := s.client.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer func() { _ = response.Body.Close() }()
	reply, err = io.ReadAll(response.Body)
	return response.StatusCode, reply, err
}
