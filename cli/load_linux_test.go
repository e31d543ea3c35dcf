package cli_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"edgelog/internal/testkit"
)

// TestFullLoadStaysInBudget has twelve senders of large bodies, then a merge, and readers throughout.
func TestFullLoadStaysInBudget(t *testing.T) {
	if !testkit.IsLong() || underRaceDetector() {
		t.Skip("it needs EDGELOG_LONG=1, and no race detector")
	}
	random := rand.NewChaCha8([32]byte{})
	noise := func(length int) func(int) string {
		return func(int) string {
			noise := make([]byte, length/4*3)
			_, _ = random.Read(noise)
			return base64.StdEncoding.EncodeToString(noise)
		}
	}
	short := func(i int) string {
		return fmt.Sprintf(`{"device":"pump-%d","msg":"took %d ms","trace":"%x"}`, random.Uint64()%50_000, i, random.Uint64())
	}
	repeated := func(format, element string, times int) func(int) string {
		return func(i int) string { return fmt.Sprintf(format, i, strings.Repeat(element, times)) }
	}
	wide := func(keys int, key func(record, k int) int) func(int) string {
		return func(i int) string {
			var line strings.Builder
			for k := range keys {
				fmt.Fprintf(&line, `"key_%d":%d,`, key(i, k), random.Uint64()%1000)
			}
			return fmt.Sprintf(`{%s"device":"pump-%d"}`, line.String(), i%50)
		}
	}
	scans := []string{"query?limit=20", "query?q=abc&limit=5000", "query?limit=0", "patterns",
		"sql?q=" + url.QueryEscape("SELECT device, max(length(msg)) FROM logs GROUP BY device")}
	for _, load := range []struct {
		name    string
		record  func(int) string
		records int
		readers int
	}{
		{"900 KiB records", noise(900 << 10), 8, 0},
		{"short records and readers", short, 50_000, 10},
		{"900 KiB records and readers", noise(900 << 10), 8, 10},
		{"200 KiB records and readers", noise(200 << 10), 36, 10},
		{"50 KiB records and readers", noise(50 << 10), 144, 10},
		{"4 KiB records and readers", noise(4 << 10), 1800, 10},
		{"1 KiB records and readers", noise(1 << 10), 7200, 10},
		{"equal words and readers", repeated(`{"n":%d,"a":[%s""]}`, `"word",`, 1000), 800, 10},
		{"equal words in a text and readers", repeated(`{"n":%d,"msg":"%s"}`, "word ", 1000), 1400, 10},
		{"booleans and readers", repeated(`{"n":%d,"a":[%strue]}`, "true,false,", 5000), 120, 10},
		{"300 of 900 keys and readers", wide(300, func(_, k int) int { return 3*k + int(random.Uint64()%3) }), 1200, 10},
		{"unique keys and readers", wide(20, func(i, k int) int { return 20*i + k }), 1500, 10},
	} {
		t.Run(load.name, func(t *testing.T) {
			k := &soak{site: newSite(t), counts: map[string]int{}}
			k.useRealProgram()
			k.server, k.url = k.serve()
			var lines, entries []string
			for i := range load.records {
				lines = append(lines, load.record(i))
				entries = append(entries, fmt.Sprintf(`["0",%q]`, lines[i]))
			}
			paths := []string{"/api/v1/ingest", "/loki/api/v1/push"}
			bodies := []string{strings.Join(lines, "\n"), `{"streams":[{"values":[` + strings.Join(entries, ",") + `]}]}`}

			ctx, stop := context.WithCancel(t.Context())
			var readers, senders sync.WaitGroup
			for i := range load.readers {
				repeat(ctx, &readers, 100*time.Millisecond, func(int) {
					if response, err := http.Get(k.url + "/api/v1/" + scans[i%len(scans)]); err == nil {
						_, _ = io.Copy(io.Discard, response.Body)
						_ = response.Body.Close()
					}
				})
			}
			for i := range 12 {
				senders.Go(func() {
					// A refusal may reach a sender that is still sending as a broken connection.
					for began := time.Now(); k.deliver(fmt.Sprint(paths[i%2], "?idempotency_key=", i), bodies[i%2]) != nil && time.Since(began) < hangTime/2; {
					}
				})
			}
			senders.Wait()
			k.compact(0)
			stop()
			readers.Wait()
			peak, stored := figure(k.server.proc("status"), "VmHWM"), k.sourceStatus().Records
			if t.Logf("peak %.1f MiB", float64(peak)/1024); peak > budgetKiB || stored != int64(12*load.records) {
				t.Errorf("%d records are stored, and the peak may be %d MiB", stored, budgetKiB>>10)
			}
		})
	}
}

// Release 0.1.0 left this folder with a head of 8 million array elements, which it could neither read nor seal.
func TestRecoveringAHeavyHeadStaysInBudget(t *testing.T) {
	if !testkit.IsLong() || underRaceDetector() {
		t.Skip("it needs EDGELOG_LONG=1, and no race detector")
	}
	k := &soak{site: newSite(t), counts: map[string]int{}}
	k.useRealProgram()
	k.must(os.CopyFS(k.data, os.DirFS("../internal/storage/testdata/unsealable-0.1.0")))
	k.server, k.url = k.serve()
	before := k.ask(http.MethodGet, "/api/v1/query?limit=0&output=raw")
	k.compact(0)
	after := k.ask(http.MethodGet, "/api/v1/query?limit=0&output=raw")
	k.run("export", "--to", "file://"+t.TempDir())
	peak, lines := figure(k.server.proc("status"), "VmHWM"), strings.Count(string(after), "\n")
	if t.Logf("peak %.1f MiB", float64(peak)/1024); peak > budgetKiB || lines != 8000 || string(before) != string(after) {
		t.Errorf("%d records came back, and the peak may be %d MiB", lines, budgetKiB>>10)
	}
}

// TestTheLargestGroupingStaysInBudget has SQL take all the memory that it may, beside senders at full speed and an export.
func TestTheLargestGroupingStaysInBudget(t *testing.T) {
	if !testkit.IsLong() || underRaceDetector() {
		t.Skip("it needs EDGELOG_LONG=1, and no race detector")
	}
	const senders, rounds, records = 4, 4, 100_000
	k := &soak{site: newSite(t), counts: map[string]int{}}
	k.useRealProgram()
	k.server, k.url = k.serve()
	var body strings.Builder
	for i := range records {
		fmt.Fprintf(&body, "{\"device\":\"pump-%d\",\"msg\":\"took %d ms\",\"trace\":\"%x\"}\n", i%1000, i, rand.Uint64())
	}
	ctx, stop := context.WithCancel(t.Context())
	var reading, sending sync.WaitGroup
	repeat(ctx, &reading, 100*time.Millisecond, func(int) {
		_, _ = k.request(ctx, http.MethodGet, "/api/v1/sql?q="+url.QueryEscape("SELECT trace, ts, count(*), max(msg) FROM logs GROUP BY 1, 2"), "") // it is soon refused
	})
	for range senders {
		sending.Go(func() {
			for range rounds {
				if err := k.deliver("/api/v1/ingest", body.String()); err != nil {
					t.Error(err)
				}
			}
		})
	}
	k.run("export", "--to", "file://"+t.TempDir())
	sending.Wait()
	stop()
	reading.Wait()
	peak, stored := figure(k.server.proc("status"), "VmHWM"), k.sourceStatus().Records
	if t.Logf("peak %.1f MiB", float64(peak)/1024); peak > budgetKiB || stored != senders*rounds*records {
		t.Errorf("%d records are stored, and the peak may be %d MiB", stored, budgetKiB>>10)
	}
}
