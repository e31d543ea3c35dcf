//go:build !linux

package mqtt

import "net"

func ackPromptly(*net.TCPConn) {}
