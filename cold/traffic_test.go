package cold_test

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"edgelog/cold"
	"edgelog/internal/testkit"
	"edgelog/internal/testkit/s3test"
	"edgelog/store"
)

// A tap counts the bytes that cross its connections.
type tap struct{ sent, received atomic.Int64 }

type tappedConn struct {
	net.Conn
	tap *tap
}

func (c tappedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.tap.received.Add(int64(n))
	return n, err
}

func (c tappedConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	c.tap.sent.Add(int64(n))
	return n, err
}

func TestTrafficIsWhatCrossedTheWire(t *testing.T) {
	direct, keys := s3test.Start(t)
	bucket, endpoint, _ := strings.Cut(direct, "?endpoint=")
	next := httputil.NewSingleHostReverseProxy(testkit.Must(url.Parse(endpoint)))
	var overloaded atomic.Bool
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if overloaded.Swap(false) {
			s3test.Refuse(w, http.StatusServiceUnavailable, "SlowDown", "slow down")
		} else {
			next.ServeHTTP(w, request)
		}
	}))
	defer server.Close()

	r := &rig{T: t, url: bucket + "?endpoint=" + server.URL, tiers: cold.New(cold.Options{Keys: keys})}
	var wire tap
	r.tiers.SetTLS(&tls.Config{RootCAs: server.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs})
	r.tiers.SetDial(func(_ context.Context, network, address string) (net.Conn, error) {
		conn, err := net.Dial(network, address)
		return tappedConn{conn, &wire}, err
	})
	counts := new(ledger)
	r.tiers.SetBudgets(counts.Reserve, counts.CountTraffic)
	s := r.stored(2000)
	overloaded.Store(true)
	r.wantWhole(s)
	if err := r.tiers.Delete(t.Context(), *s.Object); err != nil {
		t.Fatal(err)
	}
	// The last bytes are counted by the connection's own goroutines.
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(time.Millisecond) {
		want := store.Traffic{Uploaded: wire.sent.Load(), Downloaded: wire.received.Load(), Puts: 1, Gets: 4, Lists: 3, Deletes: 1}
		if got := counts.total(); got == want {
			break
		} else if time.Now().After(deadline) {
			t.Fatalf("counted %+v, want %+v", got, want)
		}
	}
}
