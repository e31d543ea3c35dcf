package server

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"edgelog/internal/testkit/storetest"
)

// Each line starts with its name, or has it as its message.
const labelledPush = `{"streams":[
	{"stream":{"job":"varlogs","env":"prod","host":"gw"},"values":[["1740787201000000000","A"],["1740787202000000000","B",{"trace.id":"7f"}]]},
	{"stream":{"job":"varlogs","env":"dev","host":"gw"},"values":[["1740787203000000000","C"]]},
	{"stream":{"job":"api","env":"prod","host":"gw"},"values":[
		["1740787204000000000","{\"msg\":\"D\",\"env\":\"prod\"}"],["1740787205000000000","{\"msg\":\"E\",\"env\":\"dev\"}"]]},
	{"stream":{"job":"docker","stream":"stderr","level":"WARNING","device":"gw"},"values":[["1740787206000000000","F"]]}]}`

func eachTierWithLabels(t *testing.T, test func(g gateway)) {
	g := start(t)
	g.ship(cargo{"loki", lokiPush, asJSON, labelledPush})
	g.ingest(`{"ts":1740787207,"device":"gw","level":"warn","msg":"G","env":"prod"}`) // a field, and no label
	test(g)
	if err := storetest.Seal(t, g.api.store); err != nil {
		t.Fatal(err)
	}
	test(g)
	get[struct{}](g.overSocket(), "POST /api/v1/flush?older_than=0s&cold=file://"+t.TempDir(), "")
	test(g)
}

type lokiResult struct {
	Warnings []string
	Data     struct {
		Result []struct {
			Stream, Metric map[string]string
			Values         [][2]string
			Value          [2]any
		}
	}
}

func TestPushedLabelsSelectLines(t *testing.T) {
	eachTierWithLabels(t, func(g gateway) {
		for query, want := range map[string]string{
			`{job="varlogs"}`:                           "ABC",
			`{env="prod"}`:                              "ABDE",
			`{env!="prod"}`:                             "CFG",
			`{job=~"var.*|api", env!~"d.+"}`:            "ABDE",
			`{env=""}`:                                  "FG",
			`{trace_id="7f"}`:                           "B",
			`{host="gw"} | env="dev" or job="api"`:      "CDE",
			`{job="api"} | json | env="prod"`:           "DE",
			`{job="api"} | json | env_extracted="dev"`:  "E",
			`{job="varlogs"} | drop env | env=""`:       "ABC",
			`{stream="stderr"}`:                         "F",
			`{stream!="stderr"}`:                        "ABCDEG",
			`{stream="logs"}`:                           "ABCDEFG",
			`{level="WARNING"}`:                         "F",
			`{level=~"WARNING|error"}`:                  "F",
			`{level="warn"}`:                            "FG",
			`{device="gw", device_label="gw"} |= "F"`:   "F",
			`{job="varlogs", env="prod", missing!="x"}`: "AB",
		} {
			var names []string
			for _, stream := range get[lokiResult](g, lokiGet("query_range", query, minute), "").Data.Result {
				for _, line := range stream.Values {
					names = append(names, string(line[1][strings.IndexAny(line[1], "ABCDEFG")]))
				}
			}
			if slices.Sort(names); strings.Join(names, "") != want {
				t.Errorf("%s: got %v, want %s", query, names, want)
			}
			counts := get[lokiResult](g, lokiGet("query", "sum(count_over_time("+query+"[1m]))", "&time=1740787230"), "")
			if got := counts.Data.Result; len(got) != 1 || got[0].Value[1] != fmt.Sprint(len(want)) || counts.Warnings != nil {
				t.Errorf("%s: counted %+v, want %d", query, counts, len(want))
			}
		}
	})
}

func TestPushedLabelsAreListed(t *testing.T) {
	const (
		own = `"device":"gw","env":"dev","host":"gw","job":"varlogs","module":"varlogs","stream":"logs"`
		at  = "&time=1740787230"
	)
	eachTierWithLabels(t, func(g gateway) {
		for line, want := range map[string]string{
			lokiGet("labels", "", minute):                        `["device","env","host","job","level","level_label","module","stream","stream_label","trace_id","type"]`,
			lokiGet("labels", `{env="dev"}`, minute):             `["device","env","host","job","level","module","stream","type"]`,
			lokiGet("label/job/values", "", minute):              `["api","docker","varlogs"]`,
			lokiGet("label/env/values", `{job="api"}`, minute):   `["prod"]`,
			lokiGet("series", "", minute+`&match[]={env="dev"}`): `[{` + own + `}]`,
			lokiGet("query_range", `{env="dev"}`, minute):        `[{"stream":{` + own + `},"values":[["1740787203000000000","C"]]}]`,
			lokiGet("query", `sum by (env) (count_over_time({job=~".+"}[1m]))`, at): `[{"metric":{},"value":[1740787230,"1"]},` +
				`{"metric":{"env":"dev"},"value":[1740787230,"1"]},{"metric":{"env":"prod"},"value":[1740787230,"4"]}]`,
		} {
			if _, got := g.ask(line, ""); !strings.Contains(got, want) {
				t.Errorf("%s:\ngot  %swant %s", line, got, want)
			}
		}
	})
}

func TestALabelThatTheLineRepeatsSelectsIt(t *testing.T) {
	for _, line := range []string{`{"env":"prod"}`, `env=prod took=5`} {
		g := start(t)
		g.ship(cargo{"loki", lokiPush, asJSON, fmt.Sprintf(`{"streams":[{"stream":{"env":"prod"},"values":[["1740787201000000000",%q]]}]}`, line)})
		for query, want := range map[string]int{`{env="prod"}`: 1, `{env!="prod"}`: 0} {
			if got := get[lokiResult](g, lokiGet("query_range", query, minute), "").Data.Result; len(got) != want {
				t.Errorf("%s on %s: got %v, want %d streams", query, line, got, want)
			}
		}
	}
}

func TestPushedLabelsSelectATail(t *testing.T) {
	g := start(t)
	conn, _, err := websocket.Dial(t.Context(), g.port.URL()+"/loki/api/v1/tail?start=1740787200&query="+url.QueryEscape(`{env="dev"}`), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.CloseNow() }()
	g.ship(cargo{"loki", lokiPush, asJSON, labelledPush})
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	_, got, err := conn.Read(ctx)
	if err != nil || strings.Count(string(got), `"values"`) != 1 || !strings.Contains(string(got), `"env":"dev"`) {
		t.Errorf("got %s, %v", got, err)
	}
}
