// Package port serves HTTP on TCP within a memory budget. It bounds the connections, their headers and
// the requests that read, and cuts off a peer who keeps others waiting.
package port

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"edgelog/internal/api/access"
	"edgelog/internal/server/reply"
)

const (
	// Of the memory budget, each connection may count on this much. It uses about a tenth.
	budgetPerConn    = 256 << 10
	budgetPerTLSConn = 512 << 10

	// While the port is full, a connection that has made no request for this long gives way to the next.
	crowdedPatience    = time.Second
	crowdedTLSPatience = 3 * time.Second // a handshake takes some round trips
	crowdedPoll        = 50 * time.Millisecond
)

// Credentials say who may use a port, and how the port proves who it is.
type Credentials struct {
	Tokens      access.Tokens
	Certificate *tls.Certificate // nil for plain HTTP
}

// Protect reports whether a port at the address would be closed to strangers on the network.
func (c Credentials) Protect(address string) bool {
	return len(c.Tokens) > 0 || access.IsLoopback(address)
}

// Options say what a port serves.
type Options struct {
	Handler http.Handler // finds the caller with access.Of
	Memory  int64        // the budget that the port's limits are shares of
	Meters  *Meters
	Log     *slog.Logger
}

// Meters count what happens to connections.
type Meters struct {
	Connections atomic.Int64
	Evicted     atomic.Int64 // connections that gave way
	BadHeaders  atomic.Int64
}

// A Port serves a bounded number of connections. The others wait in the system's queue.
type Port struct {
	net.Listener
	web         *http.Server
	handler     http.Handler
	meters      *Meters
	tokens      atomic.Pointer[access.Tokens]
	secure      *tls.Config // nil for plain HTTP
	certificate atomic.Pointer[tls.Certificate]
	patience    time.Duration

	maxReaders, maxColdQueue int64

	connections  Slots
	readers      Slots // so that however slowly they read, writers find a connection
	answers      Slots // of the readers
	coldAnswers  Slots // likewise
	coldQueue    Slots // for those that wait for coldAnswers
	largeHeaders Slots
	crowded      atomic.Bool // a connection is waiting for a place
	life         context.Context
	end          context.CancelFunc

	mu    sync.Mutex
	conns map[*conn]struct{}
}

// Listen opens a port. Whether it speaks TLS is settled here.
func Listen(address string, credentials Credentials, options Options) (*Port, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	p := &Port{Listener: listener, handler: options.Handler, meters: options.Meters, patience: crowdedPatience,
		largeHeaders: NewSlots(maxLargeHeaders), conns: map[*conn]struct{}{}}
	p.life, p.end = context.WithCancel(context.Background())
	p.SetCredentials(credentials)
	places := options.Memory / budgetPerConn
	if credentials.Certificate != nil {
		// Only HTTP/1.1: with HTTP/2, one connection could hold any number of requests.
		p.secure = &tls.Config{NextProtos: []string{"http/1.1"},
			GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return p.certificate.Load(), nil }}
		places, p.patience = options.Memory/budgetPerTLSConn, crowdedTLSPatience
	}
	p.maxReaders, p.maxColdQueue = places*3/8, options.Memory/budgetPerColdWait
	p.connections, p.readers = NewSlots(places), NewSlots(p.maxReaders)
	p.answers = NewSlots(options.Memory / budgetPerAnswer)
	p.coldAnswers, p.coldQueue = NewSlots(options.Memory/budgetPerColdAnswer), NewSlots(p.maxColdQueue)
	p.web = NewHTTP(http.HandlerFunc(p.answer), options.Log)
	p.web.ConnContext = func(ctx context.Context, c net.Conn) context.Context { return context.WithValue(ctx, connKey{}, c) }
	p.web.ConnState = func(c net.Conn, state http.ConnState) {
		if state == http.StateIdle {
			c.(*conn).expectHeader()
		}
	}
	return p, nil
}

