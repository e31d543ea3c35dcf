package server

import (
	"net/http"
	"net/url"
	"os"
	"testing"

	"edgelog/internal/api"
	"edgelog/internal/config"
)

func TestOverTheNetworkOnlyConfiguredExportsRun(t *testing.T) {
	g, lake, elsewhere := start(t), t.TempDir(), t.TempDir()
	cfg := *g.api.config.Load()
	cfg.Exports = []config.Export{{To: "file://" + lake, Format: "parquet"}}
	g.api.config.Store(&cfg)
	g.ask("POST /api/v1/ingest", `{"msg":"hello"}`)
	g.withTokens()
	admin := []string{"Authorization", "Bearer admin"}
	for to, want := range map[string]int{"file://" + elsewhere: http.StatusForbidden, "file://" + lake + "/../002": http.StatusForbidden,
		"file://" + lake + "/below": http.StatusForbidden, elsewhere: http.StatusBadRequest} {
		if response, text := g.ask("POST /api/v1/export?to="+url.QueryEscape(to+"x"), "", admin...); response.StatusCode != want {
			t.Errorf("%s: %s %s", to, response.Status, text)
		}
		if _, err := os.Stat(elsewhere + "x"); err == nil {
			t.Fatalf("%s was written to", to)
		}
	}
	if response, _ := g.ask("POST /api/v1/export?level=error", "", admin...); response.StatusCode != http.StatusBadRequest {
		t.Errorf("with another filter: %s", response.Status)
	}
	if got := get[api.ExportResults](g, "POST /api/v1/export", "", admin...).Exports; len(got) != 1 || got[0].Records != 1 {
		t.Errorf("the configured export: %+v", got)
	}
}
