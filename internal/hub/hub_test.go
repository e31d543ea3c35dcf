package hub_test

import (
	"context"
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"io"
	"log"
	"log/slog"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"

	"edgelog/internal/api"
	"edgelog/internal/api/access"
	"edgelog/internal/config"
	"edgelog/internal/hub"
	"edgelog/internal/hub/link"
	"edgelog/internal/hub/tunnel"
	"edgelog/internal/testkit"
)

var quiet = slog.New(slog.DiscardHandler)

func newHub(t testing.TB) (*hub.Hub, *hub.Registry, http.Handler) {
	data := t.TempDir()
	registry := testkit.Must(hub.OpenRegistry(data))
	h := testkit.Must(hub.New(data, registry, "9.9", hub.Settings{QuietAfter: hub.DefaultQuietAfter}, quiet))
	t.Cleanup(h.Close)
	return h, registry, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _ = h.Accept(w, r, func() {}) })
}

// A network is a listener in memory, so that days can pass in a bubble. The clock there says 2000, as if it were never set.
type network struct {
	conns  chan net.Conn
	closed chan struct{}
	isDown atomic.Bool

	mutex sync.Mutex
	dials []time.Time
}

func (n *network) Accept() (net.Conn, error) {
	select {
	case conn := <-n.conns:
		return conn, nil
	case <-n.closed:
		return nil, net.ErrClosed
	}
}

func (n *network) Close() error   { close(n.closed); return nil }
func (n *network) Addr() net.Addr { return &net.TCPAddr{} }

func (n *network) dial(context.Context, string, string) (net.Conn, error) {
	n.mutex.Lock()
	n.dials = append(n.dials, time.Now())
	n.mutex.Unlock()
	if n.isDown.Load() {
		return nil, errors.New("the network is down")
	}
	near, nearRelay := net.Pipe()
	far, farRelay := net.Pipe()
	for _, pair := range [][2]net.Conn{{nearRelay, farRelay}, {farRelay, nearRelay}} {
		go func() { // which lets both ends write at once
			_, _ = io.Copy(pair[0], pair[1])
			_, _ = pair[0].Close(), pair[1].Close()
		}()
	}
	n.conns <- far
	return near, nil
}

// connect gives a hub with TLS, and a gateway that trusts a certificate for a name.
func connect(t *testing.T, certifiedName string, isDown bool) (*hub.Hub, *link.Link, *network) {
	h, registry, handler := newHub(t)
	certificate, key := testkit.SelfSigned(t, &x509.Certificate{SerialNumber: big.NewInt(1), DNSNames: []string{certifiedName},
		NotBefore: time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC), NotAfter: time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)})
	n := &network{conns: make(chan net.Conn), closed: make(chan struct{})}
	n.isDown.Store(isDown)
	server := &http.Server{Handler: handler, ErrorLog: log.New(io.Discard, "", 0)}
	go func() {
		_ = server.Serve(tls.NewListener(n, &tls.Config{Certificates: []tls.Certificate{testkit.Must(tls.X509KeyPair(certificate, key))}}))
	}()
	t.Cleanup(func() { _ = server.Close() })

	data := t.TempDir()
	settings := config.HubSettings{URL: "https://hub.test", InviteFile: filepath.Join(data, "invite"), CAFile: filepath.Join(data, "ca"), Rights: access.Read}
	testkit.Check(t, os.WriteFile(settings.CAFile, certificate, 0o600))
	testkit.Check(t, os.WriteFile(settings.InviteFile, []byte(testkit.Must(registry.Invite("plant-7", 48*time.Hour)).Invitation), 0o600))
	l := link.New(link.Options{Data: data, Version: "9.9", Handler: http.NotFoundHandler(), Log: quiet, Dial: n.dial, Report: func() api.Report {
		return api.Report{ConfigHash: "5c01e7aa", Records: 123456789, BacklogBytes: 1234567, DiskUsed: 1 << 30, DiskBudget: 4 << 30, Streams: []string{"_alerts", "logs"}, Rights: "read"}
	}})
	t.Cleanup(l.Close)
	l.Apply(settings)
	synctest.Wait()
	return h, l, n
}

func TestAnIdleDayWithAnUnsetClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h, l, n := connect(t, "hub.test", false)
		time.Sleep(24 * time.Hour)
		status, row := l.Status(), h.List()[0]
		if !status.Connected || len(n.dials) != 1 || row.State != api.GatewayConnected || time.Since(row.Reported) > time.Hour {
			t.Fatalf("after %d dials the gateway says %+v, and the hub %+v", len(n.dials), status, row)
		}
		if t.Logf("%d bytes on the wire", status.Used); status.Used > 250_000 {
			t.Error("that is too much")
		}

		l.Close()
		time.Sleep(hub.DefaultQuietAfter - time.Minute)
		if problems := h.Problems(); problems != nil {
			t.Errorf("too early: %q", problems)
		}
		time.Sleep(2 * time.Minute)
		if problems := h.Problems(); len(problems) != 1 || !strings.Contains(problems[0], "plant-7 has gone quiet") {
			t.Errorf("the problems are %q", problems)
		}
	})
}

func TestAnUnsetClockStillChecksTheName(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, l, _ := connect(t, "other.test", false)
		if status := l.Status(); status.Connected || !strings.Contains(status.Error, "not hub.test") {
			t.Errorf("the gateway says %+v", status)
		}
	})
}

