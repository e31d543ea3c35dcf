package server

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"edgelog/internal/api"
	"edgelog/internal/testkit/storetest"
)

func (g gateway) restart() gateway {
	g.Helper()
	if err := g.api.Close(); err != nil {
		g.Fatal(err)
	}
	return startIn(g.T, g.api.config.Load().Data)
}

func (g gateway) holds(want int64, when string) {
	if g.Helper(); g.records() != want {
		g.Errorf("%s: %d records are stored, want %d", when, g.records(), want)
	}
}

func TestRetriedShipmentsAreStoredOnce(t *testing.T) {
	for _, count := range []int{1, 2500} {
		for _, c := range cargoes(count)[1:] {
			g := start(t)
			g.ship(c)
			g.ship(c)
			g.holds(int64(count), c.name+" twice")
			g = g.restart()
			g.ship(c)
			g.holds(int64(count), c.name+" after a restart")
			if err := storetest.Seal(t, g.api.store); err != nil {
				t.Fatal(err)
			}
			g = g.restart()
			g.ship(c)
			g.holds(int64(count), c.name+" after a seal and a restart")
		}
	}
}

func TestShipmentsThatMayBeNewAreAllStored(t *testing.T) {
	loki := func(params, stamp string) cargo {
		return cargo{"loki", lokiPush + params, asJSON, `{"streams":[{"values":[["` + stamp + `","door open"]]}]}`}
	}
	otlp := func(members string) cargo {
		return cargo{"otlp", otlpLogs, asJSON, `{"resourceLogs":[{"scopeLogs":[{"logRecords":[{` + members + `"body":{"stringValue":"door open"}}]}]}]}`}
	}
	bulk := func(action, document string) cargo {
		return cargo{"bulk", "POST /_bulk", asJSON, action + "\n" + document + "\n"}
	}
	now, stamped := fmt.Sprint(int64(firstTime)), `{"ts":1750000000,"msg":"door open"}`
	for name, pair := range map[string][2]cargo{
		"no time in OTLP":      {otlp(""), otlp("")},
		"no time in bulk":      {bulk(`{"index":{}}`, `{"msg":"door open"}`), bulk(`{"index":{}}`, `{"msg":"door open"}`)},
		"a clock that is lost": {loki("", "5000000000"), loki("", "5000000000")},
		"another device":       {loki("?device=a", now), loki("?device=b", now)},
		"another type":         {loki("?type=a", now), loki("?type=b", now)},
		"another stream":       {loki("?stream=a", now), loki("?stream=b", now)},
		"another severity":     {otlp(`"timeUnixNano":"` + now + `","severityNumber":9,`), otlp(`"timeUnixNano":"` + now + `","severityNumber":17,`)},
		"another id to create": {bulk(`{"create":{"_id":"1"}}`, stamped), bulk(`{"create":{"_id":"2"}}`, stamped)},
		"another id to index":  {bulk(`{"index":{"_id":"1"}}`, stamped), bulk(`{"index":{"_id":"2"}}`, stamped)},
		"another index":        {bulk(`{"create":{"_index":"a","_id":"1"}}`, stamped), bulk(`{"create":{"_index":"b","_id":"1"}}`, stamped)},
		"a new version":        {bulk(`{"index":{"_id":"1"}}`, stamped), bulk(`{"index":{"_id":"1"}}`, `{"msg":"door shut"}`)},
	} {
		g := start(t)
		g.ship(pair[0])
		g.ship(pair[1])
		g.holds(2, name)
	}
}

func TestAnIdempotencyKeyDecidesWhatIsARetry(t *testing.T) {
	for _, c := range cargoes(3)[1:] {
		g := start(t)
		for _, key := range []string{"one", "one", "two"} {
			g.ship(c, "Idempotency-Key", key)
		}
		g.holds(6, c.name)
	}
}

// create sends a document with no time under each id, and gives the status of each item.
func (g gateway) create(ids ...string) (statuses []int) {
	g.Helper()
	var body strings.Builder
	for _, id := range ids {
		device := "pump"
		if strings.HasSuffix(id, "!") { // past the limit
			id, device = id[:len(id)-1], strings.Repeat("x", 1000)
		}
		fmt.Fprintf(&body, `{"create":{"_id":%q}}`+"\n"+`{"device":%q,"msg":"door open"}`+"\n", id, device)
	}
	answer := get[struct {
		Errors bool
		Items  []struct{ Create struct{ Status int } }
	}](g, "POST /logs/_bulk", body.String())
	for _, item := range answer.Items {
		statuses = append(statuses, item.Create.Status)
	}
	if answer.Errors != (slices.Max(statuses) > 201) {
		g.Errorf("errors is %t with the statuses %v", answer.Errors, statuses)
	}
	return statuses
}

func TestBulkCreatesAnIDOnce(t *testing.T) {
	g := start(t)
	got := [][]int{g.create("a", "b", "a", "c!"), g.create("b", "d!", "c")}
	g = g.restart()
	got = append(got, g.create("e", "a", "c"), g.create("f"))
	if want := "[[201 201 409 400] [409 400 201] [201 409 409] [201]]"; fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
	g.holds(5, "in turn")

	var senders sync.WaitGroup
	for sender := range 4 {
		senders.Go(func() {
			for i := range 20 {
				g.create(fmt.Sprint("shared ", i), fmt.Sprint("own ", sender, " ", i))
			}
		})
	}
	senders.Wait()
	g.holds(5+20+4*20, "at once")
}

func TestDeletedRecordsCanBeShippedAgain(t *testing.T) {
	for _, restarts := range []bool{false, true} {
		g, c := start(t), cargoes(3)[2]
		g.ship(c)
		g.create("a")
		get[api.DeleteResult](g.overSocket(), "POST /api/v1/delete?device=pump*", "")
		g.holds(0, "deleted")
		if restarts {
			g = g.restart()
		}
		g.ship(c)
		g.create("a")
		g.holds(4, "sent again")
	}
}
