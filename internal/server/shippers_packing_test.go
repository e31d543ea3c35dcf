package server

import (
	"bytes"
	"compress/flate"
	"compress/zlib"
	"encoding/binary"
	"io"
	"strings"
	"testing"

	"github.com/VictoriaMetrics/easyproto"
	"github.com/klauspost/compress/s2"
)

func packWith(text string, open func(io.Writer) io.WriteCloser) string {
	var packed bytes.Buffer
	w := open(&packed)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return packed.String()
}

func zlibbed(text string) string {
	return packWith(text, func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) })
}

func deflated(text string) string {
	return packWith(text, func(w io.Writer) io.WriteCloser {
		deflater, _ := flate.NewWriter(w, flate.BestSpeed)
		return deflater
	})
}

func snappyFrames(text string) string {
	return packWith(text, func(w io.Writer) io.WriteCloser { return s2.NewWriter(w, s2.WriterSnappyCompat()) })
}

func snappyBlock(text string) string { return string(s2.EncodeSnappy(nil, []byte(text))) }

func TestEveryFormatTakesEveryPacking(t *testing.T) {
	const records = 500
	for _, packing := range []struct {
		name string
		pack func(string) string
	}{{"zlib", zlibbed}, {"deflate", zlibbed}, {"deflate", deflated}, {"snappy", snappyBlock}, {"snappy", snappyFrames}, {"x-snappy-framed", snappyFrames}} {
		g := start(t)
		for _, c := range cargoes(records) {
			if c.name != "loki-protobuf" || packing.name != "snappy" { // there the header only names the format's own packing
				c.body = packing.pack(c.body)
			}
			g.refuses(400, "", c.line, c.body[:12], "Content-Encoding", packing.name, "Content-Type", c.contentType)
			before := g.records()
			g.ship(c, "Content-Encoding", packing.name, "Idempotency-Key", c.name)
			if stored := g.records() - before; stored != records {
				t.Errorf("%s as %s: %d records are stored", c.name, packing.name, stored)
			}
		}
	}
}

func TestALargeSnappyBlock(t *testing.T) {
	const records = 15_000
	all := cargoes(records)
	for _, c := range []cargo{all[0], all[5]} {
		g := start(t)
		c.body = snappyBlock(c.body)
		if g.ship(c, "Content-Encoding", "snappy"); g.records() != records {
			t.Errorf("%s: %d records are stored", c.name, g.records())
		}
		g.refuses(413, "8.0 MiB", c.line, string(binary.AppendUvarint(nil, 1<<30)), "Content-Encoding", "snappy", "Content-Type", c.contentType)
	}
}

func TestOTLPErrorsAreAStatus(t *testing.T) {
	const invalidArgument = 3
	g := start(t)
	response, text := g.ask(otlpLogs, "\x0a\x7f", "Content-Type", asProto)
	code, _, _ := easyproto.GetInt32([]byte(text), 1)
	message, _, err := easyproto.GetString([]byte(text), 2)
	if err != nil || response.StatusCode != 400 || response.Header.Get("Content-Type") != asProto || code != invalidArgument || !strings.Contains(message, "cannot decode") {
		t.Errorf("got %s %q", response.Status, text)
	}
	if _, text = g.ask(otlpLogs, "{", "Content-Type", asJSON); !strings.HasPrefix(text, `{"code":3,"message":"cannot decode`) {
		t.Errorf("got %s", text)
	}
	// The guard answers before the route does.
	if response = g.refuses(403, "another site", otlpLogs, "", "Content-Type", asProto, "Origin", "http://elsewhere.test"); response.Header.Get("Content-Type") != asProto {
		t.Errorf("the guard answered with %s", response.Header.Get("Content-Type"))
	}
}
