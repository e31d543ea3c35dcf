// Package uplink counts what connections put on a metered link, and keeps them to a daily limit.
package uplink

import "net"

// Count returns a connection that tells count of all the bytes that cross it. Put it below TLS: a carrier
// bills handshakes and failed tries too, and for a small message they are most of the bytes.
func Count(conn net.Conn, count func(sent, received int)) net.Conn {
	return &countedConn{conn, count}
}

type countedConn struct {
	net.Conn
	count func(sent, received int)
}

func (c *countedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 {
		c.count(0, n)
	}
	return n, err
}

func (c *countedConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	if n > 0 {
		c.count(n, 0)
	}
	return n, err
}
