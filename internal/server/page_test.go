package server

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/storage/scan"
	"edgelog/internal/web/browse"
)

const pageRoutes = "GET /api/v1/page/"

func TestHistogramCountsLikeALoop(t *testing.T) {
	g, random := start(t), rand.New(rand.NewPCG(1, 2))
	type event struct {
		at            int64
		device, level string
	}
	var events []event
	begin := time.Date(2021, 3, 27, 0, 0, 0, 0, time.UTC).UnixMilli()
	for batch := range 3 {
		var body strings.Builder
		for range 500 {
			e := event{begin + random.Int64N(1<<(20+5*batch)), fmt.Sprint("d", random.IntN(5)), []string{"", "info", "error", "fatal"}[random.IntN(4)]}
			events = append(events, e)
			fmt.Fprintf(&body, `{"ts":%d,"device":%q,"level":%q}`+"\n", e.at, e.device, e.level)
		}
		if g.ingest(body.String()); batch == 1 {
			g.ask("POST /api/v1/compact", "")
		}
	}
	for round := range 30 {
		since, until, bars := int64(0), int64(1<<62), 1+random.IntN(200)
		params := fmt.Sprint("histogram?timezone=Asia/Kolkata&limit=", bars)
		if round > 0 {
			since = begin + random.Int64N(1<<random.IntN(30))
			until = since + 1 + random.Int64N(1<<random.IntN(32))
			params += fmt.Sprintf("&since=%d&until=%d", since, until)
		}
		got := get[browse.Histogram](g, pageRoutes+params, "")
		start, length := got.Edges[0], int64(len(got.Edges)-1)
		if length > int64(bars)+1 || (start+19_800_000)%got.Step != 0 {
			t.Errorf("%s: %d bars of %d ms from %d", params, length, got.Step, start)
		}
		levels, errors := map[string][]int64{}, map[string]int64{}
		for _, e := range events {
			if level := cmp.Or(e.level, "none"); since <= e.at && e.at < until {
				if levels[level] == nil {
					levels[level] = make([]int64, length)
				}
				if levels[level][(e.at-start)/got.Step]++; level == "error" || level == "fatal" {
					errors[e.device]++
				}
			}
		}
		for _, culprit := range got.Culprits {
			if errors[culprit.Device] == culprit.Errors {
				delete(errors, culprit.Device)
			}
		}
		if !reflect.DeepEqual(got.Levels, levels) || len(errors) > 0 {
			t.Fatalf("%s: got %v and %v; want %v, and also %v", params, got.Levels, got.Culprits, levels, errors)
		}
	}
}

func TestDayBarsFollowAChangeOfTheClocks(t *testing.T) {
	g := start(t)
	g.ingest(`{"ts":"2021-03-27T23:30:00+01:00"}` + "\n" + `{"ts":"2021-03-29T00:30:00+02:00"}`)
	got := get[browse.Histogram](g, pageRoutes+"histogram?timezone=Europe/Paris&since=2021-03-27&until=2021-03-30&limit=3", "")
	if !slices.Equal(got.Levels["none"], []int64{1, 0, 1}) || got.Edges[2]-got.Edges[1] != (23*time.Hour).Milliseconds() {
		t.Errorf("got %+v", got)
	}
}

func TestHistogramTakesAnyRange(t *testing.T) {
	g := start(t)
	for _, body := range []string{"", `{"ts":"2021-01-01T00:00:00Z"}` + "\nnow"} {
		want := int64(g.ingest(body).Accepted)
		for _, params := range []string{"", "since=1970-01-01", "since=1700-01-02&until=2250-01-01", "until=2200-01-01", "since=50y&limit=0"} {
			if got := get[browse.Histogram](g, pageRoutes+"histogram?"+params, ""); got.Total != want || got.Later != 0 {
				t.Errorf("%s: got %d, %d of them later; want %d", params, got.Total, got.Later, want)
			}
		}
		for _, params := range []string{"since=2200-01-01", "until=1960-01-01", "since=2022-01-01&until=2022-01-01"} {
			if got := get[browse.Histogram](g, pageRoutes+"histogram?"+params, ""); got.Total != 0 || got.Until <= got.Since {
				t.Errorf("%s: got %+v", params, got)
			}
		}
	}
}

func TestEachRowLeadsToItsOwnRecord(t *testing.T) {
	g := start(t)
	line := func(i int) string {
		return fmt.Sprintf(`{"ts":"2021-01-01T00:00:00Z","device":"a","msg":"%d%s","n":{"id":9007199254740993,"t":23.50},"l":[1]}`, i, strings.Repeat("é", 300))
	}
	for i := range 6 {
		if g.ingest(line(i)); i == 2 {
			g.ask("POST /api/v1/compact", "")
		}
	}
	rows := get[browse.List](g, pageRoutes+"rows?forward", "").Rows
	fields := []browse.Field{{Name: "n.id", Value: "9007199254740993", Kind: "number"}, {Name: "n.t", Value: "23.50", Kind: "number"}, {Name: "l", Value: "[1]", Kind: "json"}}
	if len(rows) != 6 {
		t.Fatalf("got %d rows", len(rows))
	}
	for i, row := range rows {
		if want := fmt.Sprint(i, strings.Repeat("é", 119), "…"); row.Msg != want || row.Preview != "n.id=9007199254740993 n.t=23.50 l=[1]" {
			t.Errorf("row %d is %+v", i, row)
		}
		whole := get[browse.Detail](g, pageRoutes+"record?device=a&cursor="+row.Place, "").Record
		if whole == nil || whole.Raw != line(i) || !slices.Equal(whole.Fields, fields) {
			t.Errorf("record %d is %+v", i, whole)
		}
	}
	if other := get[browse.Detail](g, pageRoutes+"record?device=b&cursor="+rows[0].Place, ""); other.Record != nil {
		t.Errorf("another device has %+v", other.Record)
	}
	g.refuses(http.StatusBadRequest, "place of a row", pageRoutes+"record", "")
	g.refuses(http.StatusBadRequest, "view: unknown parameter", pageRoutes+"tail?view=pumps", "") // it would show every record
}

