package syslog

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"syscall"
	"time"

	"edgelog/internal/api"
)

const (
	udpBytes  = 64 << 10  // the largest that there is
	unixBytes = 256 << 10 // more than Linux lets a sender write, unless it is set to
	// socketBytes holds a burst while the store is busy. Linux caps it at net.core.rmem_max.
	socketBytes = 2 << 20
)

func (r *receiver) serveUDP(ctx context.Context, socket *net.UDPConn) {
	_ = socket.SetReadBuffer(socketBytes)
	reportDrops(socket)
	var (
		buffer, control = make([]byte, udpBytes), make([]byte, 64)
		last            netip.Addr
		sender          string
		drops           uint32
	)
	r.serveDatagrams(ctx, socket, func() error {
		n, controlBytes, _, from, err := socket.ReadMsgUDPAddrPort(buffer, control)
		if err != nil {
			return err
		}
		if total := dropsIn(control[:controlBytes]); total != drops && total != 0 {
			r.feed.Count(func(s *api.Source) { s.Lost += int64(total - drops) })
			r.feed.Warn("datagrams came faster than they could be stored, and some were lost: send over TCP, or raise net.core.rmem_max")
			drops = total
		}
		if from.Addr() != last {
			last, sender = from.Addr(), from.Addr().Unmap().String()
		}
		r.add(buffer[:n], sender)
		return nil
	})
}

func (r *receiver) serveUnix(ctx context.Context, socket *net.UnixConn) {
	buffer := make([]byte, unixBytes+1)
	r.serveDatagrams(ctx, socket, func() error {
		n, err := socket.Read(buffer)
		if n > unixBytes {
			r.feed.Refuse(r.gateway, "the datagram is longer than 256 KiB")
		} else if err == nil {
			r.add(buffer[:n], r.gateway)
		}
		return err
	})
}

func (r *receiver) serveDatagrams(ctx context.Context, socket net.Conn, readOne func() error) {
	defer func() { _ = socket.Close() }()
	drain := newDrain(ctx, socket)
	defer drain.close()
	for {
		drain.before(time.Time{})
		switch err := readOne(); {
		case err == nil, drain.wasWoken():
		case drain.isDraining():
			return
		default:
			r.feed.Warn("cannot receive: %v", err)
			time.Sleep(drainQuiet)
		}
	}
}

// listenUnix takes over a socket that a dead process left, and nothing else.
func listenUnix(path string) (*net.UnixConn, error) {
	address := &net.UnixAddr{Net: "unixgram", Name: path}
	if info, err := os.Lstat(path); err == nil {
		if info.Mode().Type() != fs.ModeSocket {
			return nil, fmt.Errorf("%s exists and is not a socket: name another path, or remove it", path)
		}
		other, err := net.DialUnix("unixgram", nil, address)
		if err == nil {
			_ = other.Close()
		} else if errors.Is(err, syscall.ECONNREFUSED) {
			_ = os.Remove(path) // if this fails, so does listening
		}
	}
	socket, err := net.ListenUnixgram("unixgram", address)
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(path, 0o666); err != nil { // every user may log, as with /dev/log
		return nil, errors.Join(err, socket.Close())
	}
	return socket, nil
}
