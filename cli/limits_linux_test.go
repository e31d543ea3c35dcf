package cli_test

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"

	"edgelog/internal/testkit"
)

// A crowd is many connections that each send the same bytes, and then read nothing.
type crowd struct {
	name  string
	size  int
	sends string
}

func rawPost(path, headers string, length int, body string) string {
	return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: localhost\r\n%sContent-Length: %d\r\n\r\n%s", path, headers, cmp.Or(length, len(body)), body)
}

func gzipBomb(text string, times int) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return strings.Repeat(packed.String(), times)
}

// protoField wraps bytes as a protobuf field.
func protoField(number byte, inner string) string {
	return string(binary.AppendUvarint([]byte{number<<3 | 2}, uint64(len(inner)))) + inner
}

func crowds() []crowd {
	const get, protobuf = "GET /api/v1/%s HTTP/1.1\r\nHost: localhost\r\n", "Content-Type: application/x-protobuf\r\n"
	var tinyHeaders strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&tinyHeaders, "%x:\r\n", i)
	}
	endless := strings.Repeat("x", 1<<20)
	wide, _ := zstd.NewWriter(nil, zstd.WithWindowSize(8<<20), zstd.WithEncoderLevel(zstd.SpeedFastest))
	zstdBomb := strings.Repeat(string(wide.EncodeAll(bytes.Repeat([]byte(endless), 16), nil)), 64)
	lokiPush := protoField(1, strings.Repeat(protoField(2, protoField(2, endless[:900<<10])), 9))
	return []crowd{
		{"silent", 1000, ""},
		{"half a header", 1000, fmt.Sprintf(get, "status") + "A: " + endless[:7000]},
		{"long headers", 1000, fmt.Sprintf(get, "status") + "A: " + endless[:200<<10]},
		{"many headers", 1000, fmt.Sprintf(get, "status") + tinyHeaders.String()},
		{"stalled bodies", 1000, rawPost("/api/v1/ingest", "", 1<<20, numbered("stalled", 200))},
		{"stalled long bodies", 40, rawPost("/api/v1/ingest", "", 8<<20, endless+endless)},
		{"stalled bulks", 40, rawPost("/_bulk", "", 8<<20, "{\"index\":{}}\n"+endless+endless)},
		{"stalled pushes", 40, rawPost("/v1/logs", protobuf, 8<<20, endless+endless)},
		{"stalled statements", 300, rawPost("/api/v1/sql", "", 1<<20, endless[:100<<10])},
		{"stalled readers", 300, fmt.Sprintf(get, "query?limit=0") + "\r\n"},
		{"stalled SQL readers", 300, fmt.Sprintf(get, "sql?q=select+*+from+logs") + "\r\n"},
		{"tails", 1000, fmt.Sprintf(get, "tail") + "\r\n"},
		{"gzip bombs", 40, rawPost("/api/v1/ingest", "", 0, gzipBomb(endless, 200))},
		{"gzip bombs as OTLP", 300, rawPost("/v1/logs", "Content-Encoding: gzip\r\n", 0, gzipBomb(endless, 20))},
		{"zstd bombs", 40, rawPost("/_bulk", "Content-Encoding: zstd\r\n", 0, zstdBomb)},
		{"zstd bombs as OTLP", 40, rawPost("/v1/logs", "Content-Encoding: zstd\r\n", 0, zstdBomb)},
		{"snappy bombs", 300, rawPost("/loki/api/v1/push", protobuf, 0, "\xff\xff\xff\xff\x07\x00x")},
		{"the largest pushes", 12, rawPost("/loki/api/v1/push", protobuf, 0, string(s2.EncodeSnappy(nil, []byte(lokiPush))))},
	}
}

