package client_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"edgelog/internal/api/client"
	"edgelog/internal/config"
	"edgelog/internal/parse"
	"edgelog/internal/server"
	"edgelog/store"
)

// flaky gives a client of a real server, whose nth connection ends after allowance(n) bytes of replies.
func flaky(t *testing.T, allowance func(n int64) int64) (c *client.Client, dials *atomic.Int64) {
	api, err := server.Open(&config.Config{Data: t.TempDir()}, server.Options{}, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	web := httptest.NewServer(api)
	dials = new(atomic.Int64)
	c = client.Local(func(context.Context) (net.Conn, error) {
		conn, err := net.Dial("tcp", web.Listener.Addr().String())
		return limitedConn{conn, io.LimitReader(conn, allowance(dials.Add(1)))}, err
	})
	t.Cleanup(func() {
		c.Close()
		web.Close()
		if err := api.Close(); err != nil {
			t.Error(err)
		}
	})
	return c, dials
}

type limitedConn struct {
	net.Conn
	replies io.Reader
}

func (c limitedConn) Read(p []byte) (int, error) { return c.replies.Read(p) }

func numbered(n int) string {
	var lines strings.Builder
	for i := range n {
		fmt.Fprintf(&lines, "line %d of a text that has neither stamps nor sequence numbers\n", i)
	}
	return lines.String()
}

func ingest(t *testing.T, c *client.Client, text string) (sum store.AppendResult) {
	err := c.Ingest(t.Context(), "test", strings.NewReader(text), url.Values{}, func(result store.AppendResult) {
		sum.Accepted += result.Accepted
		sum.Duplicates += result.Duplicates
		sum.Refused = append(sum.Refused, result.Refused...)
	})
	if err != nil {
		t.Fatal(err)
	}
	return sum
}

func TestIngestSurvivesLostReplies(t *testing.T) {
	c, dials := flaky(t, func(n int64) int64 { return []int64{300, 20}[n%2] })
	const lines = 40_000
	sum := ingest(t, c, numbered(lines)+strings.Repeat("x", 3<<20)+"\nlast")
	if sum.Accepted != lines+1 || sum.Duplicates != 0 || len(sum.Refused) != 1 || sum.Refused[0].Line != lines+1 || dials.Load() < 4 {
		t.Errorf("got %+v over %d connections", sum, dials.Load())
	}
}

func TestQueryResumesWithNothingLostOrDoubled(t *testing.T) {
	c, dials := flaky(t, func(n int64) int64 { return []int64{150_000, 30_000}[n%2] })
	text := numbered(10_000)
	ingest(t, c, text)
	query := func(format string, limit int) (string, string) {
		var out strings.Builder
		params := url.Values{"output": {format}, "forward": {"true"}, "since": {"1h"}, "limit": {strconv.Itoa(limit)}}
		_, end, err := c.List(t.Context(), "query", params, limit, &out)
		if err != nil {
			t.Fatal(err)
		}
		return out.String(), end.Next
	}
	if got, next := query("raw", 0); got != text || next != "" || dials.Load() < 4 {
		t.Errorf("got %d of %d bytes over %d connections, and the cursor %q", len(got), len(text), dials.Load(), next)
	}
	if got, next := query("raw", 7_000); got != numbered(7_000) || next == "" {
		t.Errorf("with a limit, got %d lines and the cursor %q", strings.Count(got, "\n"), next)
	}
	if got, _ := query("csv", 0); strings.Count(got, "ts,device") != 1 || strings.Count(got, "\n") != 10_001 {
		t.Errorf("got %d headers in %d lines", strings.Count(got, "ts,device"), strings.Count(got, "\n"))
	}
}

func TestOtherProgramsAreToldApart(t *testing.T) {
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>") }))
	defer web.Close()
	c, err := client.Remote(web.URL, "")
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	if _, _, err := c.List(t.Context(), "query", url.Values{}, 0, io.Discard); err == nil || !strings.Contains(err.Error(), "not as edgelog does") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyAnEqualStartIsSkipped(t *testing.T) {
	c, _ := flaky(t, func(int64) int64 { return 1 << 30 })
	const lines = 40_000
	for _, test := range []struct {
		start string
		want  int
	}{{"monday", lines}, {"friday", lines}, {"friday", 0}} {
		stored, input := 0, strings.NewReader(test.start+numbered(lines))
		err := c.Ingest(t.Context(), "day.log", input, url.Values{"idempotency_key": {"k"}}, func(result store.AppendResult) { stored += result.Accepted })
		if err != nil || stored != test.want {
			t.Errorf("%s: stored %d, want %d: %v", test.start, stored, test.want, err)
		}
	}
}

// The grown input is cut before the last record that fits a chunk, since the next line may continue it.
func TestAnInputThatEndedWhereAChunkIsFullGrows(t *testing.T) {
	c, _ := flaky(t, func(int64) int64 { return 1 << 30 })
	text := numbered(40_000)
	full := strings.LastIndexByte(text[:parse.CutBytes], '\n') + 1
	line := len(numbered(20_001)) - len(numbered(20_000))
	for _, first := range []int{full - line, full - 1, full, full + line} {
		var stored, skipped int
		for _, input := range []string{text[:first], text, text} {
			skipped = 0
			err := c.Ingest(t.Context(), "day.log", strings.NewReader(input), url.Values{"idempotency_key": {strconv.Itoa(first)}}, func(result store.AppendResult) {
				stored, skipped = stored+result.Accepted, skipped+result.Replayed
			})
			if err != nil {
				t.Fatal(err)
			}
		}
		if stored != 40_000 || skipped != 40_000 {
			t.Errorf("after %d bytes: stored %d, and last skipped %d", first, stored, skipped)
		}
	}
}
