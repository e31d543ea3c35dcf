// Package syslog receives syslog over UDP, TCP, TLS and a Unix socket. It finds each message's bounds
// and sender; package parse reads it.
package syslog

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"edgelog/internal/config"
	"edgelog/internal/parse"
	"edgelog/internal/source/feed"
)

// keepAlive finds senders that have gone, at little cost to a metered link.
const keepAlive = 5 * time.Minute

// A Listener is one syslog source.
type Listener struct {
	address  config.SyslogAddress
	gateway  string // the sender of what comes through a Unix socket
	settings atomic.Pointer[settings]
}

type settings struct {
	connections int
	tls         *tls.Config
	err         error
}

// New returns a listener that does not listen yet.
func New(source config.SyslogSource, gateway string) *Listener {
	l := &Listener{address: source.Listen, gateway: gateway}
	l.Update(source)
	return l
}

// Update applies the certificates and the limit on connections to the connections that come next.
func (l *Listener) Update(source config.SyslogSource) {
	s := &settings{connections: cmp.Or(source.MaxConnections, defaultConnections)}
	if l.address.Network == "tls" {
		s.connections = cmp.Or(source.MaxConnections, defaultTLSConnections)
		s.tls, s.err = source.ForServer()
	}
	if s.err == nil || l.settings.Load() == nil { // never fall back to plain text
		l.settings.Store(s)
	}
}

// A receiver is a Listener that runs.
type receiver struct {
	*Listener
	feed    *feed.Feed
	batcher *feed.Batcher[struct{}]
}

// Run listens until ctx ends. If it cannot, it says why and keeps trying.
func (l *Listener) Run(ctx context.Context, f *feed.Feed) {
	r := &receiver{Listener: l, feed: f, batcher: feed.NewBatcher[struct{}](f, nil)}
	defer r.batcher.Close()
	f.Retry(ctx, func(ctx context.Context) error { return explain(r.listen(ctx), l.address) })
}

func (r *receiver) listen(ctx context.Context) error {
	network, address := r.address.Network, r.address.Address
	if err := r.settings.Load().err; err != nil {
		return err
	}
	if network == "unix" {
		socket, err := listenUnix(address)
		if err != nil {
			return err
		}
		r.feed.Running(r.address.String())
		r.serveUnix(ctx, socket)
		return os.Remove(address)
	}

	var streams net.Listener
	var datagrams net.PacketConn
	var err error
	host, _, _ := net.SplitHostPort(address)
	listening := net.ListenConfig{KeepAlive: keepAlive}
	if network != "udp" {
		if streams, err = listening.Listen(ctx, "tcp", address); err != nil {
			return err
		}
		address = net.JoinHostPort(host, strconv.Itoa(streams.Addr().(*net.TCPAddr).Port)) // in place of port 0
	}
	if network == "udp" || network == "" {
		if datagrams, err = listening.ListenPacket(ctx, "udp", address); err != nil {
			if streams != nil {
				_ = streams.Close()
			}
			return err
		}
		address = net.JoinHostPort(host, strconv.Itoa(datagrams.LocalAddr().(*net.UDPAddr).Port))
	}
	r.feed.Running(cmp.Or(network, "udp+tcp") + "://" + address)
	var serving sync.WaitGroup
	if streams != nil {
		serving.Go(func() { r.serveStreams(ctx, streams.(*net.TCPListener)) })
	}
	if datagrams != nil {
		serving.Go(func() { r.serveUDP(ctx, datagrams.(*net.UDPConn)) })
	}
	serving.Wait()
	return nil
}

func explain(err error, address config.SyslogAddress) error {
	switch {
	case errors.Is(err, syscall.EADDRINUSE):
		return fmt.Errorf("%w: stop the program that has it, or listen elsewhere", err)
	case errors.Is(err, syscall.EACCES) && address.Network != "unix":
		return fmt.Errorf("%w: use a port from 1024 up, or give edgelog CAP_NET_BIND_SERVICE", err)
	}
	return err
}

// add takes one message, less the line end or NUL that many senders put after it.
func (r *receiver) add(message []byte, sender string) {
	if message = bytes.TrimRight(message, "\r\n\x00"); len(message) > 0 {
		r.batcher.Add(parse.Message{Body: message, Device: r.feed.Sender(sender)}, struct{}{})
	}
}
