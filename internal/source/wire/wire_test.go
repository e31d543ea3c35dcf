package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/VictoriaMetrics/easyproto"

	"edgelog/internal/parse"
	"edgelog/store"
)

type format func(*Decoder, []byte) error

func bulkFormat(d *Decoder, body []byte) error {
	_, err := d.Bulk(bytes.NewReader(body), "")
	return err
}

var (
	lokiJSON, lokiProtobuf format = (*Decoder).LokiJSON, (*Decoder).LokiProtobuf
	otlpJSON, otlpProtobuf format = (*Decoder).OTLPJSON, (*Decoder).OTLPProtobuf
)

// spelled gives a line for each message: nanoseconds|device|type|module|level|body|labels.
func spelled(read format, body []byte, keys parse.Keys) (string, *Decoder, error) {
	var lines []string
	d := NewDecoder(keys, func(batch []parse.Message, _ bool) ([]parse.Refusal, error) {
		for _, m := range batch {
			var labels []string
			for _, l := range m.Labels {
				labels = append(labels, l.Name+"="+l.Value)
			}
			at := ""
			if !m.Time.IsZero() {
				at = fmt.Sprint(m.Time.UnixNano())
			}
			lines = append(lines, strings.Join([]string{at, m.Device, m.Type, m.Module, m.Level.String(), string(m.Body), strings.Join(labels, " ")}, "|"))
		}
		return nil, nil
	})
	err := read(d, body)
	return strings.Join(lines, "\n"), d, err
}

// proto encodes pairs of a field's number and its value. A uint64 is fixed, and an int a varint.
func proto(fields ...any) []byte {
	var m easyproto.Marshaler
	mm := m.MessageMarshaler()
	for i := 0; i < len(fields); i += 2 {
		switch number := uint32(fields[i].(int)); v := fields[i+1].(type) {
		case string:
			mm.AppendString(number, v)
		case []byte:
			mm.AppendBytes(number, v)
		case int:
			mm.AppendInt64(number, int64(v))
		case uint64:
			mm.AppendFixed64(number, v)
		case float64:
			mm.AppendDouble(number, v)
		}
	}
	return m.Marshal(nil)
}

func attribute(key string, kind int, v any) []byte { return proto(1, key, 2, proto(kind, v)) }

func otlpRecords(records ...[]byte) []byte {
	var scope []byte
	for _, r := range records {
		scope = append(scope, proto(2, r)...)
	}
	return proto(1, proto(2, scope))
}

func otlpJSONRecords(records string) []byte {
	return []byte(`{"resourceLogs":[{"scopeLogs":[{"logRecords":[` + records + `]}]}]}`)
}

const (
	lokiWant = "1700000000000000005|pump-7||app|warn|two\nlines|host=pump-7 job=app level=WARNING note=a \"b\"\n" +
		"1700000001000000000|pump-8||app|error|x|host=pump-7 job=app level=WARNING note=a \"b\" device=pump-8 level=error\n" +
		"|||||bare|"
	otlpWant = `1700000000000000005|pump-7||modbus|warn|slow|host.name=pump-7 service.name=modbus scope.name=lib ` +
		`ms=-12 temp=23.5 ok=true raw=AQI= list=["a\n",1,null] net={"ip":"10.0.0.1"} trace_id=ab01` + "\n" +
		`7|pump-7||modbus|error|{"k":1}|host.name=pump-7 service.name=modbus severity_text=ERR` + "\n" +
		`|pump-7||modbus||{"body":5}|host.name=pump-7 service.name=modbus` + "\n" +
		`|pump-7||modbus||{}|host.name=pump-7 service.name=modbus event_name=boot`
)

