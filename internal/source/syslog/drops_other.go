//go:build !linux

package syslog

import "net"

func reportDrops(*net.UDPConn) {}

func dropsIn([]byte) uint32 { return 0 }
