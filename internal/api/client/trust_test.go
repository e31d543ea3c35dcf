package client

import (
	"crypto/tls"
	"crypto/x509"
	"math/big"
	"net"
	"testing"
	"time"

	"edgelog/internal/testkit"
)

func selfSigned(t *testing.T, fromYear int) (tls.Certificate, *x509.CertPool) {
	from := time.Date(fromYear, 3, 1, 0, 0, 0, 0, time.UTC)
	form := &x509.Certificate{SerialNumber: big.NewInt(1), NotBefore: from, NotAfter: from.AddDate(1, 0, 0), DNSNames: []string{"plant-7"}}
	pair, err := tls.X509KeyPair(testkit.SelfSigned(t, form))
	if err != nil {
		t.Fatal(err)
	}
	pool := x509.NewCertPool()
	pool.AddCert(pair.Leaf)
	return pair, pool
}

func TestTrustWithAnUnsetClock(t *testing.T) {
	recent, recentCA := selfSigned(t, 2030)
	old, oldCA := selfSigned(t, 2010)
	for _, c := range []struct {
		shown   tls.Certificate
		trusted *x509.CertPool
		host    string
		year    int
		want    bool
	}{
		{recent, recentCA, "plant-7", 1970, true},
		{recent, recentCA, "plant-8", 1970, false},
		{recent, oldCA, "plant-7", 1970, false},
		{old, oldCA, "plant-7", 1970, false},
		{recent, recentCA, "plant-7", 2030, true},
		{recent, recentCA, "plant-7", 2032, false},
	} {
		now := time.Date(c.year, 6, 1, 0, 0, 0, 0, time.UTC)
		listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: []tls.Certificate{c.shown}, Time: func() time.Time { return time.Unix(5, 0) }})
		if err != nil {
			t.Fatal(err)
		}
		go func(listener net.Listener) {
			if conn, err := listener.Accept(); err == nil {
				_ = conn.(*tls.Conn).Handshake()
				_ = conn.Close()
			}
		}(listener)
		config := Trusting(c.trusted, c.host, now)
		config.ServerName, config.Time = c.host, func() time.Time { return now }
		conn, err := tls.Dial("tcp", listener.Addr().String(), config)
		if (err == nil) != c.want {
			t.Errorf("%s in %d: got %v", c.host, c.year, err)
		}
		if _ = listener.Close(); err == nil {
			_ = conn.Close()
		}
	}
}