var samples = []struct {
	name string
	read format
	body []byte
	want string
}{
	{"loki-json", lokiJSON, []byte(`{"streams":[{"values":[["1700000000000000005","two\nlines"],
		[1.700000001e18,"x",{"device":"pump-8","level":"error"}]],"stream":{"host":"pump-7","job":"app","level":"WARNING","note":"a \"b\""}},
		{"stream":null,"values":[["0","bare",null]]}]}` + "\r\n"), lokiWant},
	{"loki-protobuf", lokiProtobuf, proto(
		1, proto(2, proto(1, proto(1, 1700000000, 2, 5), 2, "two\nlines"), 1, `{host="pump-7", job = "app","level"="WARNING",note="a \"b\""}`, 3, 99,
			2, proto(1, proto(1, 1700000001), 2, "x", 3, proto(1, "device", 2, "pump-8"), 3, proto(1, "level", 2, "error"))),
		1, proto(1, "{}", 2, proto(2, "bare"))), lokiWant},
	{"otlp-protobuf", otlpProtobuf, proto(1, proto(
		2, proto(2, proto(1, uint64(1700000000000000005), 2, 14, 5, proto(1, "slow"), 6, attribute("ms", 3, -12), 6, attribute("temp", 4, 23.5),
			6, attribute("ok", 2, 1), 6, attribute("raw", 7, "\x01\x02"), 6, attribute("list", 5, proto(1, proto(1, "a\n"), 1, proto(3, 1), 1, "")),
			6, attribute("net", 6, proto(1, attribute("ip", 1, "10.0.0.1"))), 9, "\xab\x01", 10, "\x00\x00"), 1, proto(1, "lib")),
		2, proto(2, proto(11, uint64(7), 3, "ERR", 5, proto(6, proto(1, attribute("k", 3, 1)))), 2, proto(5, proto(3, 5)), 2, proto(12, "boot")),
		1, proto(1, attribute("host.name", 1, "pump-7"), 1, attribute("service.name", 1, "modbus")))), otlpWant},
	{"otlp-json", otlpJSON, []byte(`{"resourceLogs":[{"scope_logs":[{"logRecords":[{"timeUnixNano":"1700000000000000005",
		"severityNumber":"SEVERITY_NUMBER_WARN2","body":{"stringValue":"slow"},"attributes":[{"key":"ms","value":{"intValue":"-12"}},
		{"value":{"doubleValue":23.5},"key":"temp"},{"key":"ok","value":{"boolValue":true}},{"key":"raw","value":{"bytesValue":"AQI="}},
		{"key":"list","value":{"arrayValue":{"values":[{"stringValue":"a\n"},{"intValue":1},{}]}}},
		{"key":"net","value":{"kvlistValue":{"values":[{"value":{"stringValue":"10.0.0.1"},"key":"ip"}]}}}],"traceId":"AB01","spanId":""}],"scope":{"name":"lib"}},
		{"logRecords":[{"observedTimeUnixNano":7,"severityText":"ERR","body":{"kvlistValue":{"values":[{"key":"k","value":{"intValue":1}}]}}},
		{"body":{"intValue":5}},{"eventName":"boot","body":null,"future":[1]}]}],
		"resource":{"attributes":[{"key":"host.name","value":{"stringValue":"pump-7"}},{"key":"service.name","value":{"stringValue":"modbus"}}]}}]}`), otlpWant},
	{"bulk", bulkFormat, []byte(`{"index":{"_index":"sys"}}` + "\r\n" + `{"fromhost":"gw","timereported":"2023-11-14T22:13:20Z"}` + "\r\n\r\n" +
		`{"create":{}}` + "\n" + `{"host":{"name":"pump-7"},"log":{"level":"warn","logger":"wifi"}}` + "\n" + `{"index":{}}` + "\nnot JSON"),
		`1700000000000000000|gw||||{"fromhost":"gw","timereported":"2023-11-14T22:13:20Z"}|_index=sys` + "\n" +
			`|pump-7||wifi|warn|{"host":{"name":"pump-7"},"log":{"level":"warn","logger":"wifi"}}|` + "\n|||||not JSON|"},
}

func TestFormats(t *testing.T) {
	for _, s := range samples {
		if got, _, err := spelled(s.read, s.body, parse.Keys{}); err != nil || got != s.want {
			t.Errorf("%s: %v\ngot\n%s\nwant\n%s", s.name, err, got, s.want)
		}
	}
}