func TestFleetListsTheFirstAndCountsAll(t *testing.T) {
	g := start(t)
	var body strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&body, `{"ts":%d,"device":"Pump-%03d","level":%q}`+"\n", time.Now().Unix()-int64(i*7%1000)*3600, i, []string{"error", "info", "info", "info"}[i%4])
	}
	g.ingest(body.String())
	all := get[api.DeviceList](g, "GET /api/v1/devices?sort=last&reverse", "").Devices
	got := get[browse.Fleet](g, pageRoutes+"fleet?sort=last&reverse&limit=7&silent=0s&show=silent&match=pUMP", "")
	if !slices.Equal(got.Devices, all[:7]) || got.Total != 1000 || got.WithErrors != 250 || got.Silent != 1000 || got.Picked != 1000 {
		t.Errorf("got %+v", got)
	}
	// However old their stamps are, all the records have just arrived.
	if got := get[browse.Fleet](g, pageRoutes+"fleet?silent=1d&show=silent", ""); got.Total != 1000 || got.Silent != 0 || got.Picked != 0 {
		t.Errorf("got %+v", got)
	}
	g.refuses(http.StatusBadRequest, "from 1 to 2000", pageRoutes+"fleet?limit=0", "")
}

func TestSkippingTheColdTierTouchesNoObject(t *testing.T) {
	g, tier := start(t), t.TempDir()
	g.ingest(`{"ts":"2021-01-01T00:00:00Z","device":"a","msg":"old"}`)
	g.overSocket().ask("POST /api/v1/flush?cold="+url.QueryEscape("file://"+tier), "")
	g.ingest(`{"device":"a","msg":"new"}`)
	if err := os.RemoveAll(tier); err != nil { // any read would now fail, and say so
		t.Fatal(err)
	}
	if got := get[browse.Histogram](g, pageRoutes+"histogram", ""); got.Since != 1609459200000 {
		t.Errorf("with the cold tier, all time starts at %d", got.Since)
	}
	for _, route := range []string{"page/rows?", "page/histogram?", "query?B=1&", "patterns?new_since=1h&", "sql?q=SELECT+absent+FROM+logs&"} {
		end := get[api.End](g, "GET /api/v1/"+route+"cold_limit=skip", "")
		if len(end.Gaps) != 1 || !slices.Equal(end.Incomplete, []string{end.Gaps[0].Message}) {
			t.Fatalf("%s: the reply ends with %+v", route, end)
		}
		if gap := end.Gaps[0]; gap.Cause != scan.ColdSkipped || gap.Stream != "logs" || gap.Records != 1 || gap.Oldest.Year() != 2021 ||
			!strings.HasSuffix(gap.Message, "the cold tier was skipped") {
			t.Errorf("%s: the gap is %#v", route, gap)
		}
		if gaps := get[api.End](g, "GET /api/v1/"+route, "").Gaps; len(gaps) != 1 || gaps[0].Cause != scan.Unreachable {
			t.Errorf("%s: with the tier gone, the gaps are %#v", route, gaps)
		}
	}
}

func TestThePageIsToldOfEveryArrival(t *testing.T) {
	g := start(t)
	next := ""
	poll := func() (all browse.Arrivals) {
		_, body := g.ask(pageRoutes+"tail?since=15m", "", api.BookmarkHeader, next)
		lines := json.NewDecoder(strings.NewReader(body))
		for lines.More() {
			var line browse.Arrivals
			if err := lines.Decode(&line); err != nil {
				t.Fatal(err)
			}
			all.Rows, all.Skipped, next = append(all.Rows, line.Rows...), all.Skipped+line.Skipped, cmp.Or(line.Next, next)
		}
		return all
	}
	g.ingest("before")
	if got := poll(); len(got.Rows) > 0 || next == "" {
		t.Fatalf("it starts with %+v", got)
	}
	var body strings.Builder
	for i := range 2500 {
		fmt.Fprintf(&body, `{"ts":%d,"msg":"%d"}`+"\n", 1600000000+i, i)
	}
	g.ingest(body.String())
	g.ask("POST /api/v1/compact", "")
	if got := poll(); len(got.Rows)+got.Skipped != 2500 || got.Rows[len(got.Rows)-1].Msg != "2499" {
		t.Errorf("got %d rows, and %d were skipped", len(got.Rows), got.Skipped)
	}
	if got := poll(); len(got.Rows) > 0 {
		t.Errorf("%d rows came again", len(got.Rows))
	}
}
