package server

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"edgelog/internal/query/filters"
)

func TestDeleteRefusesSlipsOverHTTP(t *testing.T) {
	g := start(t).overSocket()
	g.ingest(`{"ts":"2025-03-01T10:00:00Z","level":"error"}`)
	for filter, cause := range map[string]string{"level=debug": "level = 'debug'", "l=W": "level >= 'warn'", "until=6m": "6mo", "received-since=6m": "6mo"} {
		g.refuses(http.StatusBadRequest, cause, "POST /api/v1/delete?"+filter, "")
	}
	if g.records() != 1 {
		t.Error("the record is gone")
	}
}

func TestADeletionThatWasAcceptedBeforeIsStillRead(t *testing.T) {
	if _, err := filters.Read("as_of=2026-01-01T00%3A00%3A00Z&level=warn&until=6m"); err != nil {
		t.Error(err)
	}
}

func TestTheDeletePreviewIsBounded(t *testing.T) {
	g := start(t).overSocket()
	var lines strings.Builder
	for n := range 1500 {
		fmt.Fprintf(&lines, `{"device":"pump-%d","msg":"%s"}`+"\n", n, strings.Repeat("long ", 200))
	}
	g.ingest(lines.String())
	_, text := g.ask("POST /api/v1/delete?q=long&dry_run", "")
	if len(text) > 2000 || !strings.Contains(text, `"records":1500`) || !strings.Contains(text, `"devices":{"most":[{"name":"pump-`) ||
		!strings.Contains(text, `"other_records":1495`) {
		t.Errorf("got %.3000s", text)
	}
}
