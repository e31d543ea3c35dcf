package server

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coder/websocket"
)

const (
	lostLine  = `{"ts":1740787200,"device":"pump-7","level":"W","module":"wifi","msg":"beacon lost"}`
	foundLine = `{"ts":1740787230,"device":"pump-8","type":"pump","msg":"beacon found"}`

	lostLabels  = `{"device":"pump-7","level":"warn","module":"wifi","stream":"logs"}`
	foundLabels = `{"device":"pump-8","stream":"logs","type":"pump"}`
	minute      = "&start=1740787200000000000&end=2025-03-01T00:01:00Z"
)

var (
	lostStream  = fmt.Sprintf(`{"stream":%s,"values":[["1740787200000000000",%q]]}`, lostLabels, lostLine)
	foundStream = fmt.Sprintf(`{"stream":%s,"values":[["1740787230000000000",%q]]}`, foundLabels, foundLine)
)

func lokiGet(route, query, more string) string {
	return "GET /loki/api/v1/" + route + "?query=" + url.QueryEscape(query) + more
}

func TestLokiRepliesHaveTheShapesThatGrafanaReads(t *testing.T) {
	g := start(t)
	g.ingest(lostLine + "\n" + foundLine)
	result := func(kind, list string) string { return `{"resultType":"` + kind + `","result":[` + list + `]}` }
	const histogram = "sum by (level, detected_level) (count_over_time({stream=`logs`} |= `` | drop __error__[30000ms]))"
	for _, c := range [][2]string{
		{lokiGet("query", "vector(1)+vector(1)", "&time=4000000000"), result("vector", `{"metric":{},"value":[4000000000,"2"]}`)},
		{lokiGet("query", "avg(rate({}[40s]))", "&time=1740787230.5"), result("vector", `{"metric":{},"value":[1740787230.5,"0.025"]}`)},
		{lokiGet("query_range", `{stream="logs"}`, minute), result("streams", foundStream+","+lostStream)},
		{lokiGet("query_range", `{stream="logs"}`, minute+"&direction=FORWARD&limit=1"), result("streams", lostStream)},
		{lokiGet("query_range", `{stream="logs"}`, "&start=1740787200&end=1740787230"), result("streams", lostStream)},
		{lokiGet("query_range", `{stream="logs"} |= "Beacon"`, minute), result("streams", "")},
		{lokiGet("query_range", histogram, minute+"&step=30000ms"), result("matrix",
			`{"metric":{},"values":[[1740787230,"1"]]},{"metric":{"detected_level":"warn","level":"warn"},"values":[[1740787200,"1"]]}`)},
		{lokiGet("labels", "", ""), `["device","level","module","stream","type"]`},
		{lokiGet("label/device/values", "", minute), `["pump-7","pump-8"]`},
		{lokiGet("label/module/values", `{device="pump-8"}`, minute), `[]`},
		{lokiGet("series", "", minute+"&match[]={}&match="+url.QueryEscape(`{type="pump"}`)), "[" + lostLabels + "," + foundLabels + "]"},
	} {
		if _, got := g.ask(c[0], ""); got != `{"status":"success","data":`+c[1]+"}\n" {
			t.Errorf("%s:\ngot  %swant data %s", c[0], got, c[1])
		}
	}
	form := "match[]=" + url.QueryEscape(`{type="pump"}`) + minute
	if _, got := g.ask("POST /loki/api/v1/series", form, "Content-Type", "application/x-www-form-urlencoded"); !strings.Contains(got, "["+foundLabels+"]") {
		t.Errorf("by POST got %s", got)
	}
	if stats := get[map[string]int](g, lokiGet("index/stats", "{}", minute), ""); stats["streams"] != 2 || stats["entries"] != 2 || stats["bytes"] == 0 {
		t.Errorf("the stats are %v", stats)
	}
}

func TestLokiRefusesWithTheCause(t *testing.T) {
	g := start(t)
	var lines strings.Builder
	for i := range 5001 {
		fmt.Fprintf(&lines, `{"ts":1740787200,"device":"d%d"}`+"\n", i)
	}
	g.ingest(lines.String())
	for cause, line := range map[string]string{
		"column 8":               lokiGet("query_range", "{device}", ""),
		"start: \"1h\"":          lokiGet("query_range", "{}", "&start=1h"),
		"before the start":       lokiGet("query_range", "{}", "&start=20&end=10"),
		"from 1 to 5000":         lokiGet("query_range", "{}", "&limit=0"),
		"step: \"0\"":            lokiGet("query_range", "rate({}[1m])", "&step=0"),
		"more than 11000 points": lokiGet("query_range", "rate({}[1m])", "&step=1ms"),
		"more than 5000 series":  lokiGet("query_range", "rate({}[1m])", minute),
		"make this a range":      lokiGet("query", "{}", ""),
		"takes a selector":       lokiGet("index/stats", "vector(1)", ""),
		"is a WebSocket":         lokiGet("tail", "{}", ""),
	} {
		g.refuses(http.StatusBadRequest, cause, line, "")
	}
}

func TestLokiWarnsOfWhatItCouldNotRead(t *testing.T) {
	g := start(t)
	g.ingest(lostLine)
	tier := filepath.Join(t.TempDir(), "usb")
	if err := os.Mkdir(tier, 0o755); err != nil {
		t.Fatal(err)
	}
	get[struct{}](g.overSocket(), "POST /api/v1/flush?older_than=0s&cold=file://"+tier, "")
	if err := os.RemoveAll(tier); err != nil {
		t.Fatal(err)
	}
	for _, line := range []string{lokiGet("query_range", "{}", minute), lokiGet("query_range", "rate({}[1m])", minute), lokiGet("series", "", minute)} {
		if warnings := get[struct{ Warnings []string }](g, line, "").Warnings; len(warnings) != 1 || !strings.Contains(warnings[0], "not read") {
			t.Errorf("%s: the warnings are %q", line, warnings)
		}
	}
}

func TestLokiTail(t *testing.T) {
	g := start(t)
	g.ingest(foundLine)
	conn, _, err := websocket.Dial(t.Context(), g.port.URL()+"/loki/api/v1/tail?start=1740787210&query="+url.QueryEscape(`{stream="logs"} |= "beacon"`), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.CloseNow() }()
	for _, stream := range []string{foundStream, lostStream} {
		if _, got, err := conn.Read(t.Context()); err != nil || string(got) != `{"streams":[`+stream+`]}` {
			t.Fatalf("got %s, %v; want %s", got, err, stream)
		}
		if stream == foundStream {
			g.ingest("Beacon\n" + lostLine) // stamped before the start
		}
	}
	_ = g.api.Close()
	if _, _, err := conn.Read(t.Context()); websocket.CloseStatus(err) != websocket.StatusTryAgainLater {
		t.Errorf("after closing got %v", err)
	}
}
