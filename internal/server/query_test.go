package server

import (
	"testing"

	"edgelog/internal/api"
)

func TestUnknownStreamGetsANote(t *testing.T) {
	g := start(t)
	g.ingest("a\n")
	for range 2 { // in the head, then sealed
		for stream, notes := range map[string]int{"": 0, "logs": 0, "lgos": 1} {
			if got := get[api.End](g, "GET /api/v1/query?q=absent&stream="+stream, ""); len(got.Notes) != notes {
				t.Errorf("%q: got %q", stream, got.Notes)
			}
		}
		g.ask("POST /api/v1/compact", "")
	}
}