// TestCrowdsNeitherStarveNorSwell sends each crowd at a server that holds some records, and an honest sender after it.
func TestCrowdsNeitherStarveNorSwell(t *testing.T) {
	testkit.Slow(t)
	all, schemes := crowds(), []string{"http", "https"}
	if !testkit.IsLong() {
		schemes, all = schemes[:1], slices.DeleteFunc(all, func(c crowd) bool {
			return !slices.Contains([]string{"many headers", "stalled bodies", "stalled pushes", "zstd bombs as OTLP", "snappy bombs"}, c.name)
		})
	}
	for _, scheme := range schemes {
		for _, c := range all {
			t.Run(scheme+"/"+c.name, func(t *testing.T) {
				s := newSite(t)
				s.program = cmp.Or(os.Getenv("EDGELOG_TEST_BINARY"), s.program)
				serve, dial := s.serveAs(scheme)
				s.sendHonestly(dial, numbered("before", 100_000))
				defer s.gather(c, dial)()
				began := time.Now()
				s.sendHonestly(dial, numbered("honest", 3000))
				waited := time.Since(began)
				if len(schemes) > 1 {
					time.Sleep(2 * time.Second) // for the memory to reach its peak
				}
				status := serve.proc("status")
				peak := figure(status, "VmHWM")
				t.Logf("peak %d MiB; the honest sender waited %v", peak>>10, waited.Round(time.Millisecond))
				if !underRaceDetector() && peak > budgetKiB {
					t.Errorf("the peak is over %d MiB:\n%s", budgetKiB>>10, regexp.MustCompile(`(?m)^Rss.*\n`).FindAll(status, -1))
				}
			})
		}
	}
}

type dialer func(ctx context.Context, _, _ string) (net.Conn, error)

func (s *site) serveAs(scheme string) (*process, dialer) {
	args := []string{"serve", "--listen", "127.0.0.1:0"}
	var secure *tls.Config
	if scheme == "https" {
		s.certify("ca.pem")
		cert, key := filepath.Join(filepath.Dir(s.data), "cert.pem"), filepath.Join(filepath.Dir(s.data), "key.pem")
		text, err := os.ReadFile(cert)
		s.must(err)
		args, secure = append(args, "--tls-cert", cert, "--tls-key", key), &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "127.0.0.1"}
		secure.RootCAs.AppendCertsFromPEM(text)
	}
	serve := s.command(args...).start()
	address := serve.says(`127.0.0.1:\d+`)
	return serve, func(ctx context.Context, _, _ string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			return nil, err
		}
		_ = conn.(*net.TCPConn).SetReadBuffer(4 << 10)
		if secure != nil {
			conn = tls.Client(conn, secure)
		}
		return conn, nil
	}
}

// gather returns once the crowd has connected.
func (s *site) gather(c crowd, dial dialer) (disperse func()) {
	var conns []net.Conn
	var sending sync.WaitGroup
	sends := []byte(c.sends)
	for range c.size {
		conn, err := dial(s.Context(), "", "")
		s.must(err)
		conns = append(conns, conn)
		sending.Go(func() { _, _ = conn.Write(sends) }) // it may well be turned away
	}
	return func() {
		for _, conn := range conns {
			_ = conn.SetDeadline(time.Now())
			_ = conn.Close()
		}
		sending.Wait()
	}
}

// sendHonestly tries again when told to, but gives up well before a stalled sender would time out by itself.
func (s *site) sendHonestly(dial dialer, lines string) {
	s.Helper()
	ctx, cancel := context.WithTimeout(s.Context(), 25*time.Second)
	defer cancel()
	client := http.Client{Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true}}
	for last := ""; ; time.Sleep(100 * time.Millisecond) {
		request, _ := http.NewRequestWithContext(ctx, http.MethodPost, "http://localhost/api/v1/ingest", strings.NewReader(lines))
		response, err := client.Do(request)
		if err == nil {
			_ = response.Body.Close()
			if response.StatusCode == http.StatusOK {
				return
			}
			last = response.Status
		} else if ctx.Err() != nil {
			s.Fatalf("an honest sender was starved: %v, after %q", err, last)
		}
	}
}
