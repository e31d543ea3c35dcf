package mqtt

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"sync"
	"syscall"
	"time"

	"edgelog/internal/config"
)

// patience bounds connecting, and each write.
const patience = 20 * time.Second

var errClosed = errors.New("the broker closed the connection")

// A link is a connection that the broker has accepted.
type link struct {
	socket *socket // under conn
	packetReader
	dialect
	welcome welcome
	conn    net.Conn

	writing sync.Mutex
	idle    *time.Timer // fires when it is time to ping
}

// dial connects with the newest version that the settings allow and the broker speaks.
func dial(ctx context.Context, source config.MQTTSource) (*link, error) {
	if source.Version != "" {
		return dialAs(ctx, source, dialect(source.Version))
	}
	l, err := dialAs(ctx, source, mqtt5)
	if errors.Is(err, errVersion) || errors.Is(err, errClosed) { // some old brokers just hang up
		return dialAs(ctx, source, mqtt311)
	}
	return l, err
}

// dialAs reads the secrets each time, so that renewing them needs no reload.
func dialAs(ctx context.Context, source config.MQTTSource, d dialect) (*link, error) {
	password, err := source.User().Password(config.MQTTPasswordEnv)
	if err != nil {
		return nil, err
	}
	var settings *tls.Config
	if source.URL.TLS {
		if settings, err = source.ForClient(); err != nil {
			return nil, err
		}
	}
	conn, err := (&net.Dialer{Timeout: patience, KeepAlive: -1}).DialContext(ctx, "tcp", source.URL.Host)
	if err != nil {
		return nil, err
	}
	socket := &socket{TCPConn: conn.(*net.TCPConn), ctx: ctx, silence: patience}
	l := &link{dialect: d, conn: socket, socket: socket}
	if settings != nil {
		settings.ServerName, _, _ = net.SplitHostPort(source.URL.Host)
		l.conn = tls.Client(socket, settings)
	}
	l.Reader = bufio.NewReaderSize(l.conn, readBytes)
	socket.unwatch = context.AfterFunc(ctx, func() { _ = conn.SetReadDeadline(time.Now()) })
	if err := l.greet(source, password); err != nil {
		_ = l.conn.Close()
		return nil, plain(err)
	}
	socket.silence = l.welcome.keepAlive + patience
	return l, nil
}

func (l *link) greet(source config.MQTTSource, password string) error {
	if err := l.connect(l.conn, source.ClientID, source.User().Username, password); err != nil {
		return err
	}
	reply, err := l.next()
	if err == nil {
		l.welcome, err = l.dialect.welcome(reply)
	}
	return err
}

// keepAlive pings whenever nothing else has been sent for a while.
func (l *link) keepAlive(ping func() []byte) {
	l.writing.Lock()
	defer l.writing.Unlock()
	l.idle = time.AfterFunc(l.welcome.keepAlive, func() { l.send(ping) })
}

// send writes what packets returns, which it calls in the order of the writes. A failure shows in the next read.
func (l *link) send(packets func() []byte) {
	l.writing.Lock()
	defer l.writing.Unlock()
	if l.idle == nil {
		return
	}
	if data := packets(); len(data) > 0 {
		l.idle.Reset(l.welcome.keepAlive)
		if _, err := l.conn.Write(data); err != nil {
			_ = l.conn.Close()
		}
	}
}

// farewellTime is how long a source that stops waits for the broker to hang up.
const farewellTime = time.Second

func (l *link) close() {
	l.send(func() []byte { return appendDisconnect(nil) })
	l.writing.Lock()
	defer l.writing.Unlock()
	l.idle.Stop()
	l.idle = nil
	// Closing on unread messages resets the connection, and the broker may then lose the last acknowledgements.
	if l.socket.ctx.Err() != nil {
		_ = l.socket.SetReadDeadline(time.Now().Add(farewellTime))
		_, _ = io.Copy(io.Discard, l.socket.TCPConn)
	}
	_ = l.conn.Close()
}

// plain leaves out the port numbers, which would make each failure look like a new one.
func plain(err error) error {
	for _, closed := range []error{io.EOF, io.ErrUnexpectedEOF, syscall.ECONNRESET, syscall.EPIPE, net.ErrClosed} {
		if errors.Is(err, closed) {
			return errClosed
		}
	}
	if failed, ok := errors.AsType[net.Error](err); ok && failed.Timeout() {
		return errors.New("the broker does not answer")
	}
	return err
}

// A socket gives each read and write a deadline. Its reads fail once ctx ends.
type socket struct {
	*net.TCPConn
	ctx     context.Context
	unwatch func() bool
	silence time.Duration
}

func (s *socket) Read(buffer []byte) (int, error) {
	_ = s.SetReadDeadline(time.Now().Add(s.silence))
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	ackPromptly(s.TCPConn)
	return s.TCPConn.Read(buffer)
}

func (s *socket) Write(data []byte) (int, error) {
	_ = s.SetWriteDeadline(time.Now().Add(patience))
	return s.TCPConn.Write(data)
}

func (s *socket) Close() error {
	s.unwatch()
	return s.TCPConn.Close()
}
