package server

import (
	"encoding/binary"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/VictoriaMetrics/easyproto"
	"github.com/klauspost/compress/s2"

	"edgelog/internal/config"
	"edgelog/internal/testkit"
)

const (
	lokiPush  = "POST /loki/api/v1/push"
	otlpLogs  = "POST /v1/logs"
	asJSON    = "application/json"
	asProto   = "application/x-protobuf"
	firstTime = 1_750_000_000_000_000_000
)

// A cargo is the same readings in one format.
type cargo struct{ name, line, contentType, body string }

// cargoes gives n readings from some pumps, in each format as its shippers would spell them.
func cargoes(n int) []cargo {
	const perDevice = 50
	var lines, bulk, loki, otlp strings.Builder
	var lokiProto, otlpProto easyproto.Marshaler
	push, export := lokiProto.MessageMarshaler(), otlpProto.MessageMarshaler()
	attribute := func(to *easyproto.MessageMarshaler, field uint32, key string) *easyproto.MessageMarshaler {
		pair := to.AppendMessage(field)
		pair.AppendString(1, key)
		return pair.AppendMessage(2)
	}
	for first := 0; first < n; first += perDevice {
		device := fmt.Sprint("pump-", first/perDevice)
		stream, resource := push.AppendMessage(1), export.AppendMessage(1)
		stream.AppendString(1, `{host="`+device+`", job="modbus", level="warn"}`)
		attribute(resource.AppendMessage(1), 1, "host.name").AppendString(1, device)
		scope := resource.AppendMessage(2)
		scope.AppendMessage(1).AppendString(1, "modbus")
		var values, records []string
		for i := first; i < min(first+perDevice, n); i++ {
			at, temp := firstTime+int64(i)*1e6, 20+float64(i%100)/4
			text := fmt.Sprintf("read of holding register %d from unit %d took %d ms after %d retries on bus rs485-0", 40000+i%64, i%7, i%900, i%3)
			line := fmt.Sprintf(`{"ts":%d,"host":%q,"level":"warn","module":"modbus","msg":%q,"temp":%v}`+"\n", at, device, text, temp)
			lines.WriteString(line)
			bulk.WriteString(`{"create":{}}` + "\n" + line)
			values = append(values, fmt.Sprintf(`["%d",%q,{"temp":"%v"}]`, at, text, temp))
			records = append(records, fmt.Sprintf(`{"timeUnixNano":"%d","severityNumber":13,"body":{"stringValue":%q},`+
				`"attributes":[{"key":"temp","value":{"doubleValue":%v}}]}`, at, text, temp))
			entry := stream.AppendMessage(2)
			stamp := entry.AppendMessage(1)
			stamp.AppendInt64(1, at/1e9)
			stamp.AppendInt64(2, at%1e9)
			entry.AppendString(2, text)
			metadata := entry.AppendMessage(3)
			metadata.AppendString(1, "temp")
			metadata.AppendString(2, fmt.Sprint(temp))
			record := scope.AppendMessage(2)
			record.AppendFixed64(1, uint64(at))
			record.AppendInt32(2, 13)
			record.AppendMessage(5).AppendString(1, text)
			attribute(record, 6, "temp").AppendDouble(4, temp)
		}
		fmt.Fprintf(&loki, `,{"stream":{"host":%q,"job":"modbus","level":"warn"},"values":[%s]}`, device, strings.Join(values, ","))
		fmt.Fprintf(&otlp, `,{"resource":{"attributes":[{"key":"host.name","value":{"stringValue":%q}}]},`+
			`"scopeLogs":[{"scope":{"name":"modbus"},"logRecords":[%s]}]}`, device, strings.Join(records, ","))
	}
	return []cargo{
		{"json", "POST /api/v1/ingest", asJSON, lines.String()},
		{"bulk", "POST /_bulk?refresh=false", "application/x-ndjson", bulk.String()},
		{"loki-json", lokiPush, asJSON, `{"streams":[` + loki.String()[1:] + `]}`},
		{"loki-protobuf", lokiPush, asProto, string(s2.EncodeSnappy(nil, lokiProto.Marshal(nil)))},
		{"otlp-json", otlpLogs, asJSON, `{"resourceLogs":[` + otlp.String()[1:] + `]}`},
		{"otlp-protobuf", otlpLogs, asProto, string(otlpProto.Marshal(nil))},
	}
}

