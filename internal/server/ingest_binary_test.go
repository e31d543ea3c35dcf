package server

import (
	"strings"
	"testing"

	"github.com/tinylib/msgp/msgp"
)

// fluentEvent is [time, {"host":"gw","log":text}], at a quarter past a second.
func fluentEvent(text string) string {
	return "\x92\xd7\x00\x68\x4e\xe1\x80\x0e\xe6\xb2\x80\x82\xa4host\xa2gw\xa3log" + string(msgp.AppendString(nil, text))
}

func TestFluentBitsOlderFormats(t *testing.T) {
	events := fluentEvent("one") + fluentEvent(`two }{"`)
	for _, c := range []struct{ body, contentType, encoding string }{
		{events, "application/msgpack", ""},
		{events, "", ""},
		{gzipped(events), "application/msgpack", "gzip"},
		{`{"date":1750000000.25,"host":"gw","log":"one"}{"date":1750000000.25,"host":"gw","log":"two }{\""}`, asJSON, ""},
	} {
		g := start(t)
		if result := g.ingest(c.body, "Content-Type", c.contentType, "Content-Encoding", c.encoding); result.Accepted != 2 || result.Unparsed != 0 {
			t.Errorf("%s: got %+v", c.contentType, result)
		}
		g.answers("SELECT ts, device, msg FROM logs ORDER BY msg", `[["2025-06-15T15:06:40.25Z","gw","one"],["2025-06-15T15:06:40.25Z","gw","two }{\""]]`)
	}
}

func TestBinaryBodies(t *testing.T) {
	const ingest, asMessagePack = "POST /api/v1/ingest", "application/msgpack"
	g := start(t)
	g.refuses(400, "cannot decode the body as msgpack, at record 2", ingest, fluentEvent("one")+fluentEvent("two")[:20], "Content-Type", asMessagePack)
	result := g.ingest(fluentEvent(strings.Repeat("x", 1<<20))+fluentEvent("two"), "Content-Type", asMessagePack)
	if result.Accepted != 1 || len(result.Refused) != 1 || result.Refused[0].Line != 1 {
		t.Errorf("with a long record, got %+v", result)
	}
	g.ingest("\x82\xa1\x61v\x01\xa1\x61v\x2b", "Content-Type", "application/cbor")
	g.answers("SELECT count(*), sum(v) FROM logs", "[[3,-11]]")
}
