package cli_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// A sender numbers its records from 0, and sends a batch of them twice a second.
type sender struct {
	name        string
	batch       int
	kept, lossy bool // not under a retention; sent with no acknowledgement
	line        func(n int64, mark string) string
	send        func(first int64, lines string) error

	offered, acknowledged atomic.Int64
}

func repeat(ctx context.Context, load *sync.WaitGroup, pause time.Duration, do func(turn int)) {
	load.Go(func() {
		for turn := 0; ctx.Err() == nil; turn++ {
			do(turn)
			select {
			case <-ctx.Done():
			case <-time.After(pause):
			}
		}
	})
}

func (k *soak) startSenders(ctx context.Context, load *sync.WaitGroup) {
	reading := func(kind string) func(int64, string) string {
		return func(n int64, mark string) string {
			return fmt.Sprintf(`{"ts":%d,"device":"%s-%d","type":%[2]q,"level":%[4]q,"seq":%d,"msg":"%s took %d ms","temp":%d.5,"trace":"%016x"}`,
				time.Now().UnixMilli(), kind, n%500, []string{"info", "debug", "info", "warn"}[n%4], n, mark, n%97, n%40, uint64(n)*0x9e3779b97f4a7c15)
		}
	}
	syslog := func(n int64, mark string) string {
		return fmt.Sprintf("<%d>1 %s router-%d netd - - - %s link up", 11+n%4, time.Now().Format(time.RFC3339), n%20, mark)
	}
	entry := func(_ int64, mark string) string {
		return fmt.Sprintf(`["%d","%s door opened"]`, time.Now().UnixNano(), mark)
	}
	ingest := func(_ int64, lines string) error { return k.deliver("/api/v1/ingest", lines) }
	k.senders = []*sender{
		{name: "http", batch: 100, kept: true, line: reading("pump"), send: ingest},
		{name: "meter", batch: 30, kept: true, line: reading("meter"), send: ingest},
		{name: "passing", batch: 50, line: reading("passing"), send: ingest},
		{name: "loki", batch: 25, kept: true, line: entry, send: func(_ int64, lines string) error {
			return k.deliver("/loki/api/v1/push", `{"streams":[{"stream":{"host":"door"},"values":[`+strings.ReplaceAll(strings.TrimSpace(lines), "\n", ",")+`]}]}`)
		}},
		{name: "tcp", batch: 25, kept: true, line: syslog, send: func(_ int64, lines string) error { return k.dialSyslog("tcp", lines) }},
		{name: "udp", batch: 10, kept: true, lossy: true, line: syslog, send: func(_ int64, lines string) error { return k.dialSyslog("udp", lines) }},
		{name: "mqtt", batch: 25, kept: true, line: reading("valve"), send: func(_ int64, lines string) error {
			k.broker.PublishLines("site/valve/log", lines)
			return nil
		}},
		{name: "file", batch: 25, kept: true, line: func(_ int64, mark string) string { return mark + " job done" }, send: k.appendToLog},
	}
	for _, from := range k.senders {
		repeat(ctx, load, 500*time.Millisecond, func(int) {
			var lines strings.Builder
			first := from.offered.Add(int64(from.batch)) - int64(from.batch)
			for n := first; n < from.offered.Load(); n++ {
				lines.WriteString(from.line(n, fmt.Sprintf("mark-%s-%d", from.name, n)) + "\n")
			}
			if err := from.send(first, lines.String()); err != nil {
				k.Errorf("%s: %v", from.name, err)
			}
			from.acknowledged.Store(from.offered.Load())
		})
	}
}

// deliver tries again only when told that nothing was stored, so a doubled record is the server's doing.
func (k *soak) deliver(path, body string) error {
	_, err := k.request(k.Context(), http.MethodPost, path, body)
	return err
}

func (k *soak) request(ctx context.Context, method, path, body string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, hangTime)
	defer cancel()
	for ; ; time.Sleep(100 * time.Millisecond) {
		request, _ := http.NewRequestWithContext(ctx, method, k.url+path, strings.NewReader(body))
		request.Header.Set("Content-Type", "application/json")
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return nil, err
		}
		reply, err := io.ReadAll(response.Body)
		_ = response.Body.Close()
		switch response.StatusCode {
		case http.StatusOK, http.StatusNoContent:
			return reply, err
		case http.StatusTooManyRequests:
			k.count("busy replies", 1)
		default:
			return nil, fmt.Errorf("%s: %s", response.Status, reply)
		}
	}
}

