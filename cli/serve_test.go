package cli_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"edgelog/internal/testkit"
	"edgelog/internal/testkit/s3test"
)

// post reports whether the server acknowledged the request.
func post(ctx context.Context, url, key, body string) bool {
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(body))
	request.Header.Set("Idempotency-Key", key)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	defer func() { _ = response.Body.Close() }()
	_, _ = io.Copy(io.Discard, response.Body)
	return response.StatusCode == http.StatusOK
}

func TestKillUnderLoadLosesAndDoublesNothing(t *testing.T) {
	testkit.Slow(t)
	const senders, rounds = 4, 6
	s := newSite(t)
	service, address := s.serve()
	var base atomic.Value
	base.Store(address)
	var acknowledged atomic.Int64
	var enough atomic.Bool
	var load sync.WaitGroup
	t.Cleanup(load.Wait)
	ctx := t.Context()

	sent := make([]strings.Builder, senders)
	for sender := range senders {
		load.Go(func() {
			for batch := 0; !enough.Load() && ctx.Err() == nil; batch++ {
				key := fmt.Sprintf("sender %d batch %d", sender, batch)
				body := numbered(key, 1+batch*37%500)
				for ctx.Err() == nil && !post(ctx, fmt.Sprint(base.Load(), "/api/v1/ingest?device=d", sender), key, body) {
					time.Sleep(2 * time.Millisecond)
				}
				sent[sender].WriteString(body)
				acknowledged.Add(1)
			}
		})
	}
	load.Go(func() { // so that kills also land in seals and merges
		for ; !enough.Load() && ctx.Err() == nil; time.Sleep(30 * time.Millisecond) {
			post(ctx, fmt.Sprint(base.Load(), "/api/v1/compact"), "", "")
		}
	})
	for round := range rounds {
		goal := acknowledged.Load() + int64(40+15*round)
		s.eventually("acknowledgements", func() bool { return acknowledged.Load() >= goal })
		service.signal(syscall.SIGKILL)
		service.exits(-1)
		service, address = s.serve()
		base.Store(address)
	}
	enough.Store(true)
	load.Wait()
	service.signal(syscall.SIGKILL)
	service.exits(-1)

	for sender := range senders {
		s.sameLines(s.all("--device", fmt.Sprint("d", sender)), sent[sender].String())
	}
	s.run("check")
}

func TestBatchOfRepeatsResentAfterRestart(t *testing.T) {
	s := newSite(t)
	const batch = "pump stalled\npump stalled\npump stalled\n"
	for range 3 {
		service, address := s.serve()
		if !post(t.Context(), address+"/api/v1/ingest", "batch-1", batch) {
			t.Fatal("not acknowledged")
		}
		service.stop()
		s.sameLines(s.all(), batch)
		s.run("compact")
	}
}

func TestRemoteGatewayAndReload(t *testing.T) {
	s := newSite(t)
	dir := t.TempDir()
	save := func(name, text string) { s.must(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)) }
	save("token", "first\n")
	save("edgelog.toml", "gateway = 'before'\ntoken_file = 'token'\n")
	service, address := s.serve("--config", filepath.Join(dir, "edgelog.toml"))

	laptop := newSite(t)
	laptop.env = []string{"EDGELOG_SERVER=" + address}
	refused := laptop.command("status").start()
	refused.exits(1)
	refused.says("EDGELOG_TOKEN")
	laptop.env = append(laptop.env, "EDGELOG_TOKEN=first")
	laptop.ingest("from afar\n").exits(0)
	s.sameLines(laptop.all(), "from afar\n")

	gatewayIs := func(name string) {
		t.Helper()
		if !strings.Contains(laptop.run("status", "-o", "json"), `"gateway":"`+name+`"`) {
			t.Errorf("the gateway is not %q", name)
		}
	}
	save("token", "second\n")
	save("edgelog.toml", "gateway = 'after'\ntoken_file = 'token'\nbogus = 1\n")
	service.signal(syscall.SIGHUP)
	service.says("keeping the old settings.*edgelog.toml:3")
	gatewayIs("before")
	if out := laptop.command("status", "--check").start().exits(1); !strings.Contains(out, "edgelog.toml:3") {
		t.Errorf("status does not list the rejected reload:\n%s", out)
	}

	save("edgelog.toml", "gateway = 'after'\ntoken_file = 'token'\n")
	service.signal(syscall.SIGHUP)
	service.says("reloaded")
	laptop.command("status").start().exits(1)
	laptop.env = append(laptop.env, "EDGELOG_TOKEN=second")
	gatewayIs("after")
	laptop.run("status", "--check")
	service.stop()
}

// bucket gives the site the keys of a new bucket, and returns its URL.
func (s *site) bucket() string {
	tier, keys := s3test.Start(s)
	s.env = append(s.env, "AWS_ACCESS_KEY_ID="+keys.ID, "AWS_SECRET_ACCESS_KEY="+keys.Secret)
	return tier
}

func TestUnreachableBucketLeavesLocalRows(t *testing.T) {
	s := newSite(t)
	tier, err := url.Parse(s.bucket())
	s.must(err)
	endpoint, err := url.Parse(tier.Query().Get("endpoint"))
	s.must(err)
	uplink := httptest.NewServer(httputil.NewSingleHostReverseProxy(endpoint))
	defer uplink.Close()
	tier.RawQuery = url.Values{"endpoint": {uplink.URL}}.Encode()

	s.ingest(`{"ts":"2025-03-01T10:00:00Z","msg":"old"}` + "\n").exits(0)
	s.ingest("new\n").exits(0)
	s.run("flush", "--cold", tier.String())
	uplink.Close()
	s.must(os.RemoveAll(filepath.Join(s.data, "cache")))

	query := s.command("query", "-o", "raw").start()
	s.sameLines(query.exits(3), "new\n")
	query.says("incomplete: .*2025-03-01")
	s.sameLines(s.all("--since", "1h"), "new\n")
}

func TestCommandsTakeTheBucketOfARunningServe(t *testing.T) {
	t.Parallel()
	s, tier := newSite(t), "file://"+t.TempDir()
	s.ingest(readings(firstDay)).exits(0)
	server, _ := s.serve("--cold", tier)
	defer server.stop()
	s.run("flush", "--older-than", "0s")
	if got := s.run("gateways"); !strings.Contains(got, "2025-03-01") {
		t.Errorf("got %s", got)
	}
	s.sameLines(s.all("--gateway", "*"), readings(firstDay))
	s.command("gateways", "--cold", tier+"/other").start().exits(1)
}
