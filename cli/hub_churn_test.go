package cli_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/testkit"
)

const churnBatch = 40

// churnRecords is one batch of a gateway. No two records of the fleet have one time, and every gateway has the same devices.
func churnRecords(gateway, batch int) string {
	var lines strings.Builder
	for n := batch * churnBatch; n < (batch+1)*churnBatch; n++ {
		// Some arrive late, so that what is uploaded and what is not overlap in time.
		ts := time.Date(2026, 3, 1, 0, 0, n-n%7/6*500, gateway*1000+n%7*100_000, time.UTC)
		fmt.Fprintf(&lines, `{"ts":%q,"device":"pump-%d","level":%q,"msg":"%s after %d ms","site":"gw-%02d","n":%d,"temp":%d,"net":{"rssi":%d}}`+"\n",
			ts.Format(time.RFC3339Nano), n%5, []string{"info", "info", "warn", "error"}[n%4], []string{"ok", "timeout", "stalled"}[n%3], n%900, gateway, n, n*7%50, -n%90)
	}
	return lines.String()
}

// While real gateways ingest, merge, flush, restart, lose their link and are killed, each answer of the hub has every
// record that was acknowledged before it, once, unless it names that gateway. At rest it equals one store's.
func TestHubGivesWhatOneStoreGives(t *testing.T) {
	testkit.Slow(t)
	count, faults, pause := 3, 6, 10*time.Millisecond
	if testkit.IsLong() {
		count, faults, pause = 50, 60, 500*time.Millisecond
	}
	h := startHub(t, "file://"+t.TempDir())
	gateways := make([]*gatewaySite, count)
	for i := range gateways {
		gateways[i] = h.invite(fmt.Sprintf("gw-%02d", i), time.Duration(i%5)*20*time.Millisecond, "").start()
	}
	h.awaitGateways(count)

	acknowledged := make([]atomic.Int64, count)
	var enough atomic.Bool
	var load sync.WaitGroup
	t.Cleanup(load.Wait)
	ctx := t.Context()
	for i, g := range gateways {
		load.Go(func() {
			for batch := 0; !enough.Load() && ctx.Err() == nil; batch++ {
				for !post(ctx, fmt.Sprint(g.url.Load(), "/api/v1/ingest"), fmt.Sprint(batch), churnRecords(i, batch)) && ctx.Err() == nil {
					time.Sleep(pause)
				}
				acknowledged[i].Add(churnBatch)
				time.Sleep(pause)
			}
		})
		load.Go(func() {
			for round := i; !enough.Load() && ctx.Err() == nil; round++ {
				time.Sleep(8 * pause)
				post(ctx, fmt.Sprint(g.url.Load(), []string{"/api/v1/compact", "/api/v1/compact", "/api/v1/flush?older_than=0s"}[round%3]), "", "")
			}
		})
	}
	var whole, partial atomic.Int64 // of the answers about one gateway
	for _, check := range []func(*hubSite) (map[string][]int, []api.Gap){numbersByQuery, numbersBySQL} {
		load.Go(func() {
			for !enough.Load() && ctx.Err() == nil && !t.Failed() {
				before := make([]int, count)
				for i := range before {
					before[i] = int(acknowledged[i].Load())
				}
				numbers, gaps := check(h)
				for i, g := range gateways {
					own := slices.Sorted(slices.Values(numbers[g.name]))
					isNamed := slices.ContainsFunc(gaps, func(gap api.Gap) bool { return strings.Contains(gap.Message, g.name) })
					switch distinct := len(slices.Compact(slices.Clone(own))); {
					case distinct < len(own):
						t.Errorf("%s: %d records came twice; the gaps are %v", g.name, len(own)-distinct, gaps)
					case isNamed:
						partial.Add(1)
					case before[i] > 0 && (len(own) < before[i] || own[before[i]-1] != before[i]-1):
						t.Errorf("%s: the answer has %d records, lacks some of the first %d, and does not say so: %v", g.name, len(own), before[i], gaps)
					default:
						whole.Add(1)
					}
				}
			}
		})
	}

	random := rand.New(rand.NewPCG(19, 1))
	for fault := 0; fault < faults && !t.Failed(); fault++ {
		i := random.IntN(count)
		g, goal := gateways[i], acknowledged[i].Load()+2*churnBatch
		h.eventually("acknowledgements", func() bool { return acknowledged[i].Load() >= goal })
		switch fault % 3 {
		case 0:
			g.service.signal(syscall.SIGKILL)
			g.service.exits(-1)
			g.start()
		case 1:
			g.link.Drop()
		default:
			g.service.stop()
			g.start()
		}
	}
	goal := whole.Load() + int64(4*count)
	h.eventually("answers after the last fault", func() bool { return whole.Load() >= goal || t.Failed() })
	enough.Store(true)
	load.Wait()
	if partial.Load() == 0 {
		t.Error("no answer met a fault")
	}

	one := newSite(t)
	one.env = []string{"TZ=UTC"}
	var all strings.Builder
	for i := range gateways {
		for batch := range int(acknowledged[i].Load()) / churnBatch {
			all.WriteString(churnRecords(i, batch))
		}
	}
	one.ingest(all.String()).exits(0)
	h.awaitGateways(count)
	compareWithOneStore(h, one)
	t.Logf("%d gateways, %d faults, %d records; of the answers about a gateway, %d were whole and %d named it", count, faults, strings.Count(all.String(), "\n"), whole.Load(), partial.Load())
}

