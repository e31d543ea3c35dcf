package server

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

func sqlPath(statement string) string { return "/api/v1/sql?q=" + url.QueryEscape(statement) }

func TestSQLTakesAnyBody(t *testing.T) {
	g := start(t)
	const statement, form = "SELECT 1 + 1 AS n, '50%' AS s", "application/x-www-form-urlencoded"
	for _, r := range [][3]string{
		{"GET " + sqlPath(statement)},
		{"POST " + sqlPath(statement)},
		{"POST /api/v1/sql", statement, "text/plain"},
		{"POST /api/v1/sql", statement, form},
		{"POST /api/v1/sql", "timezone=UTC&q=" + url.QueryEscape(statement), form},
		{"POST /api/v1/sql", `{"q":"` + statement + `"}`, "application/json"},
		{"POST /api/v1/sql", `{"q":"` + statement + `"}`, form},
		{"POST /api/v1/sql", statement + " WHERE 'a&q=1' != ''", form},
	} {
		if _, got := g.ask(r[0], r[1], "Content-Type", r[2]); got != `{"columns":["n","s"],"rows":[[2,"50%"]]}`+"\n" {
			t.Errorf("%q: got %s", r, got)
		}
	}
	g.refuses(http.StatusBadRequest, "empty", "GET /api/v1/sql", "")
	g.refuses(http.StatusBadRequest, "longer than", "POST /api/v1/sql", "SELECT 1"+strings.Repeat(" ", 300<<10))
	g.refuses(http.StatusBadRequest, "no table", "GET "+sqlPath("SELECT 1 FROM nothing"), "")
	g.refuses(http.StatusBadRequest, "where: line 1", "GET /api/v1/query?where=a+%3E", "")
}

func TestInsertTakesPost(t *testing.T) {
	g := start(t)
	const insert = "INSERT INTO logs (msg) VALUES ('hello')"
	g.refuses(http.StatusMethodNotAllowed, "INSERT takes POST", "GET "+sqlPath(insert), "")
	g.ask("POST /api/v1/sql", insert)
	if _, got := g.ask("GET "+sqlPath("SELECT device, msg FROM logs"), ""); !strings.Contains(got, `"rows":[["127.0.0.1","hello"]]`) {
		t.Errorf("got %s", got)
	}
}

func TestSQLFailureAfterRowsIsInTheReply(t *testing.T) {
	g := start(t)
	g.ask("POST /api/v1/ingest", strings.Repeat("a line that is harmless to double\n", 5000)+strings.Repeat("z", 500_000))
	reply := get[struct {
		Rows       []json.RawMessage
		Incomplete []string
	}](g, "GET "+sqlPath("SELECT replace(msg, 'z', '"+strings.Repeat("z", 40)+"') FROM logs ORDER BY ts"), "")
	if len(reply.Rows) == 0 || len(reply.Incomplete) != 1 || !strings.Contains(reply.Incomplete[0], "stopped early") {
		t.Errorf("got %d rows and %q", len(reply.Rows), reply.Incomplete)
	}
}
