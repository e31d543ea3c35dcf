//go:build !linux

package port

import (
	"net"
	"time"
)

func silentFor(net.Conn) time.Duration { return 0 }