func numbersByQuery(h *hubSite) (map[string][]int, []api.Gap) {
	var reply struct {
		Records []struct {
			Gateway string
			Fields  struct{ N int }
		}
		api.Omissions
	}
	h.getJSON("/api/v1/query?limit=0", &reply)
	numbers := map[string][]int{}
	for _, r := range reply.Records {
		numbers[r.Gateway] = append(numbers[r.Gateway], r.Fields.N)
	}
	return numbers, reply.Gaps
}

// numbersBySQL reads in no order, and only one field.
func numbersBySQL(h *hubSite) (map[string][]int, []api.Gap) {
	var reply struct {
		Rows [][2]json.RawMessage
		api.Omissions
	}
	h.getJSON("/api/v1/sql?q="+url.QueryEscape("SELECT gateway, n FROM logs ORDER BY n"), &reply)
	numbers := map[string][]int{}
	for _, row := range reply.Rows {
		var gateway string
		var n int
		_, _ = json.Unmarshal(row[0], &gateway), json.Unmarshal(row[1], &n)
		numbers[gateway] = append(numbers[gateway], n)
	}
	return numbers, reply.Gaps
}

// compareWithOneStore asks both the same. In the one store, the field site stands for the gateway.
func compareWithOneStore(h *hubSite, one *site) {
	for _, args := range [][]string{
		{"query", "-o", "raw", "-n", "0"},
		{"query", "-o", "raw", "-n", "0", "--forward", "--not", "stalled", "--device", "pump-1"},
		{"query", "-o", "raw", "--level", "error", "timeout"},
		{"query", "-o", "raw", "-n", "17", "--where", "temp > 45 AND net.rssi < -10", "--until", "2026-03-01T00:02:00Z"},
		{"query", "-o", "raw", "-n", "30", "--where", "gateway <> 'gw-01' AND n % 31 = 0"},
		{"query", "-o", "raw", "--field", "gateway=gw-01", "--forward"},
		{"sql", "-o", "csv", "SELECT gateway AS g, device, count(*), sum(temp), min(ts), last(n) FROM logs GROUP BY 1, 2 ORDER BY 1, 2"},
		{"sql", "-o", "csv", "SELECT gateway AS g, device, count(*), sum(temp), min(ts), last(n) FROM logs GROUP BY 1, 2 ORDER BY 1, 2"}, // from the cache
		{"sql", "-o", "csv", "SELECT level, count(*) FROM logs WHERE msg LIKE 'timeout%' AND temp + n > 60 GROUP BY 1 ORDER BY 1"},
		{"sql", "-o", "csv", "SELECT ts, net, msg FROM logs l WHERE l.temp = 7 ORDER BY ts DESC LIMIT 25"},
		{"sql", "-o", "csv", "SELECT count(*) FROM logs WHERE gateway IN ('gw-00', 'gw-02')"},
		{"sql", "-o", "csv", "DESCRIBE logs"},
	} {
		want := slices.Clone(args)
		for i := range want {
			want[i] = strings.ReplaceAll(want[i], "gateway", "site")
		}
		got := regexp.MustCompile(`(?m)^gateway,.*\n`).ReplaceAllString(h.ask(append(args, "--gateway", "*")...).exits(0), "")
		if h.sameLines(got, one.run(want...)); strings.Count(got, "\n") < 2 {
			h.Fatalf("%q found nothing", args)
		}
	}

	var paged strings.Builder
	for cursor, pages := "", 0; pages < 5; pages++ {
		p := h.ask("query", "-o", "raw", "-n", "33", "--cursor", cursor)
		paged.WriteString(p.exits(0))
		_, cursor, _ = strings.Cut(strings.TrimSpace(p.err.String()), "--cursor ")
	}
	h.sameLines(paged.String(), one.run("query", "-o", "raw", "-n", "165"))

	var devices strings.Builder
	devices.WriteString("g,device,r\n")
	for line := range strings.Lines(h.ask("devices", "-o", "json").exits(0)) {
		var d api.Device
		h.must(json.Unmarshal([]byte(line), &d))
		fmt.Fprintf(&devices, "%s,%s,%d\n", d.Gateway, d.ID, d.Records)
	}
	h.sameLines(devices.String(), one.run("sql", "-o", "csv", "SELECT site AS g, device, count(*) AS r FROM logs GROUP BY 1, 2 ORDER BY 1, 2"))

	counts := regexp.MustCompile(`"count":\d+|"pattern":"[^"]*"`)
	h.sameLines(strings.Join(counts.FindAllString(h.ask("patterns", "-o", "json").exits(0), -1), "\n"), strings.Join(counts.FindAllString(one.run("patterns", "-o", "json"), -1), "\n"))
}