func (g gateway) ship(c cargo, headers ...string) string {
	g.Helper()
	response, text := g.ask(c.line, c.body, append(headers, "Content-Type", c.contentType)...)
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusNoContent {
		g.Fatalf("%s: %s %.300s", c.name, response.Status, text)
	}
	return text
}

func TestEveryFormatGivesTheSameRecords(t *testing.T) {
	const question = "SELECT ts, device, level, module, msg, CAST(temp AS DOUBLE) FROM logs ORDER BY ts"
	var want string
	for _, c := range cargoes(2500) {
		g := start(t)
		c.body = gzipped(c.body)
		g.ship(c, "Content-Encoding", "gzip")
		if _, got := g.ask("POST /api/v1/sql", question); want == "" && strings.Count(got, "modbus") == 2500 {
			want = got
		} else if got != want {
			t.Errorf("%s: got %.400s\nwant %.400s", c.name, got, want)
		}
	}
}

func TestShippersAreToldWhetherToRetry(t *testing.T) {
	g := start(t)
	long := strings.Repeat("x", 1<<20+1)
	g.refuses(400, "1 of 2 records were refused", lokiPush, `{"streams":[{"values":[["1","`+long+`"],["2","b"]]}]}`, "Content-Type", asJSON)
	partial := g.ship(cargo{"otlp", otlpLogs, asJSON, `{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"body":{"stringValue":"` + long + `"}},{}]}]}]}`})
	if !strings.Contains(partial, `"rejectedLogRecords":"1"`) || g.records() != 2 {
		t.Errorf("got %s and %d records", partial, g.records())
	}
	g.refuses(400, "Content-Type: application/json", lokiPush, `{"streams":[]}`, "Content-Type", asProto)
	g.refuses(400, "unknown parameter", "POST /_bulk?straem=a", "")
	g.refuses(413, "8.0 MiB", lokiPush, string(binary.AppendUvarint(nil, 1<<30)), "Content-Type", asProto)
	g.refuses(400, "cannot decode", otlpLogs, strings.Repeat(gzipped(long), 1000), "Content-Encoding", "gzip")
	g.refuses(413, "under 2 MiB", otlpLogs, zstandard(`{"a":"`, 1<<20)+strings.Repeat(zstandard(long, 1<<20), 1000), "Content-Encoding", "zstd")
	g.refuses(413, "one resource", otlpLogs, gzipped("\n\xff\xff\xff\x07")+strings.Repeat(gzipped(long), 1000), "Content-Encoding", "gzip", "Content-Type", asProto)
	unknownField := gzipped("\x12\x81\x80\x40" + long)
	g.refuses(413, "64 MiB", otlpLogs, strings.Repeat(unknownField, 1000), "Content-Encoding", "gzip", "Content-Type", asProto)
	g.refuses(413, "64 MiB", "POST /_bulk", gzipped(`{"index":{}}`+"\n")+strings.Repeat(gzipped(long), 1000))

	if err := g.api.Close(); err != nil {
		t.Fatal(err)
	}
	for _, c := range cargoes(1) {
		if g.refuses(503, "closed", c.line, c.body, "Content-Type", c.contentType).Header.Get("Retry-After") == "" {
			t.Errorf("%s: no Retry-After", c.name)
		}
	}
}