func TestReconnectionBacksOffWithJitter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, l, n := connect(t, "hub.test", true)
		time.Sleep(24 * time.Hour)
		n.mutex.Lock()
		pauses := map[time.Duration]bool{}
		for i := 1; i < len(n.dials); i++ {
			pauses[n.dials[i].Sub(n.dials[i-1])] = true
		}
		if len(n.dials) > 250 || len(pauses) < len(n.dials)/2 || len(l.Problems()) != 1 {
			t.Errorf("%d tries, with %d different pauses; the problems are %q", len(n.dials), len(pauses), l.Problems())
		}
		n.mutex.Unlock()
		n.isDown.Store(false)
		time.Sleep(10 * time.Minute)
		if synctest.Wait(); !l.Status().Connected || l.Problems() != nil {
			t.Errorf("the gateway says %+v", l.Status())
		}
	})
}

// greet sends a hello that was made for the hub's challenge, and returns the refusal, or the error that ended the handshake.
func greet(t testing.TB, url string, hello func(tunnel.Challenge) []byte) string {
	socket, _, err := websocket.Dial(t.Context(), url, nil) //nolint:bodyclose // Dial does
	testkit.Check(t, err)
	defer func() { _ = socket.CloseNow() }()
	_ = socket.Write(t.Context(), websocket.MessageText, hello(testkit.Must(tunnel.Receive[tunnel.Challenge](t.Context(), socket))))
	verdict, err := tunnel.Receive[tunnel.Verdict](t.Context(), socket)
	if err != nil {
		return err.Error()
	}
	return verdict.Refusal
}

func TestOnlyTheInvitedKeyGetsIn(t *testing.T) {
	h, registry, handler := newHub(t)
	server := httptest.NewServer(handler)
	defer server.Close()
	secretOf := func(name string) string {
		return strings.Split(testkit.Must(registry.Invite(name, time.Hour)).Invitation, ":")[2]
	}
	a, b := secretOf("a"), secretOf("b")
	key, otherKey := ed25519.NewKeyFromSeed(make([]byte, 32)), ed25519.NewKeyFromSeed([]byte(strings.Repeat("x", 32)))
	this := tunnel.ThisRelease("1.0")
	for _, step := range []struct {
		hello   tunnel.Hello
		key     ed25519.PrivateKey
		nonce   string // in place of the hub's
		refusal string
	}{
		{hello: tunnel.Hello{Release: this, Gateway: "a"}, key: key, refusal: "does not know"},
		{hello: tunnel.Hello{Release: this, Gateway: "a", Invitation: b}, key: key, refusal: "does not know"},
		{hello: tunnel.Hello{Release: this, Gateway: "../a", Invitation: a}, key: key, refusal: "does not know"},
		{hello: tunnel.Hello{Release: this, Gateway: "a", Invitation: a}, key: key},
		{hello: tunnel.Hello{Release: this, Gateway: "a"}, key: key},
		{hello: tunnel.Hello{Release: this, Gateway: "a"}, key: key, nonce: "of an earlier handshake", refusal: "signature"},
		{hello: tunnel.Hello{Release: this, Gateway: "a", Invitation: a}, key: otherKey, refusal: "has used this invitation"},
		{hello: tunnel.Hello{Release: this, Gateway: "b"}, key: key, refusal: "does not know"},
		{hello: tunnel.Hello{Release: tunnel.Release{Version: "2.0", Oldest: 1, Newest: 7}, Gateway: "a"}, key: key},
		{hello: tunnel.Hello{Release: tunnel.Release{Version: "0.0"}, Gateway: "a"}, key: key, refusal: "upgrade the gateway"},
		{hello: tunnel.Hello{Release: tunnel.Release{Version: "3.0", Oldest: 7, Newest: 8}, Gateway: "a"}, key: key, refusal: "upgrade the hub"},
	} {
		refusal := greet(t, server.URL, func(c tunnel.Challenge) []byte {
			if step.nonce != "" {
				c.Nonce = step.nonce
			}
			step.hello.Sign(step.key, c)
			return testkit.Must(json.Marshal(step.hello))
		})
		if !strings.Contains(refusal, step.refusal) || step.refusal == "" && refusal != "" {
			t.Errorf("%+v: the refusal is %q; want %q", step.hello, refusal, step.refusal)
		}
	}
	if problems := h.Problems(); len(problems) != 1 || !strings.Contains(problems[0], "upgrade the hub") {
		t.Errorf("the hub's problems are %q", problems)
	}
}

func FuzzHello(f *testing.F) {
	h, registry, handler := newHub(f)
	testkit.Must(registry.Invite("a", time.Hour))
	server := httptest.NewServer(handler)
	defer server.Close()
	for _, seed := range []string{`{"gateway":"a","key":"AAAA","signature":"AAAA","newest_protocol":1}`, `{}`, `null`, strings.Repeat("[", 5000)} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, hello []byte) {
		if refusal := greet(t, server.URL, func(tunnel.Challenge) []byte { return hello }); refusal == "" || len(h.Enrolled()) > 0 || len(h.List()) != 1 {
			t.Errorf("the hub took it, and now has %+v", h.List())
		}
	})
}