func (k *soak) ask(method, path string) []byte {
	reply, err := k.request(k.Context(), method, path, "")
	if err != nil {
		k.Errorf("%s: %v", path, err)
	}
	return reply
}

func (k *soak) dialSyslog(network, lines string) error {
	conn, err := net.Dial(network, k.syslog)
	if err != nil {
		return err
	}
	for line := range strings.Lines(lines) {
		if _, err = io.WriteString(conn, line); err != nil {
			break
		}
	}
	_ = conn.Close()
	return err
}

// appendToLog rotates as logrotate does, about three times in a cycle, and keeps three old files.
func (k *soak) appendToLog(first int64, lines string) error {
	log := filepath.Join(k.folder, "app.log")
	if each := 25 * max(2, int64(k.cycle/time.Second)*2/3); first > 0 && first%each == 0 {
		_ = os.Remove(fmt.Sprint(log, ".", first/each-3))
		if err := os.Rename(log, fmt.Sprint(log, ".", first/each)); err != nil {
			return err
		}
		k.count("rotations", 1)
	}
	file, err := os.OpenFile(log, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	_, err = file.WriteString(lines)
	return err
}

func (k *soak) startReaders(ctx context.Context, load *sync.WaitGroup) {
	paths := []string{
		"/api/v1/query?device=pump-7&limit=20", "/api/v1/query?q=door&since=2m", "/api/v1/query?level=warn&since=1m&limit=1000",
		"/api/v1/sql?q=" + url.QueryEscape("SELECT device, avg(temp), count(*) FROM logs WHERE ts > now() - INTERVAL '2 minutes' GROUP BY device"),
		"/api/v1/patterns?since=1m", "/api/v1/devices", "/api/v1/status", "/api/v1/usage", "/",
		"/api/v1/page/rows?limit=200", "/api/v1/page/histogram?since=5m", "/api/v1/page/names?since=1m", "/api/v1/page/fleet", "/api/v1/page/extent",
		"/api/v1/page/tail?device=door",
		"/loki/api/v1/query_range?since=1m&query=" + url.QueryEscape(`{device="door"}`),
	}
	repeat(ctx, load, k.cycle/60, func(turn int) {
		k.ask(http.MethodGet, paths[turn%len(paths)])
		k.count("queries", 1)
	})
	repeat(ctx, load, k.cycle/4, func(turn int) {
		k.countsExactly(k.senders[turn%2], []string{"logs WHERE type = 'pump'", "metering"}[turn%2])
	})
	repeat(ctx, load, k.cycle/60, func(int) {
		ctx, cancel := context.WithTimeout(ctx, k.cycle/4)
		defer cancel()
		events, err := k.request(ctx, http.MethodGet, "/api/v1/tail?level=warn", "")
		if ctx.Err() == nil {
			k.Errorf("the tail ended by itself: %v", err)
		}
		k.count("tails", 1)
		k.count("tailed records", len(soakMark.FindAll(events, -1)))
	})
}

// countsExactly wants what was acknowledged before it asked, and nothing that was not yet sent, whatever is moving between tiers.
func (k *soak) countsExactly(from *sender, table string) {
	least := from.acknowledged.Load()
	if least == 0 {
		return
	}
	var answer struct {
		Rows       [][]int64
		Incomplete []string
	}
	reply := k.ask(http.MethodGet, "/api/v1/sql?q="+url.QueryEscape("SELECT count(*) FROM "+table))
	if err := json.Unmarshal(reply, &answer); err != nil || len(answer.Rows) != 1 {
		k.Errorf("counting %s: %v: %s", table, err, reply)
	} else if got, most := answer.Rows[0][0], from.offered.Load(); got > most || got < least && answer.Incomplete == nil {
		k.Errorf("%s has %d records; want %d to %d", table, got, least, most)
	} else if answer.Incomplete == nil {
		k.count("exact counts", 1)
	}
}