// BenchmarkFormats takes each format from the request to the flash. It counts unpacked bytes.
func BenchmarkFormats(b *testing.B) {
	const records = 1000
	for _, c := range cargoes(records) {
		b.Run(c.name, func(b *testing.B) {
			s, err := Open(&config.Config{Data: b.TempDir()}, Options{}, slog.New(slog.DiscardHandler))
			if err != nil {
				b.Fatal(err)
			}
			defer func() { _ = s.Close() }()
			size := len(c.body)
			if c.name == "loki-protobuf" {
				size, _ = s2.DecodedLen([]byte(c.body))
			}
			b.SetBytes(int64(size))
			method, path, _ := strings.Cut(c.line, " ")
			before := processTime()
			for i := 0; b.Loop(); i++ {
				w, r := httptest.NewRecorder(), httptest.NewRequest(method, path, strings.NewReader(c.body))
				r.Header = http.Header{"Content-Type": {c.contentType}, "Idempotency-Key": {fmt.Sprint(i)}}
				if s.ServeHTTP(w, r); w.Code >= 300 {
					b.Fatal(w.Body)
				}
			}
			spent := processTime() - before
			b.ReportMetric(float64(b.N*size)/1e6/spent.Seconds(), "MB/cpu-s")
			b.ReportMetric(float64(spent.Nanoseconds())/float64(b.N*records), "cpu-ns/record")
		})
	}
}

func processTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func TestAttributesKeepTheirTypes(t *testing.T) {
	g := start(t)
	g.ship(cargo{"otlp", otlpLogs, asJSON, `{"resourceLogs":[{"resource":{"attributes":[{"key":"zone","value":{"stringValue":"a"}}]},
		"scopeLogs":[{"logRecords":[{"body":{"stringValue":"hot"},"attributes":[{"key":"zone","value":{"stringValue":"7"}},
		{"key":"http.status","value":{"intValue":"503"}},{"key":"net","value":{"kvlistValue":{"values":[{"key":"up","value":{"boolValue":true}}]}}}]}]}]}]}`})
	const want = `"fields":{"zone":"7","http.status":503,"net":{"up":true}}`
	if _, got := g.ask("GET /api/v1/query?field=net.up=true&where=http.status>500", ""); !strings.Contains(got, want) {
		t.Errorf("got %s", got)
	}
}

// Fluent Bit's http output sends this unless told otherwise.
func TestAnArrayWithFractionalSeconds(t *testing.T) {
	g := start(t)
	g.ingest(`[{"date":1750000000.25,"log":"one","host":"gw"},{"date":1750000001.0,"log":"two"}]`, "Content-Type", asJSON)
	if _, got := g.ask("GET /api/v1/query?forward", ""); g.records() != 2 || !strings.Contains(got, `"ts":"2025-06-15T15:06:40.25Z","device":"gw","msg":"one"`) {
		t.Errorf("got %s", got)
	}
}

func TestLargeBodiesShareTheirBuffers(t *testing.T) {
	for _, c := range cargoes(15_000)[3:5] {
		g := start(t)
		g.ship(c, "Idempotency-Key", "plain")
		c.body = zstandard(c.body, 1<<20)
		g.refuses(400, "cannot", c.line, c.body[:len(c.body)/2], "Content-Encoding", "zstd", "Content-Type", c.contentType)
		if g.ship(c, "Content-Encoding", "zstd"); g.records() != 30_000 {
			t.Errorf("%s: %d records are stored", c.name, g.records())
		}
	}
}

func TestBodiesTooLongToHoldAreStreamed(t *testing.T) {
	testkit.Slow(t)
	for _, c := range cargoes(20_000) {
		if c.line != otlpLogs && (c.line != lokiPush || c.contentType != asJSON) {
			continue
		}
		var answers [2]string
		for i, memory := range []int64{64 << 20, 8 << 20} { // with the latter, 1 MiB is held
			g := start(t)
			cfg := *g.api.config.Load()
			cfg.Memory.Bytes = memory
			g.api.config.Store(&cfg)
			g.ship(c)
			g.ship(c) // a retry
			_, answers[i] = g.ask("GET /api/v1/sql?q=SELECT+ts,device,module,level,msg,temp+FROM+logs+ORDER+BY+ts", "")
			if g.records() != 20_000 || len(c.body) < 2<<20 {
				t.Errorf("%s: %d records are stored of %d bytes", c.name, g.records(), len(c.body))
			}
		}
		if answers[0] != answers[1] || !strings.Contains(answers[0], "pump-399") {
			t.Errorf("%s: held, %.300s\nstreamed, %.300s", c.name, answers[0], answers[1])
		}
	}
}
