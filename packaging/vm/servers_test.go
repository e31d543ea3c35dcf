//go:build linux

package vm

import (
	"compress/gzip"
	"crypto/x509"
	"fmt"
	"io"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"edgelog/cold"
	"edgelog/internal/testkit"
	"edgelog/internal/testkit/s3test"
)

// token opens both the gateway's API and the hub's.
const token = "the-token-of-the-test-gateway"

// A bucket is a prefix on the MinIO that EDGELOG_TEST_S3 names, or else on a stand-in.
type bucket struct {
	url, port string
	keys      cold.Keys
	uploads   atomic.Int64
}

func startBucket(t *testing.T) *bucket {
	b := new(bucket)
	b.url, b.keys = s3test.StartBehind(t, func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		server.ServeHTTP(w, r)
		if r.Method == http.MethodPut {
			b.uploads.Add(1)
		}
	})
	b.port = testkit.Must(url.Parse(testkit.Must(url.Parse(b.url)).Query().Get("endpoint"))).Port()
	return b
}

func (b *bucket) keysFile() string {
	return "AWS_ACCESS_KEY_ID=" + b.keys.ID + "\nAWS_SECRET_ACCESS_KEY=" + b.keys.Secret
}

// A receiver keeps the bodies that a forwarder or a webhook posts.
type receiver struct {
	port   string
	bodies testkit.Buffer
}

func startReceiver(t *testing.T) *receiver {
	r := new(receiver)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, err := readBody(request)
		if err != nil { // the power was cut
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		_, _ = r.bodies.Write(body)
	}))
	t.Cleanup(server.Close)
	r.port = testkit.Must(url.Parse(server.URL)).Port()
	return r
}

func readBody(request *http.Request) ([]byte, error) {
	if request.Header.Get("Content-Encoding") != "gzip" {
		return io.ReadAll(request.Body)
	}
	unpacked, err := gzip.NewReader(request.Body)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(unpacked)
}

// A hub is this build's 'edgelog hub', with a certificate that is good for a year.
type hub struct {
	program, folder, port string
	certificate           []byte
}

func startHub(t *testing.T, program string, b *bucket) *hub {
	h := &hub{program: program, folder: t.TempDir(), port: testkit.FreePort(t)}
	var key []byte
	h.certificate, key = testkit.SelfSigned(t, &x509.Certificate{
		SerialNumber: big.NewInt(1), IsCA: true, BasicConstraintsValid: true,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(1, 0, 0),
		IPAddresses: []net.IP{net.ParseIP("127.0.0.1"), net.ParseIP(uplinkHost)},
	})
	for name, text := range map[string]string{
		"cert.pem": string(h.certificate), "key.pem": string(key), "token": token, "keys": b.keysFile(),
		"hub.toml": `
			data       = "data"
			listen     = "127.0.0.1:` + h.port + `"
			token_file = "token"
			tls        = { cert_file = "cert.pem", key_file = "key.pem" }
			[cold.default]
			url       = "` + b.url + `"
			keys_file = "keys"`,
	} {
		testkit.Check(t, os.WriteFile(filepath.Join(h.folder, name), []byte(text), 0o600))
	}
	testkit.Start(t, program, "hub", "--config", filepath.Join(h.folder, "hub.toml"))
	await(t, func() error {
		_, err := h.ask("gateways")
		return err
	})
	return h
}

// ask runs a command against the hub, and returns its standard output.
func (h *hub) ask(arguments ...string) (string, error) {
	cmd := exec.Command(h.program, append(arguments, "--server", "https://127.0.0.1:"+h.port, "--ca-file", filepath.Join(h.folder, "cert.pem"))...)
	cmd.Env = []string{"EDGELOG_CONFIG=/dev/null", "EDGELOG_TOKEN=" + token}
	complaint := new(strings.Builder)
	cmd.Stderr = complaint
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("at the hub, %q: %w: %s", arguments, err, complaint)
	}
	return string(output), nil
}
