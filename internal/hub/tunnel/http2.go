package tunnel

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"
)

const (
	// PingInterval keeps a carrier's NAT open, which forgets a connection after about 270 s. The gateway pings, and
	// the hub pings only if the gateway's ping is overdue.
	PingInterval = 240 * time.Second
	pingTimeout  = 30 * time.Second
	// windowBytes is what a gateway may send ahead on one request, and so what a cancelled one can waste.
	windowBytes = 128 << 10
	maxRequests = 32
	frameBytes  = 16 << 10 // the least that HTTP/2 allows
)

func settings(ping time.Duration) (*http.Protocols, *http.HTTP2Config) {
	var protocols http.Protocols
	protocols.SetUnencryptedHTTP2(true) // the WebSocket is encrypted
	return &protocols, &http.HTTP2Config{MaxConcurrentStreams: maxRequests, MaxReadFrameSize: frameBytes, MaxReceiveBufferPerStream: windowBytes,
		MaxReceiveBufferPerConnection: maxRequests * windowBytes, SendPingTimeout: ping, PingTimeout: pingTimeout, WriteByteTimeout: 2 * pingTimeout}
}

// A stream is a WebSocket as a run of bytes.
type stream struct {
	net.Conn
	socket *websocket.Conn
	ctx    context.Context
	cancel context.CancelFunc
}

func newStream(socket *websocket.Conn) *stream {
	ctx, cancel := context.WithCancel(context.Background())
	return &stream{websocket.NetConn(context.Background(), socket, websocket.MessageBinary), socket, ctx, cancel}
}

// Close does not wait for the other end to agree, since that may be gone.
func (s *stream) Close() error {
	defer s.cancel()
	err := s.socket.CloseNow()
	_ = s.Conn.Close() // for its timers
	return err
}

// A Client is the hub's end of a tunnel.
type Client struct {
	*http.ClientConn
	stream *stream
}

// NewClient takes over a WebSocket whose handshake is done.
func NewClient(ctx context.Context, socket *websocket.Conn) (*Client, error) {
	s := newStream(socket)
	transport := &http.Transport{DisableCompression: true, MaxResponseHeaderBytes: frameBytes,
		DialContext: func(context.Context, string, string) (net.Conn, error) { return s, nil }}
	transport.Protocols, transport.HTTP2 = settings(PingInterval + pingTimeout)
	conn, err := transport.NewClientConn(ctx, "http", "gateway:80")
	if err != nil {
		_ = s.Close()
		return nil, err
	}
	return &Client{conn, s}, nil
}

// OnClose has a function called, in a goroutine of its own, once the tunnel has ended.
func (c *Client) OnClose(do func()) { context.AfterFunc(c.stream.ctx, do) }

// Close ends the tunnel and its requests at once.
func (c *Client) Close() { _ = c.stream.Close() }

// Serve is the gateway's end. It returns when the tunnel or ctx has ended, and so have the requests.
func Serve(ctx context.Context, socket *websocket.Conn, handler http.Handler) {
	s := newStream(socket)
	defer context.AfterFunc(ctx, func() { _ = s.Close() })()
	var requests sync.RWMutex // each request holds it for reading, so the final Lock waits for them and keeps out late ones
	server := &http.Server{ErrorLog: log.New(io.Discard, "", 0), BaseContext: func(net.Listener) context.Context { return s.ctx },
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if requests.TryRLock() {
				defer requests.RUnlock()
				handler.ServeHTTP(w, r)
			}
		})}
	server.Protocols, server.HTTP2 = settings(PingInterval)
	_ = server.Serve(&oneStream{stream: s}) // it fails once the stream is closed
	requests.Lock()
}

// oneStream is a listener with one connection.
type oneStream struct {
	*stream
	isTaken bool
}

func (l *oneStream) Accept() (net.Conn, error) {
	if !l.isTaken {
		l.isTaken = true
		return l.stream, nil
	}
	<-l.ctx.Done()
	return nil, net.ErrClosed
}

func (l *oneStream) Addr() net.Addr { return l.LocalAddr() }
