package port

import (
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"edgelog/internal/server/reply"
	"edgelog/store/record"
)

const (
	maxHeaderBytes = 256 << 10 // with the URL, which may hold a long query
	maxHeaderLines = 100       // a line takes far more memory than its bytes

	// Only a few requests at a time may have more than the usual header.
	usualHeaderBytes = 8 << 10
	maxLargeHeaders  = 4
)

var (
	errHeaderLines = &reply.Refusal{Status: http.StatusRequestHeaderFieldsTooLarge,
		Text: fmt.Sprintf("the request has over %d header lines", maxHeaderLines)}
	errHeaderBytes = &reply.Refusal{Status: http.StatusRequestHeaderFieldsTooLarge,
		Text: fmt.Sprintf("the URL and headers are over %d KiB: send a long query as the body of a POST", maxHeaderBytes>>10)}
	errLargeHeaders = &reply.Refusal{Status: http.StatusTooManyRequests,
		Text: fmt.Sprintf("too many requests with over %d KiB of URL and headers are running: try again", usualHeaderBytes>>10)}
	errNotTLS = &reply.Refusal{Status: http.StatusBadRequest,
		Text: "this port speaks TLS: use https://"}
)

// A conn bounds what a peer can hold before any route sees its request.
type conn struct {
	net.Conn     // after TLS
	raw          net.Conn
	handshake    func() error // until it has run
	port         *Port
	writingSince atomic.Pointer[time.Time]
	closing      sync.Once

	mu           sync.Mutex
	request      *http.Request // that a route is answering
	idleSince    time.Time
	inHeader     bool
	bytes, lines int // of the header so far
	large        bool
}

func newConn(p *Port, raw net.Conn) *conn {
	c := &conn{Conn: raw, raw: raw, port: p, idleSince: time.Now(), inHeader: true}
	if p.secure != nil {
		secure := tls.Server(raw, p.secure)
		c.Conn, c.handshake = secure, secure.Handshake
	}
	return c
}

func (c *conn) expectHeader() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.inHeader, c.bytes, c.lines = true, 0, 0
	c.shrink()
}

func (c *conn) shrink() {
	if c.large {
		c.large = false
		c.port.largeHeaders.Release(1)
	}
}

func (c *conn) beginRequest(r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.inHeader, c.request = false, r
}

func (c *conn) endRequest() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.request, c.idleSince = nil, time.Now()
}

func (c *conn) running() *http.Request {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.request
}

func (c *conn) idleFor() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.request != nil {
		return 0
	}
	return time.Since(c.idleSince)
}

func (c *conn) Read(p []byte) (int, error) {
	if c.handshake != nil {
		c.shakeHands()
	}
	if len(p) == 1 { // net/http is only watching for the peer to leave
		return c.Conn.Read(p)
	}
	inHeader, refused := c.checkHeader()
	if refused != nil {
		c.port.meters.BadHeaders.Add(1)
		return 0, turnAway(c.Conn, refused)
	}
	n, err := c.Conn.Read(p)
	if inHeader {
		c.bytes, c.lines = c.bytes+n, c.lines+bytes.Count(p[:n], []byte{'\n'})
	}
	if plain, ok := errors.AsType[tls.RecordHeaderError](err); ok && plain.Conn != nil {
		return 0, turnAway(c.raw, errNotTLS)
	}
	return n, err
}

// shakeHands leaves a peer that is through with TLS no more patience than a plain one.
func (c *conn) shakeHands() {
	_ = c.handshake() // the read that follows has the same error
	c.handshake = nil
	c.mu.Lock()
	defer c.mu.Unlock()
	if since := time.Now().Add(crowdedPatience - crowdedTLSPatience); since.Before(c.idleSince) {
		c.idleSince = since
	}
}

// checkHeader runs before a read: only the wish for more shows that the bytes so far held no body.
func (c *conn) checkHeader() (inHeader bool, refused *reply.Refusal) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case !c.inHeader:
	case c.lines > maxHeaderLines:
		refused = errHeaderLines
	case c.bytes >= maxHeaderBytes:
		refused = errHeaderBytes
	case c.bytes >= usualHeaderBytes && !c.large:
		if c.large = c.port.largeHeaders.TryAcquire(1); !c.large {
			refused = errLargeHeaders
		}
	}
	return c.inHeader, refused
}

// turnAway answers in net/http's place, and gives the kind of error on which that closes without a word.
func turnAway(c net.Conn, why *reply.Refusal) error {
	const linger = 200 * time.Millisecond
	body := fmt.Appendf(nil, "{\"error\":%s}\n", record.AppendQuoted(nil, why.Text))
	_ = c.SetDeadline(time.Now().Add(linger))
	_, _ = fmt.Fprintf(c, "HTTP/1.1 %d %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\nRetry-After: 1\r\nConnection: close\r\n\r\n%s",
		why.Status, http.StatusText(why.Status), len(body), body)
	_, _ = io.Copy(io.Discard, c) // closing with unread bytes would take the answer with it
	return &net.OpError{Op: "read", Err: why}
}

// Write cuts off a peer that takes nothing, whichever route is answering.
func (c *conn) Write(p []byte) (int, error) {
	now := time.Now()
	_ = c.SetWriteDeadline(now.Add(reply.StallTimeout))
	c.writingSince.Store(&now)
	defer c.writingSince.Store(nil)
	return c.Conn.Write(p)
}

func (c *conn) blockedFor() time.Duration {
	if since := c.writingSince.Load(); since != nil {
		return time.Since(*since)
	}
	return 0
}

// CloseWrite lets net/http deliver a refusal to a peer that is still sending.
func (c *conn) CloseWrite() error { return c.Conn.(interface{ CloseWrite() error }).CloseWrite() }

func (c *conn) Close() error {
	defer c.leavePort()
	return c.Conn.Close()
}

func (c *conn) leavePort() {
	c.closing.Do(func() {
		c.mu.Lock()
		c.inHeader = false
		c.shrink()
		c.mu.Unlock()
		c.port.forget(c)
	})
}
