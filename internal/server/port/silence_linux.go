package port

import (
	"net"
	"time"

	"golang.org/x/sys/unix"
)

// silentFor gives how long a connection has been in the system's queue, if it has sent nothing.
func silentFor(c net.Conn) (silence time.Duration) {
	raw, err := c.(*net.TCPConn).SyscallConn()
	if err != nil {
		return 0
	}
	_ = raw.Control(func(fd uintptr) {
		info, err := unix.GetsockoptTCPInfo(int(fd), unix.IPPROTO_TCP, unix.TCP_INFO)
		if unread, failure := unix.IoctlGetInt(int(fd), unix.SIOCINQ); err == nil && failure == nil && unread == 0 {
			silence = time.Duration(info.Last_data_recv) * time.Millisecond
		}
	})
	return silence
}
