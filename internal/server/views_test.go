package server

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"edgelog/internal/api"
	"edgelog/internal/api/access"
	"edgelog/internal/config"
	"edgelog/internal/server/port"
	"edgelog/internal/view"
)

// configure reloads the gateway with these settings, beside files that are pairs of name and content.
func (g gateway) configure(settings string, files ...string) {
	g.Helper()
	dir := g.TempDir()
	files = append(files, "edgelog.toml", settings)
	for i := 0; i < len(files); i += 2 {
		if err := os.WriteFile(filepath.Join(dir, files[i]), []byte(files[i+1]), 0o600); err != nil {
			g.Fatal(err)
		}
	}
	cfg, err := config.Load(map[string]string{"config": filepath.Join(dir, "edgelog.toml"), "data": g.api.config.Load().Data})
	if err != nil {
		g.Fatal(err)
	}
	g.api.Reload(cfg)
}

// The store searches for a text only if the view cannot have made it.
func TestEveryPieceOfWhatAViewShowsIsFound(t *testing.T) {
	g := start(t)
	g.configure(`views.v.fields = [
		{field = "level"}, {field = "module"}, {field = "mode", enum = {1 = "Cooling"}}, {field = "bits", flags = {0 = "Door open", 1 = "Hot"}},
		{field = "mv", scale = 0.001, unit = "Volt"}, {field = "tags"}, {label = "Span", template = "from {low}~{high}mm"}]`)
	get[struct{}](g, "POST /api/v1/ingest?device=kiln-7&module=burner", `{"lvl":"W","mode":1,"bits":163,"mv":3712,"tags":["red","big"],"low":"ab","high":"yz"}`)
	get[struct{}](g, "POST /api/v1/compact", "")
	const shown = "warn|burner|Cooling|Door open, Hot, 0xa0|3.712 Volt|red, big|from ab~yzmm"
	for _, cell := range strings.Split(shown+"|kiln-7", "|") {
		for from := range cell {
			for to := from + 1; to <= len(cell); to++ {
				g.shows("view=v&q="+url.QueryEscape(cell[from:to]), strings.Replace(shown, "0xa0", "0xa0?", 1))
			}
		}
	}
	g.shows("view=v&q=quench")
}

func (g gateway) ingestTo(stream string, lines ...string) {
	g.Helper()
	get[struct{}](g, "POST /api/v1/ingest?stream="+stream, strings.Join(lines, "\n"))
}

// shows checks the cells of a view's records, oldest first, with a ? after those that are untranslated.
func (g gateway) shows(params string, want ...string) viewPage {
	g.Helper()
	page := get[viewPage](g, "GET /api/v1/query?forward&"+params, "", "Authorization", "Bearer supplier")
	var got []string
	for _, r := range page.Records {
		var cells []string
		for _, c := range r.Cells {
			if cells = append(cells, c.Text); c.Untranslated {
				cells[len(cells)-1] += "?"
			}
		}
		got = append(got, strings.Join(cells, "|"))
	}
	if !slices.Equal(got, want) {
		g.Errorf("%s:\n got %q\nwant %q", params, got, want)
	}
	return page
}

func TestViewsFindFieldsAsQueriesDo(t *testing.T) {
	g := start(t)
	g.configure(`views.v.fields = [{field="device_id"}, {field="level"}, {field="fields.level"}, {field="msg"}, {field="net.ip"},
		{field="rx.rssi", unit="dBm"}, {field="net"}, {field="a.b"}, {field="id"}]`)
	g.ingest(`{"device_id":"a","level":"WARNING","message":"hi","net":{"ip":"10.0.0.1"},"rx":[{"rssi":-1},{"rssi":-2}],"a.b":1,"id":12345678901234567890}
{"device":"b","level":3,"net":null}
plain text`)
	g.shows("view=v", `a|warn|WARNING|hi|10.0.0.1|-1 dBm, -2 dBm|{"ip":"10.0.0.1"}|1|12345678901234567890`, "|3|3||||||", "|||plain text|||||")
}

