package server

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/VictoriaMetrics/easyproto"

	"edgelog/internal/api"
	"edgelog/internal/api/access"
	"edgelog/internal/config"
	"edgelog/internal/server/port"
	"edgelog/store"
)

// A gateway is a Server on a loopback port.
type gateway struct {
	*testing.T
	api    *Server
	port   *port.Port
	client *http.Client
}

func start(t *testing.T) gateway { return startIn(t, t.TempDir()) }

func startIn(t *testing.T, folder string) gateway {
	s, err := Open(&config.Config{Data: folder, Gateway: "test"}, Options{}, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	p, err := s.Listen("127.0.0.1:0", port.Credentials{})
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = p.Serve() }()
	t.Cleanup(func() {
		p.Stop(0)
		_ = s.Close() // some tests have closed it
	})
	return gateway{t, s, p, &http.Client{Transport: new(http.Transport)}}
}

// overSocket gives a gateway whose requests are answered as those on the folder's socket are.
func (g gateway) overSocket() gateway {
	g.client = &http.Client{Transport: socket{g.api}}
	return g
}

type socket struct{ *Server }

func (s socket) RoundTrip(r *http.Request) (*http.Response, error) {
	reply := httptest.NewRecorder()
	s.ServeHTTP(reply, r)
	return reply.Result(), nil
}

// ask sends a request such as "GET /health". The headers are pairs of name and value.
func (g gateway) ask(line, body string, headers ...string) (*http.Response, string) {
	g.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequest(method, g.port.URL()+path, strings.NewReader(body))
	if err != nil {
		g.Fatal(err)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := g.client.Do(request)
	if err != nil {
		g.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		g.Fatal(err)
	}
	return response, string(text)
}

func get[T any](g gateway, line, body string, headers ...string) (reply T) {
	g.Helper()
	response, text := g.ask(line, body, headers...)
	if err := json.Unmarshal([]byte(text), &reply); err != nil || response.StatusCode != http.StatusOK {
		g.Fatalf("%s: %s, %v: %.300s", line, response.Status, err, text)
	}
	return reply
}

func (g gateway) refuses(status int, cause, line, body string, headers ...string) *http.Response {
	g.Helper()
	response, text := g.ask(line, body, headers...)
	var failure api.Failure
	var err error
	if response.Header.Get("Content-Type") == asProto { // OTLP's Status
		failure.Error, _, err = easyproto.GetString([]byte(text), 2)
	} else {
		err = json.Unmarshal([]byte(text), &failure)
	}
	if err != nil || response.StatusCode != status || !strings.Contains(failure.Error, cause) {
		g.Errorf("%s %q: got %s %.200s; want %d with %q", line, headers, response.Status, text, status, cause)
	}
	return response
}

func (g gateway) ingest(body string, headers ...string) store.AppendResult {
	g.Helper()
	return get[store.AppendResult](g, "POST /api/v1/ingest", body, headers...)
}

func (g gateway) records() int64 { return get[api.Status](g, "GET /api/v1/status", "").Records }

type page struct {
	Records []struct{ Device, Msg string }
	Next    string
}

func TestReplyShapes(t *testing.T) {
	g := start(t).overSocket()
	for _, step := range []struct{ line, body, want string }{
		{"GET /health", "", "ok\n"},
		{"GET /api/v1/query", "", `{"records":[]}` + "\n"},
		{"GET /api/v1/devices", "", `{"devices":[]}` + "\n"},
		{"POST /api/v1/ingest?device_key=id", `{"ts":"2025-01-01T00:00:00Z","id":"pump-7","level":"E"}`,
			`{"accepted":1,"duplicates":0,"unparsed":0,"refused":[]`},
		{"GET /api/v1/query?meta", "", `{"records":[{"ts":"2025-01-01T00:00:00Z","device":"pump-7","level":"error"}]}` + "\n"},
		{"GET /api/v1/query?meta&output=csv", "", "ts,device,type,level,module\n2025-01-01T00:00:00Z,pump-7,,error,\n"},
		{"GET /api/v1/devices?silent=0s", "",
			`{"devices":[{"device":"pump-7","first":"2025-01-01T00:00:00Z","last":"2025-01-01T00:00:00Z","records":1,"errors":1,"received":"`},
		{"POST /api/v1/compact", "", `{"sealed_records":1,`},
		{"GET /api/v1/check", "", `{"segments":1,"blocks":1,"records":1,"problems":[]}`},
		{"POST /api/v1/flush?older-than=0s&cold=file://" + t.TempDir(), "", `{"cold_url":"file://`},
		{"GET /api/v1/query?output=raw", "", `{"ts":"2025-01-01T00:00:00Z","id":"pump-7","level":"E"}` + "\n"},
	} {
		if response, got := g.ask(step.line, step.body); response.StatusCode != http.StatusOK || !strings.HasPrefix(got, step.want) {
			t.Errorf("%s: got %s %s\nwant %s", step.line, response.Status, got, step.want)
		}
	}
}

func TestLongAnswersStreamAndPage(t *testing.T) {
	g := start(t)
	var body strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&body, `{"msg":"number %d","pad":"%050d"}`+"\n", i, i)
	}
	g.ingest(body.String())
	seen, cursor := 0, ""
	for pages := 0; pages == 0 || cursor != ""; pages++ {
		got := get[page](g, "GET /api/v1/query?forward&limit=1300&cursor="+cursor, "")
		for _, r := range got.Records {
			if r.Msg != fmt.Sprint("number ", seen) || r.Device != "127.0.0.1" {
				t.Fatalf("record %d is %+v", seen, r)
			}
			seen++
		}
		cursor = got.Next
	}
	if seen != 3000 {
		t.Errorf("got %d records", seen)
	}
	if response, _ := g.ask("GET /api/v1/query?output=text&limit=1", ""); response.Header.Get(nextHeader) == "" {
		t.Error("a short answer has no cursor in its headers")
	}
	if response, _ := g.ask("GET /api/v1/query?output=text&limit=2000", ""); response.Trailer.Get(nextHeader) == "" {
		t.Error("a long answer has no cursor in its trailers")
	}
}

