package mqtt

import (
	"net"

	"golang.org/x/sys/unix"
)

// ackPromptly turns off TCP's delayed acknowledgement until the next write. Mosquitto holds small
// packets back until it comes, which would add 40 ms to every window of messages.
func ackPromptly(conn *net.TCPConn) {
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_QUICKACK, 1) })
	}
}