func TestStreamLookUpTakesTheLatestRecord(t *testing.T) {
	g := start(t)
	g.configure(`[views.v]
		stream = "logs"
		fields = [{field = "site", lookup = {stream = "sites", key = "id", value = "name"}}]`)
	g.ingestTo("sites", `{"ts":"2025-01-02T00:00:00Z","id":1,"name":"new"}`, `{"ts":"2025-01-01T00:00:00Z","id":1,"name":"old"}`,
		`{"ts":"2025-01-03T00:00:00Z","id":1,"note":"no name"}`, `{"ts":"2025-01-01T00:00:00Z","id":11,"name":"eleven"}`)
	g.ingestTo("logs", `{"site":1}`, `{"site":"11"}`, `{"site":"1*"}`, `{"other":1}`)
	g.shows("view=v", "new", "eleven", "1*?", "")
	g.shows("view=v&q=ELEV", "eleven")
	g.shows("view=v&not=new&limit=1", "eleven")

	get[struct{}](g.overSocket(), "POST /api/v1/flush?older_than=30d&cold=file://"+t.TempDir(), "")
	g.shows("view=v&limit=1", "new")
	if page := g.shows("view=v&cold_limit=skip&limit=1", "1?"); page.Incomplete != nil || len(page.Notes) != 1 {
		t.Errorf("a failed look-up gave %+v", page.End)
	}
}

// lookUpService serves answer, and has the view v look the field n up in it.
func lookUpService(g gateway, options string, answer http.HandlerFunc) (requests *atomic.Int64) {
	requests = new(atomic.Int64)
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		answer(w, r)
	}))
	g.Cleanup(service.Close)
	g.configure(fmt.Sprintf(`views.v.fields = [{field = "n", http = {url = "%s/o/{value}?n={value}", token_file = "token", %s}}]`,
		service.URL, options), "token", "secret\r\n")
	return requests
}

func TestServiceLookUpStaysWithItsService(t *testing.T) {
	g := start(t)
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect left the service") }))
	defer elsewhere.Close()
	requests := lookUpService(g, `value = "order.title", timeout = "10s"`, func(w http.ResponseWriter, r *http.Request) {
		n := r.URL.Query().Get("n")
		if r.URL.Path != "/o/"+n || len(r.URL.Query()) != 1 || strings.Count(r.URL.EscapedPath(), "/") != 2 || r.Header.Get("Authorization") != "Bearer secret" {
			t.Errorf("asked for %s with %v", r.URL, r.Header)
		}
		switch n {
		case "away":
			http.Redirect(w, r, elsewhere.URL, http.StatusFound)
		case "moved":
			http.Redirect(w, r, "/o/new?n=new", http.StatusFound)
		case "none":
			http.NotFound(w, r)
		case "html":
			_, _ = fmt.Fprint(w, "<html>")
		case "huge":
			_, _ = fmt.Fprintf(w, `{"order":{"title":"%s"}}`, strings.Repeat("x", 1<<20))
		default:
			_, _ = fmt.Fprintf(w, `{"order":{"title":"<%s>"}}`, n)
		}
	})
	for _, n := range []string{"a b/c?d&e=f#+%ü", "away", "moved", "none", "html", "huge", "..", "x/../y", "moved"} {
		g.ingest(`{"n":"` + n + `"}`)
	}
	for range 2 {
		g.shows("view=v", "<a b/c?d&e=f#+%ü>", "away?", "<new>", "none?", "html?", "huge?", "..?", "x/../y?", "<new>")
		if n := requests.Load(); n != 7 {
			t.Errorf("%d requests; want one for each value that fits a URL, and one redirect", n)
		}
	}
}

