package server

import (
	"bufio"
	"net/http"
	"strings"
	"testing"

	"edgelog/internal/api"
)

// listen opens a tail. Next returns its events up to the next one with an id, and that id.
func (g gateway) listen(params, lastID string) (next func() (events, id string)) {
	request, _ := http.NewRequestWithContext(g.Context(), http.MethodGet, g.port.URL()+"/api/v1/tail?"+params, nil)
	request.Header.Set(api.BookmarkHeader, lastID)
	response, err := g.client.Do(request)
	if err != nil || response.Header.Get("Content-Type") != "text/event-stream" {
		g.Fatalf("%v, %v", response, err)
	}
	g.Cleanup(func() { _ = response.Body.Close() })
	lines := bufio.NewScanner(response.Body)
	return func() (events, id string) {
		for lines.Scan() {
			if id, isID := strings.CutPrefix(lines.Text(), "id: "); isID && lines.Scan() {
				return events, id
			}
			events += lines.Text() + "\n"
		}
		g.Fatalf("the tail ended after %q: %v", events, lines.Err())
		return "", ""
	}
}

func TestTailSendsEventsAndResumes(t *testing.T) {
	g := start(t)
	g.ingest("hit 1\nhit 2\nmiss\nhit 3\n")
	next := g.listen("q=hit&limit=2&output=raw", "")
	history, id := next()
	g.ingest("hit\revent: forged\n")
	live, _ := next()
	resumed, _ := g.listen("q=hit&output=raw", id)()
	if history != "data: hit 2\n\ndata: hit 3\n" || live != "data: hit\ndata: event: forged\n" || resumed != live {
		t.Errorf("got %q, then %q, and on resuming %q", history, live, resumed)
	}
	if events, _ := g.listen("q=miss", "")(); !strings.HasPrefix(events, `data: {"ts":`) {
		t.Errorf("by default got %q", events)
	}
	g.refuses(http.StatusBadRequest, "not a bookmark", "GET /api/v1/tail", "", api.BookmarkHeader, "x")
	g.refuses(http.StatusBadRequest, "from 0 to 1000", "GET /api/v1/tail?limit=1001", "")
}

func TestContextIsMarkedInTheDocument(t *testing.T) {
	g := start(t)
	g.ingest("a\npanic\nb\nc\nd\npanic\n")
	got := ""
	for _, r := range get[struct {
		Records []struct {
			Msg   string
			Match bool
		}
	}](g, "GET /api/v1/query?q=panic&context=1&forward", "").Records {
		if got += r.Msg + " "; r.Match != (r.Msg == "panic") {
			t.Errorf("%+v is marked wrongly", r)
		}
	}
	if got != "a panic b d panic " {
		t.Errorf("got %q", got)
	}
}

func TestViewsResumeWhereTheyBrokeOff(t *testing.T) {
	g := start(t)
	g.ingest("a\npanic\nb\nhalt\nc\npanic\nd\ne\nf\nhalt\nhalt\n")
	for _, view := range []string{"not=a&context=1", "q=halt&before_context=2", "collapse=1h"} {
		line := "GET /api/v1/query?output=text&" + view
		_, whole := g.ask(line, "")
		response, begun := g.ask(line+"&limit=2", "")
		if _, rest := g.ask(line, "", api.ResumeHeader, "0 "+response.Header.Get(nextHeader)); begun+rest != whole {
			t.Errorf("%s: got\n%sand then\n%swant\n%s", view, begun, rest, whole)
		}
	}
}