// SetCredentials replaces them, and cuts off the running requests of a caller whose grant has changed.
func (p *Port) SetCredentials(credentials Credentials) {
	if credentials.Certificate != nil {
		p.certificate.Store(credentials.Certificate)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	before := p.tokens.Swap(&credentials.Tokens)
	for c := range p.conns {
		if r := c.running(); r != nil && !reflect.DeepEqual(before.Identify(r), credentials.Tokens.Identify(r)) {
			_ = c.raw.Close()
		}
	}
}

// IsTLS reports whether the port speaks TLS.
func (p *Port) IsTLS() bool { return p.secure != nil }

// URL says where the port is.
func (p *Port) URL() string {
	if p.IsTLS() {
		return "https://" + p.Addr().String()
	}
	return "http://" + p.Addr().String()
}

// Serve answers requests until Stop.
func (p *Port) Serve() error { return p.web.Serve(p) }

// Stop gives running requests the grace time to finish, then cuts them off.
func (p *Port) Stop(grace time.Duration) {
	p.end()
	Stop(p.web, grace)
}

func (p *Port) answer(w http.ResponseWriter, r *http.Request) {
	c := r.Context().Value(connKey{}).(*conn)
	c.beginRequest(r)
	defer c.endRequest()
	if p.crowded.Load() && r.Header.Get("Upgrade") == "" {
		w.Header().Set("Connection", "close") // unlike closing it when idle, this cannot cross a request
	}
	if len(r.Header) > maxHeaderLines {
		w.Header().Set("Connection", "close")
		p.meters.BadHeaders.Add(1)
		reply.Fail(w, errHeaderLines)
		return
	}
	w.Header()["X-Content-Type-Options"] = noSniff
	p.handler.ServeHTTP(w, r.WithContext(access.With(r.Context(), p.tokens.Load().Identify(r))))
}

// A shared value spares an allocation a reply.
var noSniff = []string{"nosniff"}

// Accept returns the next connection once there is a place for it.
func (p *Port) Accept() (net.Conn, error) {
	raw, err := p.Listener.Accept()
	if err != nil {
		return nil, err
	}
	waited := !p.connections.TryAcquire(1)
	if waited && !p.takePlace() {
		_ = raw.Close()
		return nil, net.ErrClosed
	}
	c := newConn(p, raw)
	if waited { // or else each portful of a silent crowd would be given the whole patience anew
		c.idleSince = c.idleSince.Add(-silentFor(raw))
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.conns[c] = struct{}{}
	p.meters.Connections.Add(1)
	return c, nil
}

func (p *Port) takePlace() bool {
	p.crowded.Store(true)
	defer p.crowded.Store(false)
	return acquireEvicting(p.life, p.connections, crowdedPoll, func() { p.dropLongest((*conn).idleFor, p.patience) }) == nil
}

// dropLongest closes the connection that has kept the port waiting longest, if that is longer than patience.
func (p *Port) dropLongest(waited func(*conn) time.Duration, patience time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var idlest *conn
	longest := patience
	for c := range p.conns {
		if idle := waited(c); idle > longest {
			idlest, longest = c, idle
		}
	}
	if idlest != nil {
		delete(p.conns, idlest)
		p.meters.Evicted.Add(1)
		_ = idlest.raw.Close() // its goroutine gives up the place
	}
}

func (p *Port) forget(c *conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.conns, c)
	p.meters.Connections.Add(-1)
	p.connections.Release(1)
}

type connKey struct{}

// of gives the port that a request came through, or nil for the folder's socket.
func of(ctx context.Context) *Port {
	if c, ok := ctx.Value(connKey{}).(*conn); ok {
		return c.port
	}
	return nil
}

// Detach takes a request's connection out of the port's bounds, for a handler that has hijacked it and keeps bounds of
// its own. It also turns off TCP's keep-alive, which would cost a metered link 0.6 MB a day.
func Detach(ctx context.Context) {
	if c, ok := ctx.Value(connKey{}).(*conn); ok {
		c.leavePort()
		if tcp, ok := c.raw.(*net.TCPConn); ok {
			_ = tcp.SetKeepAlive(false) // it fails only if the connection has
		}
	}
}

// IsCrowded reports whether a request came through a port at which others are waiting.
func IsCrowded(ctx context.Context) bool {
	p := of(ctx)
	return p != nil && p.crowded.Load()
}
