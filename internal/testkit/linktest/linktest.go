// Package linktest puts a bad mobile link between two programs on loopback.
package linktest

import (
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"edgelog/internal/testkit"
	"edgelog/internal/uplink"
)

// A Proxy passes TCP connections on to one address. It delays, drops and counts.
type Proxy struct {
	Address string // to dial in place of the target

	// Up and Down count the bytes towards the target and from it, with an estimate of TCP's and IP's headers.
	Up, Down atomic.Int64
	// Silent makes it lose all bytes and close nothing, as when a carrier forgets a connection.
	Silent atomic.Bool

	delay   time.Duration
	running sync.WaitGroup
	mutex   sync.Mutex
	conns   []net.Conn
}

// Start runs a proxy until the test ends. The round trip is added to that of loopback.
func Start(t testing.TB, target string, roundTrip time.Duration) *Proxy {
	t.Helper()
	listener := testkit.Must(net.Listen("tcp", "127.0.0.1:0"))
	p := &Proxy{Address: listener.Addr().String(), delay: roundTrip / 2}
	var accepting sync.WaitGroup
	accepting.Go(func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			p.join(near, target)
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		accepting.Wait()
		p.Drop()
		p.running.Wait()
	})
	return p
}

func (p *Proxy) join(near net.Conn, target string) {
	far, err := net.Dial("tcp", target)
	if err != nil {
		_ = near.Close()
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.conns = append(p.conns, near, far)
	p.running.Go(func() { p.carry(near, far, &p.Up) })
	p.running.Go(func() { p.carry(far, near, &p.Down) })
}

type packet struct {
	data []byte
	due  time.Time
}

func (p *Proxy) carry(from, to net.Conn, count *atomic.Int64) {
	packets := make(chan packet, 64)
	p.running.Go(func() {
		for each := range packets {
			time.Sleep(time.Until(each.due))
			_, _ = to.Write(each.data) // the other direction notices a failure
		}
		if !p.Silent.Load() {
			_ = to.Close()
		}
	})
	defer close(packets)
	for buffer := make([]byte, 16<<10); ; {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		if count.Add(uplink.OnWire(n)); !p.Silent.Load() {
			packets <- packet{append([]byte{}, buffer[:n]...), time.Now().Add(p.delay)}
		}
	}
}

// Drop closes the connections that are open. New ones are still taken.
func (p *Proxy) Drop() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, conn := range p.conns {
		_ = conn.Close()
	}
	p.conns = nil
}
