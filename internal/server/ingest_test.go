package server

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"edgelog/internal/api"
	"edgelog/internal/testkit"
)

func gzipped(text string) string {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return packed.String()
}

func zstandard(text string, window int) string {
	w, _ := zstd.NewWriter(nil, zstd.WithWindowSize(window), zstd.WithEncoderLevel(zstd.SpeedFastest))
	return string(w.EncodeAll([]byte(text), nil))
}

func TestPackedBodies(t *testing.T) {
	g := start(t)
	for encoding, body := range map[string]string{"gzip": gzipped("a\nb\n"), "zstd": zstandard("a\nb\n", 1<<20)} {
		if named, sniffed := g.ingest(body, "Content-Encoding", encoding), g.ingest(body); named.Accepted != 2 || sniffed.Accepted != 2 {
			t.Errorf("%s: got %+v, and with no header %+v", encoding, named, sniffed)
		}
		g.refuses(400, "cannot read the body", "POST /api/v1/ingest", "not packed at all\n", "Content-Encoding", encoding)
	}
	g.refuses(415, "use gzip, zstd", "POST /api/v1/ingest", "a", "Content-Encoding", "br")
	g.refuses(400, "window", "POST /api/v1/ingest", zstandard(strings.Repeat("a\n", 5<<20), 16<<20))
	g.refuses(413, "64 MiB", "POST /api/v1/ingest", strings.Repeat(gzipped(strings.Repeat("x", 1<<20)), 65))
	if got := g.records(); got != 8 {
		t.Errorf("%d records are stored; want 8", got)
	}
}

func TestOneKeyForTwoBodiesStoresBoth(t *testing.T) {
	g := start(t)
	for _, body := range []string{"from one sender\n", "from another\n", "from one sender\n", "from another\n"} {
		g.ingest(body, api.KeyHeader, "batch-1")
	}
	if got := g.records(); got != 2 {
		t.Errorf("%d records are stored; want 2", got)
	}
}

func TestLargeBodyBreaksOffAndIsResent(t *testing.T) {
	testkit.Slow(t)
	const lines, lineBytes = 60 << 10, 1 << 10
	g := start(t)
	var text strings.Builder
	for i := range lines {
		fmt.Fprintf(&text, "%-*d|\n", lineBytes-2, i)
	}
	body := text.String()

	conn, err := net.Dial("tcp", g.port.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()
	_, err = fmt.Fprintf(conn, "POST /api/v1/ingest HTTP/1.1\r\nHost: localhost\r\n%s: big\r\nContent-Length: %d\r\n\r\n%s",
		api.KeyHeader, len(body), body[:len(body)*2/3+lineBytes/2])
	if err != nil || conn.(*net.TCPConn).CloseWrite() != nil {
		t.Fatal(err)
	}
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil || response.StatusCode == http.StatusOK {
		t.Fatalf("the broken body got %v, %v", response, err)
	}
	before := g.records()
	if before == 0 || before >= lines {
		t.Fatalf("the broken body left %d records", before)
	}

	if again := g.ingest(body, api.KeyHeader, "big"); again.Accepted != lines-int(before) || again.Duplicates != int(before) {
		t.Errorf("after %d records, the resent body got %+v", before, again)
	}
	if _, got := g.ask("GET /api/v1/query?output=raw&forward&limit=0", ""); got != body {
		t.Errorf("got %d lines back; want each of %d once", strings.Count(got, "\n"), lines)
	}
}

func TestFormUploadIsRefused(t *testing.T) {
	g := start(t)
	g.refuses(415, "--data-binary", "POST /api/v1/ingest", "--b\r\n\r\nline\r\n--b--\r\n", "Content-Type", "multipart/form-data; boundary=b")
}
