package cli_test

import (
	"crypto/x509"
	"fmt"
	"io/fs"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"edgelog/internal/testkit"
)

// save writes a file beside the data folder, and returns its path.
func (s *site) save(name, text string) string {
	path := filepath.Join(filepath.Dir(s.data), name)
	s.must(os.WriteFile(path, []byte(text), 0o600))
	return path
}

// certify makes a new cert.pem and key.pem for the loopback address, and a copy of the first to trust.
func (s *site) certify(copyName string) string {
	form := &x509.Certificate{SerialNumber: big.NewInt(1), NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	certificate, key := testkit.SelfSigned(s, form)
	s.save("key.pem", string(key))
	s.save("cert.pem", string(certificate))
	return s.save(copyName, "\ufeff"+strings.ReplaceAll(string(certificate), "\n", "\r\n"))
}

func TestTokensAndCertificatesReload(t *testing.T) {
	s := newSite(t)
	first := s.certify("first.pem")
	s.save("w", "\ufeffwriting\r\n")
	s.save("r", "reading\n")
	config := s.save("edgelog.toml", `
[tls]
cert_file = "cert.pem"
key_file = "key.pem"
[tokens.shippers]
file = "w"
rights = ["write"]
[tokens.grafana]
file = "r"
rights = ["read"]`)
	serve := s.command("serve", "--listen", "127.0.0.1:0", "--config", config).start()
	url := serve.says(`https://127.0.0.1:\d+`)
	as := func(token, ca string, args ...string) *process {
		p := s.command(append(args, "--server", url)...)
		p.Env, p.Stdin = append(p.Env, "EDGELOG_TOKEN="+token, "EDGELOG_CA_FILE="+ca), strings.NewReader("hello\n")
		return p.start()
	}
	fails := func(p *process, code int, cause string) {
		t.Helper()
		p.exits(code)
		if !strings.Contains(p.err.String(), cause) {
			t.Errorf("%q said %s; want %q", p.Args[1:], p.err.String(), cause)
		}
	}
	as("writing", first, "ingest").exits(0)
	s.sameLines(as("reading", first, "query", "-o", "raw").exits(0), "hello\n")
	fails(as("writing", first, "query"), 1, "read right")
	fails(as("reading", first, "compact"), 1, "admin right")
	fails(as("reading", "", "query"), 1, "--ca-file")
	fails(s.command("status", "--server", strings.TrimPrefix(url, "https://")).start(), 2, "https://")

	tail := as("reading", first, "tail")
	s.eventually("the tail", func() bool { return strings.Contains(tail.out.String(), "hello") })
	s.save("r", "new-reading")
	serve.signal(syscall.SIGHUP)
	fails(tail, 1, "token is missing or wrong")

	s.save("key.pem", "half written")
	serve.signal(syscall.SIGHUP)
	serve.says("keeping the old settings")
	as("new-reading", first, "status").exits(0)
	second := s.certify("second.pem")
	serve.signal(syscall.SIGHUP)
	serve.says(`(?s)keeping the old.*reloaded`)
	as("new-reading", second, "status").exits(0)
	fails(as("new-reading", first, "status"), 1, "certificate")
	serve.stop()
}

func TestSecretsStaySecretAndFilesPrivate(t *testing.T) {
	const secret, session, token = "SECRETKEY0123", "SESSIONTOKEN0123", "HTTPTOKEN0123"
	// Some buckets quote the request when they refuse it.
	bucket := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusForbidden)
		_, _ = fmt.Fprintf(w, "<Error><Code>InvalidToken</Code><Message>bad token %s</Message></Error>", r.Header.Get("X-Amz-Security-Token"))
	}))
	defer bucket.Close()
	defer syscall.Umask(syscall.Umask(0))
	s := newSite(t)
	s.env = []string{"AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY="}
	s.save("keys", "AWS_ACCESS_KEY_ID=id\nAWS_SECRET_ACCESS_KEY="+secret+"\nAWS_SESSION_TOKEN="+session)
	s.save("token", token)
	tier := "s3://logs/edge?endpoint=" + bucket.URL
	config := s.save("edgelog.toml", "token_file = 'token'\n[cold.default]\nkeys_file = 'keys'\nurl = '"+tier+"'")
	s.env = append(s.env, "EDGELOG_CONFIG="+config)
	serve, url := s.serve()
	s.ingest("hello\n").exits(0)

	withKey := strings.Replace(bucket.URL, "//", "//id:"+secret+"@", 1)
	var said strings.Builder
	for _, args := range [][]string{
		{"flush", "--older-than", "0s"}, {"status"}, {"status", "-o", "json"}, {"config", "show"}, {"check"}, {"usage"},
		{"status", "--server", strings.Replace(url, "//", "//me:"+token+"x@", 1)},
		{"status", "--server", "ftp://me:" + token + "@127.0.0.1"},
		{"flush", "--cold", "s3://id:" + secret + "@logs/edge?endpoint=" + bucket.URL},
		{"flush", "--cold", "s3://id:" + secret + "/%zz@logs/edge?endpoint=" + bucket.URL},
		{"flush", "--cold", "s3://logs/edge?endpoint=" + withKey},
		{"flush", "--cold", tier + "&secret_key=" + secret},
		{"export", "--to", "s3://logs/edge?endpoint=" + withKey},
		{"export", "--to", tier},
		{"config", "check", "--config", s.save("a.toml", "token = '"+token+"'")},
		{"config", "check", "--config", s.save("b.toml", "[tokens]\nme = '"+token+"'")},
		{"config", "check", "--config", s.save("c.toml", "token_file = 'keys'")},
		{"config", "check", "--config", s.save("d.toml", "[cold.default]\nurl = 's3://logs?endpoint="+withKey+"'")},
		{"flush", "--older-than", "0s", "--cold", "file://" + t.TempDir()}, {"query"},
	} {
		p := s.command(args...).start()
		_ = p.Wait()
		said.WriteString(p.out.String() + p.err.String())
	}
	if !strings.Contains(said.String(), "bad token") {
		t.Errorf("the bucket's refusal was not shown:\n%s", &said)
	}
	said.WriteString(serve.err.String())
	s.must(filepath.WalkDir(s.data, func(path string, entry fs.DirEntry, _ error) error {
		if info, err := entry.Info(); err == nil && info.Mode().Perm()&0o007 != 0 {
			t.Errorf("%s is open to everyone: %v", path, info.Mode())
		}
		content, _ := os.ReadFile(path) // it fails for folders and the socket
		said.Write(content)
		return nil
	}))
	for line := range strings.Lines(said.String()) {
		if strings.Contains(line, secret) || strings.Contains(line, session) || strings.Contains(line, token) {
			t.Errorf("a secret is in %.300q", line)
		}
	}
}
