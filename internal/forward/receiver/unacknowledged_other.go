//go:build !linux

package receiver

import "net"

// hasUnacknowledgedBytes is false, since only Linux tells.
func hasUnacknowledgedBytes(*net.TCPConn) bool { return false }
