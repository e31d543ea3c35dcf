package receiver

import (
	"net"

	"golang.org/x/sys/unix"
)

// hasUnacknowledgedBytes reports whether the other side's system has yet to confirm some of what was written.
func hasUnacknowledgedBytes(socket *net.TCPConn) bool {
	const finBytes = 1 // the end of the stream counts as one
	queued := 0
	if raw, err := socket.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { queued, _ = unix.IoctlGetInt(int(fd), unix.SIOCOUTQ) })
	}
	return queued > finBytes
}