func TestServiceThatHangsIsLeftAlone(t *testing.T) {
	g := start(t)
	requests := lookUpService(g, `timeout = "50ms"`, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	var lines, want []string
	for n := range 5000 {
		lines, want = append(lines, fmt.Sprintf(`{"n":%d}`, n)), append(want, fmt.Sprint(n, "?"))
	}
	g.ingestTo("logs", lines...)
	for range 2 {
		if page := g.shows("view=v&limit=0", want...); page.Incomplete != nil || !strings.Contains(page.Notes[0], "in time") {
			t.Errorf("it ends with %+v", page.End)
		}
	}
	if n := requests.Load(); n > 8 {
		t.Errorf("%d requests; want one for each connection at most", n)
	}
}

func TestOldAnswersOutlastAnOutage(t *testing.T) {
	g := start(t)
	var down atomic.Bool
	requests := lookUpService(g, `cache = "0s", timeout = "10s"`, func(w http.ResponseWriter, _ *http.Request) {
		if down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		_, _ = fmt.Fprintln(w, "name")
	})
	g.ingest(`{"n":1}`)
	g.shows("view=v", "name")
	down.Store(true)
	g.shows("view=v", "name")
	g.ingest(`{"n":2}`)
	if g.shows("view=v", "name", "2?"); requests.Load() != 2 {
		t.Errorf("%d requests; want 2", requests.Load())
	}
}

func TestConfinedTokenLearnsOnlyWhatItsViewShows(t *testing.T) {
	g := start(t)
	g.configure(`[views.other]
		fields = [{field = "pin"}]
		[views.v]
		stream = "logs"
		fields = [{field = "bar", unit = "bar"}, {label = "Change", diff = {snapshot = "state", key = "unit", ignore = ["net.key"]}}]`)
	g.ingestTo("logs", `{"device":"rival","unit":1,"bar":9,"state":{"rpm":"hidden"}}`,
		`{"device":"own-1","unit":1,"bar":4,"pin":"hidden bar","level":"warn","state":{"rpm":1,"net":[{"key":"hidden"}]}}`,
		`{"device":"own-1","unit":1,"bar":5,"msg":"hidden","state":{"rpm":2,"net":{"key":"hidden too"}}}`)
	g.shows("view=v&device=own-1&q=hidden+bar", `4 bar|rpm: hidden → 1`)
	tokens := access.Tokens{}
	tokens.Add("supplier", &access.Grant{Rights: access.Read, Views: []string{"v"}, Devices: []string{"own-*"}})
	g.port.SetCredentials(port.Credentials{Tokens: tokens})
	token := []string{"Authorization", "Bearer supplier"}

	both := []string{"4 bar|+ rpm: 1", "5 bar|rpm: 1 → 2"}
	for params, want := range map[string][]string{
		"": both, "device=*": both, "not=hidden": both, "q=bar": both,
		"device=rival": nil, "q=hidden": nil, "q=warn": nil, "field=bar=9": nil, "field=bar=5": both[1:],
	} {
		g.shows("view=v&"+params, want...)
	}
	for _, output := range []string{"json", "text", "csv"} {
		if _, text := g.ask("GET /api/v1/query?view=v&output="+output, "", token...); strings.Contains(text, "hidden") || !strings.Contains(text, "5 bar") {
			t.Errorf("%s: %s", output, text)
		}
	}
	for _, params := range []string{"", "view=other", "view=none", "view=v&field=pin=x", "view=v&field=state.net.key=x", "view=v&field=msg=hidden",
		"view=v&level=warn", "view=v&type=a", "view=v&module=a", "view=v&received_since=1h", "view=v&where=" + url.QueryEscape("pin > 'a'")} {
		g.refuses(http.StatusForbidden, "this token", "GET /api/v1/query?"+params, "", token...)
	}
	for _, params := range []string{"C=1", "A=1", "B=1", "collapse=1s", "meta", "output=raw", "stream=other"} {
		g.refuses(http.StatusBadRequest, "view", "GET /api/v1/query?view=v&"+params, "", token...)
	}
	g.refuses(http.StatusForbidden, "", "GET /api/v1/history", "", token...)
	g.refuses(http.StatusForbidden, "", "GET /api/v1/history/streams", "", token...)
	if list := get[api.ViewList](g, "GET /api/v1/views", "", token...); len(list.Views) != 1 || list.Views[0].Name != "v" {
		t.Errorf("it lists %+v", list)
	}
}

type viewPage struct {
	View    view.Info
	Records []view.Record
	api.End
}
