package server

import (
	"regexp"
	"strings"
	"testing"
)

func TestMetrics(t *testing.T) {
	g := start(t)
	g.ingest("one\n{broken\n" + strings.Repeat("x", 1<<20+1) + "\n")
	g.ship(cargoes(3)[3])
	g.ask("GET /api/v1/query?since=soon", "")
	g.overSocket().ask("POST /api/v1/flush?older_than=0s&cold=file://"+t.TempDir(), "")
	g.ask("GET /api/v1/query", "")
	_, page := g.ask("GET /metrics", "")
	for _, want := range []string{
		`edgelog_ingest_records_total{source="ingest",result="accepted"} 2`,
		`edgelog_ingest_records_total{source="ingest",result="refused"} 1`,
		`edgelog_ingest_records_total{source="loki",result="accepted"} 3`,
		`edgelog_ingest_unparsed_records_total{source="ingest"} 1`,
		`edgelog_http_failures_total{route="GET /api/v1/query",status="400"} 1`,
		`edgelog_http_request_duration_seconds_bucket{route="GET /api/v1/query",le="+Inf"} 1`,
		`edgelog_records 5`, `edgelog_segments{tier="hot"} 0`, `edgelog_upload_backlog_bytes 0`,
	} {
		if !strings.Contains(page, "\n"+want+"\n") {
			t.Errorf("the page lacks %s", want)
		}
	}
	sample, family, seen := regexp.MustCompile(`^([a-z_]+)({([a-z]+="[^"]*",?)+})? -?[0-9.]+\n$`), "", map[string]bool{}
	for line := range strings.Lines(page) {
		words := strings.Fields(line)
		switch series := line[:strings.LastIndexByte(line, ' ')]; {
		case words[0] == "#" && len(words) >= 4:
			family = words[2]
		case !sample.MatchString(line) || !strings.HasPrefix(line, family) || seen[series]:
			t.Errorf("under %s: %q", family, line)
		default:
			seen[series] = true
		}
	}
}
