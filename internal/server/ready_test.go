package server

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"edgelog/internal/api"
	"edgelog/internal/config"
	"edgelog/store"
)

func (g gateway) wantReady(status int) {
	g.Helper()
	if response, text := g.ask("GET /ready", ""); response.StatusCode != status || strings.Contains(text, g.api.config.Load().Data) {
		g.Errorf("/ready: %s %s; want %d, and no path", response.Status, text, status)
	}
}

func (g gateway) must(err error) {
	if g.Helper(); err != nil {
		g.Fatal(err)
	}
}

// A load balancer sends nothing while /ready fails, so in these tests it must recover with no write.

func TestReadyFailsWhileTheDiskBudgetIsUsedUp(t *testing.T) {
	g := start(t)
	cfg := *g.api.config.Load()
	cfg.Disk = config.Disk{Bytes: store.MinDisk}
	g.api.Reload(&cfg)
	g.wantReady(http.StatusOK)
	filler := filepath.Join(cfg.Data, "core")
	g.must(os.WriteFile(filler, make([]byte, store.MinDisk+1), 0o600))
	g.wantReady(http.StatusServiceUnavailable) // before any write has failed
	if _, text := g.ask("GET /metrics", ""); !strings.Contains(text, "\nedgelog_problems 1\n") {
		t.Error("the metrics count no problem")
	}

	g.must(os.Truncate(filler, store.MinDisk-1<<20)) // within the budget, but with no room for records
	g.refuses(http.StatusServiceUnavailable, "budget", "POST /api/v1/ingest", "one\n")
	g.wantReady(http.StatusServiceUnavailable)
	g.must(os.Remove(filler))
	g.wantReady(http.StatusOK)
	if problems := get[api.Status](g, "GET /api/v1/status", "").Problems; len(problems) > 0 {
		t.Errorf("problems: %q", problems)
	}
	g.withTokens().wantReady(http.StatusOK)
}

func TestReadyFailsWhileTheLogCannotBeWritten(t *testing.T) {
	g := start(t)
	logs := filepath.Join(g.api.config.Load().Data, "wal")
	g.must(os.Rename(logs, logs+".away"))
	g.refuses(http.StatusServiceUnavailable, "cannot write", "POST /api/v1/ingest", "one\n")
	g.wantReady(http.StatusServiceUnavailable)
	g.wantReady(http.StatusServiceUnavailable)
	g.must(os.Rename(logs+".away", logs))
	g.wantReady(http.StatusOK)
	g.ingest("one\n")
}
