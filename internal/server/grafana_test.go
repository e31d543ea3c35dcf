package server

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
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
		{lokiGet("query", `sum(count_over_time({level="error"}[1m])) > 0 or vector(0)`, "&time=1740787230"), result("vector", `{"metric":{},"value":[1740787230,"0"]}`)},
		{lokiGet("query", `absent_over_time({device="pump-7"}[10s])`, "&time=1740787230"), result("vector", `{"metric":{"device":"pump-7"},"value":[1740787230,"1"]}`)},
		{lokiGet("patterns", `{service_name="pump-8"}`, minute+"&step=20s"),
			`[{"pattern":"{\"ts\":<_>,\"device\":\"<_>\",\"type\":\"pump\",\"msg\":\"beacon found\"}","samples":[[1740787220,1]]}]`},
		{lokiGet("query_range", `{} |> "{\"ts\":<_>,\"type\":\"pump\"<_>"`, minute), result("streams", foundStream)},
		{lokiGet("label/service_name/values", "", minute), `["pump-7","pump-8"]`},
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

func TestLogsDrilldown(t *testing.T) {
	g := start(t)
	g.ingest(lostLine + "\n" + foundLine + "\n" + foundLine + " \nts=1740787231 device=pump-8 took=1.5s temp=2.5 ok=true")
	field := func(name, kind, parsers string, cardinality int) string {
		return fmt.Sprintf(`{"label":%q,"type":%q,"cardinality":%d,"parsers":%s}`, name, kind, cardinality, parsers)
	}
	for _, c := range [][2]string{
		{lokiGet("detected_labels", `{service_name="pump-8"}`, minute), `{"detectedLabels":[{"label":"device","cardinality":1},` +
			`{"label":"service_name","cardinality":1},{"label":"stream","cardinality":1},{"label":"type","cardinality":1}]}`},
		{lokiGet("detected_fields", `{} |= "took"`, minute), `{"fields":[` + field("device_extracted", "string", `["logfmt"]`, 1) + "," +
			field("ok", "boolean", `["logfmt"]`, 1) + "," + field("temp", "float", `["logfmt"]`, 1) + "," + field("took", "duration", `["logfmt"]`, 1) + "," +
			field("ts", "int", `["logfmt"]`, 1) + `],"limit":1000}`},
		{lokiGet("detected_fields", `{}`, minute+"&limit=1"), `{"fields":[` + field("detected_level", "string", "null", 1) + `],"limit":1}`},
		{lokiGet("detected_field/msg/values", `{}`, minute), `{"values":["beacon found","beacon lost"],"limit":1000}`},
	} {
		if _, got := g.ask(c[0], ""); got != c[1]+"\n" {
			t.Errorf("%s:\ngot  %swant %s", c[0], got, c[1])
		}
	}
	for more, want := range map[string]string{
		"":                                       `{"service_name":"pump-8"} {"service_name":"pump-7"}`,
		"&targetLabels=device,level&limit=1":     `{"device":"pump-8"}`,
		"&targetLabels=level&aggregateBy=labels": `{"level":""}`,
	} {
		_, got := g.ask(lokiGet("index/volume", `{service_name=~".+"}`, minute+more), "")
		var sets []string
		for _, match := range regexp.MustCompile(`"metric":(\{.*?\}),"value":\[1740787260,"[1-9]\d+"\]`).FindAllStringSubmatch(got, -1) {
			sets = append(sets, match[1])
		}
		if strings.Join(sets, " ") != want {
			t.Errorf("the volume with %q is %s", more, got)
		}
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