func TestMistakesAreExplained(t *testing.T) {
	g := start(t)
	g.refuses(400, "devcie: unknown parameter", "GET /api/v1/query?devcie=a", "")
	g.refuses(400, "unknown parameter", "GET /api/v1/status?verbose=1", "")
	g.refuses(400, "is not a time", "GET /api/v1/query?since=soon", "")
	g.refuses(400, "takes one value", "GET /api/v1/query?limit=1&limit=2", "")
	g.refuses(400, "percent-encoding", "GET /api/v1/query?q=100%", "")
	g.refuses(400, "no cold tier", "POST /api/v1/flush", "")
	g.refuses(400, "not one of", "POST /api/v1/ingest?format=xml", "a")
	g.refuses(404, "no route", "GET /api/v2/query", "")
	g.refuses(405, "takes GET or POST", "PUT /api/v1/sql", "")
	g.refuses(405, "takes POST", "GET /api/v1/ingest", "")
}

func TestClosedStoreAsksForARetry(t *testing.T) {
	g := start(t)
	if err := g.api.Close(); err != nil {
		t.Fatal(err)
	}
	if g.refuses(503, "closed", "POST /api/v1/ingest", "a\n").Header.Get("Retry-After") == "" {
		t.Error("no Retry-After")
	}
}

func TestGuard(t *testing.T) {
	g := start(t)
	const status = "GET /api/v1/status"
	g.refuses(403, "another site", "POST /api/v1/ingest", "a\n", "Origin", "https://example.com")
	g.refuses(403, "another site", "POST /api/v1/ingest", "a\n", "Origin", "null")
	g.refuses(403, "another site", status, "", "Sec-Fetch-Site", "same-site")
	g.refuses(403, "only to localhost", status, "", "Host", "localhost.example.com")
	get[api.Status](g, status, "", "Host", "localhost:1234", "Origin", "http://localhost:1234")
	get[api.Status](g, status, "", "Host", "[::1]:9480")

	tokens := access.Tokens{}
	tokens.Add("secret", &access.Grant{Rights: access.All})
	g.port.SetCredentials(port.Credentials{Tokens: tokens})
	g.refuses(401, "token", status, "")
	g.refuses(401, "token", "POST /api/v1/ingest", "a\n", "Authorization", "Bearer secre")
	get[api.Status](g, status, "", "Authorization", "Basic dXNlcjpzZWNyZXQ=")
	if got := get[api.Status](g, status, "", "Authorization", "Bearer secret", "Host", "gateway"); got.Records != 0 {
		t.Errorf("refused requests stored %d records", got.Records)
	}
	if response, _ := g.ask("GET /health", ""); response.StatusCode != http.StatusOK {
		t.Errorf("health: %s", response.Status)
	}
}
