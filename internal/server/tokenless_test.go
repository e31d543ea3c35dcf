package server

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"edgelog/internal/config"
)

func TestWithNoTokenThePortNeitherDestroysNorExports(t *testing.T) {
	g, lake, elsewhere := start(t), t.TempDir(), t.TempDir()
	cfg := *g.api.config.Load()
	cfg.Exports = []config.Export{{To: "file://" + lake, Format: "json"}}
	g.api.config.Store(&cfg)
	g.ingest("secret\n")
	for _, route := range []string{"delete?q=secret", "delete?finish", "check?repair", "export", "export?to=file://" + elsewhere,
		"flush?older_than=0s&cold=file://" + elsewhere, "restore?cold=file://" + elsewhere, "forget?yes&cold=file://" + elsewhere} {
		g.refuses(http.StatusForbidden, "socket or a token", "POST /api/v1/"+route, "")
		g.refuses(http.StatusForbidden, "socket or a token", "POST /api/v1/"+route, "", "Authorization", "Bearer made-up")
	}
	for _, folder := range []string{lake, elsewhere} {
		if files, _ := os.ReadDir(folder); len(files) > 0 {
			t.Errorf("%s got %v", folder, files)
		}
	}
	if g.records() != 1 {
		t.Fatal("the record is gone")
	}
	get[struct{}](g.overSocket(), "POST /api/v1/export", "")
	get[struct{}](g.withTokens(), "POST /api/v1/delete?q=secret", "", "Authorization", "Bearer admin")
}

func TestWithNoTokenThePortStillDoesUpkeepAndServesThePage(t *testing.T) {
	g := start(t)
	cfg := *g.api.config.Load()
	cfg.Cold = map[string]config.Tier{config.DefaultTier: {URL: config.ColdURL{Canonical: "file://" + t.TempDir()}}}
	g.api.Reload(&cfg)
	g.ingest("one\n")
	for _, line := range []string{"POST /api/v1/compact", "POST /api/v1/flush?older_than=0s", "GET /api/v1/check?cold_data", "POST /api/v1/check?repair=false",
		"POST /api/v1/warm", "GET /", "GET /api/v1/page/rows", "GET /api/v1/page/fleet", "GET /metrics"} {
		if response, text := g.ask(line, ""); response.StatusCode != http.StatusOK {
			t.Errorf("%s: %s %s", line, response.Status, text)
		}
	}
	if _, got := g.ask("GET /api/v1/access", ""); !strings.HasPrefix(got, `{"token_required":false,"write":true,"read":true,"admin":false,`) {
		t.Errorf("the page is told %s", got)
	}
}
