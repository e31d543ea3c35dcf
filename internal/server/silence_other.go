//go:build !linux

package server

import (
	"net"
	"time"
)

func silentFor(net.Conn) time.Duration { return 0 }
