package syslog

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"edgelog/internal/api"
)

const (
	// With its stack, a connection takes about 12 KiB, and four times that with TLS.
	defaultConnections    = 512
	defaultTLSConnections = 128
	// evictAfter is the silence after which a connection gives its place to a new one.
	evictAfter = time.Minute

	handshakeTimeout = 15 * time.Second
	handshakeBytes   = 32 << 10
)

// A connection is one sender's stream.
type connection struct {
	net.Conn
	heard     atomic.Int64 // when, since the listener started
	allowance int          // bytes that a TLS handshake may still read; negative once there is no limit
}

func (c *connection) Read(buffer []byte) (int, error) {
	if c.allowance < 0 {
		return c.Conn.Read(buffer)
	} else if c.allowance == 0 {
		return 0, errors.New("the handshake is too long")
	}
	n, err := c.Conn.Read(buffer[:min(len(buffer), c.allowance)])
	c.allowance -= n
	return n, err
}

// streams serves the connections to one socket.
type streams struct {
	*receiver
	started    time.Time
	long, huge chan struct{} // one for each buffer lent

	mu   sync.Mutex
	open map[*connection]struct{}
}

func (r *receiver) serveStreams(ctx context.Context, socket *net.TCPListener) {
	s := &streams{receiver: r, started: time.Now(), open: map[*connection]struct{}{},
		long: make(chan struct{}, longBuffers), huge: make(chan struct{}, hugeBuffers)}
	var readers sync.WaitGroup
	defer readers.Wait()
	defer func() { _ = socket.Close() }()
	defer context.AfterFunc(ctx, func() { _ = socket.SetDeadline(time.Now().Add(drainQuiet)) })()
	for {
		accepted, err := socket.Accept()
		if err != nil && ctx.Err() != nil {
			return
		} else if err != nil { // out of files, most likely
			r.feed.Warn("cannot accept a connection: %v", err)
			time.Sleep(drainQuiet)
			continue
		}
		c := &connection{Conn: accepted, allowance: -1}
		if !s.admit(c) {
			_ = c.Close()
			continue
		}
		readers.Go(func() {
			defer s.release(c)
			s.serve(ctx, c)
		})
	}
}

func (s *streams) admit(c *connection) bool {
	now, limit := time.Since(s.started), s.settings.Load().connections
	c.heard.Store(int64(now))
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.open) >= limit {
		quietest := c
		for other := range s.open {
			if other.heard.Load() < quietest.heard.Load() {
				quietest = other
			}
		}
		if now-time.Duration(quietest.heard.Load()) < evictAfter {
			s.feed.Warn("refused a connection from %s: %d are open; raise max_connections", c.RemoteAddr(), limit)
			return false
		}
		_ = quietest.Close()
		delete(s.open, quietest)
	}
	s.open[c] = struct{}{}
	s.feed.Count(func(status *api.Source) { status.Open++ })
	return true
}

func (s *streams) release(c *connection) {
	_ = c.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.open, c)
	s.feed.Count(func(status *api.Source) { status.Open-- })
}

func (s *streams) serve(ctx context.Context, c *connection) {
	sender := c.RemoteAddr().(*net.TCPAddr).AddrPort().Addr().Unmap().String()
	var stream net.Conn = c
	if settings := s.settings.Load().tls; settings != nil {
		secured := tls.Server(c, settings)
		patience, cancel := context.WithTimeout(ctx, handshakeTimeout)
		c.allowance = handshakeBytes
		err := secured.HandshakeContext(patience)
		cancel()
		if err != nil {
			if err != io.EOF && ctx.Err() == nil {
				s.feed.Warn("no TLS with %s: %v", sender, err)
			}
			return
		}
		stream, c.allowance = secured, -1
	}
	r := streamReader{streams: s, sender: sender, stream: stream, drain: newDrain(ctx, c), own: make([]byte, 0, bufferBytes)}
	defer r.drain.close()
	r.readAll(func() { c.heard.Store(int64(time.Since(s.started))) })
}
