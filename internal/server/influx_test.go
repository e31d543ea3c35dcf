package server

import (
	"net/http"
	"strings"
	"testing"
)

func (g gateway) answers(question, wantRows string) {
	g.Helper()
	if _, got := g.ask("POST /api/v1/sql", question); !strings.Contains(got, `"rows":`+wantRows) {
		g.Errorf("got %.500s; want the rows %s", got, wantRows)
	}
}

func (g gateway) writesPoints(line, body string, headers ...string) {
	g.Helper()
	if response, text := g.ask(line, body, headers...); response.StatusCode != http.StatusNoContent {
		g.Errorf("%s: %s %s", line, response.Status, text)
	}
}

// These are the requests of Telegraf's two outputs.
func TestInfluxWrites(t *testing.T) {
	g := start(t)
	const points = "# a comment\ncpu,host=gw idle=97.5,note=\"two\nlines\" 1750000000250000000\n\nmem,host=gw used=3i 1750000001000000000\n"
	if _, got := g.ask("POST /query", "q=CREATE+DATABASE+%22telegraf%22", "Content-Type", "application/x-www-form-urlencoded"); !strings.HasPrefix(got, `{"results":[{`) {
		t.Errorf("CREATE DATABASE got %s", got)
	}
	g.writesPoints("GET /ping", "")
	for range 2 { // the second is a retry
		g.writesPoints("POST /write?db=telegraf&rp=&consistency=any", gzipped(points), "Content-Encoding", "gzip")
	}
	g.withTokens().writesPoints("POST /api/v2/write?org=o&bucket=plant", "cpu,host=gw idle=1 1750000002000000000", "Authorization", "Token writer")
	_, got := g.ask("POST /api/v1/sql", "SELECT ts, device, module, _bucket, coalesce(idle, used), note FROM logs ORDER BY ts", "Authorization", "Bearer reader")
	if want := `[["2025-06-15T15:06:40.25Z","gw","cpu","telegraf",97.5,"two\\nlines"],["2025-06-15T15:06:41Z","gw","mem","telegraf",3,null],` +
		`["2025-06-15T15:06:42Z","gw","cpu","plant",1,null]]`; !strings.Contains(got, want) {
		t.Errorf("got %s", got)
	}
}

func TestInfluxPrecision(t *testing.T) {
	g := start(t)
	for precision, time := range map[string]string{"h": "486111", "m": "29166660", "s": "1749999600", "ms": "1749999600000",
		"u": "1749999600000000", "us": "1749999600000000", "ns": "1749999600000000000"} {
		g.writesPoints("POST /write?precision="+precision, "m,p="+precision+" v=1 "+time)
	}
	g.answers("SELECT ts, count(*) FROM logs GROUP BY 1", `[["2025-06-15T15:00:00Z",7]]`)
	// This is a device's uptime. By its size alone it would be seconds, in 2017.
	g.writesPoints("POST /write?precision=ms", "uptime v=1 1500000000")
	g.answers("SELECT count(*) FROM logs WHERE module = 'uptime' AND ts > now() - INTERVAL '1 day'", "[[1]]")
}

func TestInfluxMistakes(t *testing.T) {
	g := start(t)
	g.refuses(400, "not a precision", "POST /write?precision=days", "m v=1")
	g.refuses(400, "unknown parameter", "POST /write?straem=a", "m v=1")
	g.refuses(400, "only CREATE DATABASE", "POST /query?q=DROP+DATABASE+a", "")
	g.refuses(400, "partial write: unable to parse 1 line", "POST /write", "m v=\"open\nm w=\"shut\"\nm v=2\n")
	g.answers("SELECT count(*), count(module) FROM logs", "[[3,2]]")
}