func TestAKeyChoosesTheLabel(t *testing.T) {
	got, _, err := spelled(lokiJSON, []byte(`{"streams":[{"stream":{"host":"gw","serial_no":"S1"},"values":[["1","x"]]}]}`), parse.Keys{Device: "serial.no"})
	if err != nil || !strings.HasPrefix(got, "1|S1|") {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestOpenTelemetrysExamples(t *testing.T) {
	for name, want := range map[string]string{
		"logs.json":   `|my.service|info|Example log record|service.name=my.service scope.name=my.library`,
		"events.json": `|my.service|info|{"type":0,"url":"https://`,
	} {
		body, err := os.ReadFile("../../../../shared/data/formats/otlp/" + name)
		if err != nil {
			t.Skip(err)
		}
		if got, _, err := spelled(otlpJSON, body, parse.Keys{}); err != nil || !strings.HasPrefix(got, "1544712660300000000|") || !strings.Contains(got, want) {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
}

func TestOtherBodiesDoNotPassForEmpty(t *testing.T) {
	for _, bad := range []struct {
		read        format
		body, cause string
	}{
		{lokiJSON, `{"msg":"hello"}`, "/api/v1/ingest"},
		{lokiJSON, `{"streams":[]}{"streams":[]}`, "more follows"},
		{lokiJSON, `{"streams":[{"labels":"{}","entries":[{"ts":"x","line":"y"}]}]}`, "nanoseconds"},
		{lokiJSON, `{"streams":[{"values":[["soon","x"]]}]}`, "whole number"},
		{lokiJSON, `{"streams":[{"values":[["1"]]}]}`, "nanoseconds"},
		{lokiJSON, `{"x":` + strings.Repeat("[", 1<<20), "depth"},
		{lokiProtobuf, string(proto(1, proto(1, `{job=app}`))), "labels"},
		{lokiProtobuf, string(proto(1, 5)), "wrong type"},
		{otlpJSON, `{"resourceSpans":[]}`, "resourceLogs"},
		{otlpProtobuf, "\x0a\x7fshort", "cannot read"},
		{bulkFormat, `{"msg":"hello"}`, "/api/v1/ingest"},
		{bulkFormat, `{"index":{}}` + "\n", "no document"},
	} {
		if _, _, err := spelled(bad.read, []byte(bad.body), parse.Keys{}); !errors.Is(err, ErrMalformed) || !strings.Contains(err.Error(), bad.cause) {
			t.Errorf("%.60q: got %v; want %q", bad.body, err, bad.cause)
		}
	}
}

func TestARecordPastALimitIsRefusedAlone(t *testing.T) {
	long, good := strings.Repeat("x", parse.MaxRecordBytes+1), proto(5, proto(1, "good"))
	deep := proto(3, 1)
	for range 1000 {
		deep = proto(5, proto(1, deep))
	}
	deepJSON := strings.Repeat(`{"arrayValue":{"values":[`, 1000) + strings.Repeat(`]}}`, 1000)
	for _, c := range []struct {
		read   format
		body   []byte
		reason string
	}{
		{otlpProtobuf, otlpRecords(proto(5, deep), good), tooDeep},
		{otlpJSON, otlpJSONRecords(`{"body":` + deepJSON + `},{"body":{"stringValue":"good"}}`), tooDeep},
		{otlpProtobuf, otlpRecords(proto(5, proto(1, long)), good), parse.TooLong},
		{otlpProtobuf, otlpRecords(proto(6, attribute("a", 5, proto(1, proto(1, strings.Repeat("\x01", 300<<10))))), good), parse.TooLong},
		{otlpProtobuf, otlpRecords(bytes.Repeat(proto(6, attribute("a", 3, 1)), parse.MaxFields+1), good), tooManyLabels},
		{lokiJSON, []byte(`{"streams":[{"values":[["1","` + long + `"],["2","good"]]}]}`), parse.TooLong},
		{bulkFormat, []byte(`{"index":{}}` + "\n" + long + long + "\n" + `{"index":{}}` + "\ngood\n"), parse.TooLong},
		{bulkFormat, []byte(`{"delete":{"_id":"1"}}` + "\n" + `{"index":{}}` + "\ngood\n"), "only be added"},
	} {
		got, d, err := spelled(c.read, c.body, parse.Keys{})
		if err != nil || !strings.HasSuffix(got, "||good|") || strings.Contains(got, "\n") || !strings.Contains(d.Complaint(), "1 of 2 records") ||
			d.Reasons[0].Line != 1 || !strings.Contains(d.Reasons[0].Reason, c.reason) {
			t.Errorf("%.60q: got %.100q, %v, %q; want %q", c.body, got, err, d.Complaint(), c.reason)
		}
	}
}

func TestSharedLabelsCountForEachRecord(t *testing.T) {
	body := `{"streams":[{"stream":{"big":"` + strings.Repeat("x", 500<<10) + `"},"values":[` + strings.Repeat(`["1","x"],`, 50_000) + `["1","x"]]}]}`
	d := NewDecoder(parse.Keys{}, discard)
	if err := d.LokiJSON([]byte(body)); !errors.Is(err, ErrTooLarge) || d.Records > 200 {
		t.Errorf("got %v after %d records", err, d.Records)
	}
}

func discard([]parse.Message, bool) ([]parse.Refusal, error) { return nil, nil }

func TestBulkReplyNamesWhatTheStoreRefused(t *testing.T) {
	body := `{"update":{}}` + "\n{}\n" + strings.Repeat(`{"create":{}}`+"\n{}\n", 1500)
	d := NewDecoder(parse.Keys{}, func([]parse.Message, bool) ([]parse.Refusal, error) {
		return []parse.Refusal{{Line: 2, Reason: "why"}}, nil
	})
	bulk, err := d.Bulk(strings.NewReader(body), "")
	var text bytes.Buffer
	var reply struct {
		Errors bool
		Items  []map[string]struct{ Status int }
	}
	if err = errors.Join(err, bulk.WriteReply(&text, time.Second), json.Unmarshal(text.Bytes(), &reply)); err != nil {
		t.Fatal(err)
	}
	var refused []int
	for i, item := range reply.Items {
		if item["create"].Status != 201 {
			refused = append(refused, i)
		}
	}
	if !reply.Errors || len(reply.Items) != 1501 || fmt.Sprint(refused) != "[0 2 1002]" || reply.Items[0]["update"].Status != 400 {
		t.Errorf("of %d items, %v failed", len(reply.Items), refused)
	}
}

// fuzz checks that every record is passed on or refused, in bounded batches and with valid labels.
func fuzz(f *testing.F, name string) {
	for _, s := range samples {
		if s.name != name {
			continue
		}
		f.Add(s.body)
		f.Fuzz(func(t *testing.T, body []byte) {
			passed := 0
			d := NewDecoder(parse.Keys{}, func(batch []parse.Message, _ bool) ([]parse.Refusal, error) {
				size := 0
				for _, m := range batch {
					size += len(m.Body)
					for _, label := range m.Labels {
						if label.JSON && !json.Valid([]byte(label.Value)) {
							t.Errorf("%q is not JSON", label.Value)
						}
					}
				}
				if passed += len(batch); size > store.MaxBatchBytes && len(batch) > 1 {
					t.Errorf("a batch has %d bytes", size)
				}
				return nil, nil
			})
			switch err := s.read(d, body); {
			case err == nil && passed+d.Refused != d.Records:
				t.Errorf("of %d records, %d were passed on and %d refused", d.Records, passed, d.Refused)
			case err != nil && (errors.Is(err, io.EOF) || !errors.Is(err, ErrMalformed) && !errors.Is(err, ErrTooLarge)):
				t.Errorf("the sender is not blamed for %v", err)
			case err == nil && strings.HasSuffix(name, "-json") && len(body) < maxStride:
				held, _, _ := spelled(s.read, body, parse.Keys{})
				streamed, _, err := spelled(func(d *Decoder, body []byte) error {
					start := min(len(body), 3)
					d.Rest = iotest.OneByteReader(bytes.NewReader(body[start:]))
					return s.read(d, body[:start])
				}, body, parse.Keys{})
				if streamed != held || err != nil {
					t.Errorf("held:\n%s\nstreamed: %v\n%s", held, err, streamed)
				}
			}
		})
	}
}

func FuzzLokiJSON(f *testing.F)     { fuzz(f, "loki-json") }
func FuzzLokiProtobuf(f *testing.F) { fuzz(f, "loki-protobuf") }
func FuzzOTLPJSON(f *testing.F)     { fuzz(f, "otlp-json") }
func FuzzOTLPProtobuf(f *testing.F) { fuzz(f, "otlp-protobuf") }
func FuzzBulk(f *testing.F)         { fuzz(f, "bulk") }
