package syslog

import (
	"encoding/binary"
	"net"

	"golang.org/x/sys/unix"
)

// reportDrops makes each datagram come with the number that the socket has dropped so far.
func reportDrops(socket *net.UDPConn) {
	if raw, err := socket.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_RXQ_OVFL, 1) })
	}
}

func dropsIn(control []byte) uint32 {
	if len(control) < unix.CmsgLen(4) {
		return 0
	}
	header, data, _, err := unix.ParseOneSocketControlMessage(control)
	if err != nil || header.Type != unix.SO_RXQ_OVFL || len(data) < 4 {
		return 0
	}
	return binary.NativeEndian.Uint32(data)
}
