package wire

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"

	"github.com/VictoriaMetrics/easyproto"

	"edgelog/internal/parse"
	"edgelog/store/record"
)

// perLevel is how many severity numbers each level has, as in INFO, INFO2, INFO3 and INFO4.
const perLevel = 4

// OTLPProtobuf decodes an ExportLogsServiceRequest.
func (d *Decoder) OTLPProtobuf(body []byte) error {
	return d.finish("OTLP logs as protobuf", d.inWindows(body, d.resourceLogs))
}

func (d *Decoder) resourceLogs(body []byte) (err error) {
	for request := (message{rest: body, err: &err}); request.find(1); {
		d.beginGroup()
		for logs := request.inner(); logs.find(1); {
			for resource := logs.inner(); resource.find(1); {
				d.attribute(&d.group, resource.inner())
			}
		}
		resource := d.group
		for logs := request.inner(); logs.find(2); d.group = resource {
			d.scopeLogs(logs.inner())
		}
	}
	return err
}

func (d *Decoder) scopeLogs(m message) {
	for logs := m; logs.find(1); {
		for scope := logs.inner(); scope.next(); {
			switch scope.FieldNum {
			case 1:
				d.labelIfSet(&d.group, "scope.name", scope.bytes())
			case 2:
				d.labelIfSet(&d.group, "scope.version", scope.bytes())
			case 3:
				d.attribute(&d.group, scope.inner())
			}
		}
	}
	for m.find(2) {
		d.logRecord(m.inner())
	}
}

// A logRecord is what an OTLP record has beside its labels.
type logRecord struct {
	time, observed, severity int64
	body                     []byte
}

func (d *Decoder) logRecord(m message) {
	var r logRecord
	for d.begin(); m.next(); {
		switch m.FieldNum {
		case 1:
			r.time = int64(m.fixed())
		case 2:
			r.severity = m.varint()
		case 3:
			d.labelIfSet(&d.own, "severity_text", m.bytes())
		case 5:
			r.body = d.keepBody(d.anyValue(&d.own, m.inner()))
		case 6:
			d.attribute(&d.own, m.inner())
		case 9:
			d.id("trace_id", m.bytes())
		case 10:
			d.id("span_id", m.bytes())
		case 11:
			r.observed = int64(m.fixed())
		case 12:
			d.labelIfSet(&d.own, "event_name", m.bytes())
		}
	}
	if *m.err == nil {
		m.fail(d.addLogRecord(r))
	}
}

func (d *Decoder) id(name string, id []byte) {
	if len(id) > parse.MaxRecordBytes {
		d.own.refuse(parse.TooLong)
	} else if len(bytes.Trim(id, "\x00")) > 0 {
		d.text = hex.AppendEncode(d.text[:0], id)
		d.labelIfSet(&d.own, name, d.text)
	}
}

// keepBody gives the text to store, and moves it out of the way of the attributes that follow.
func (d *Decoder) keepBody(v value) []byte {
	switch {
	case len(v.text) > parse.MaxRecordBytes:
		d.own.refuse(parse.TooLong)
		return nil
	case string(v.text) == "null" && v.isJSON:
		return nil
	case v.isJSON && v.text[0] != '{':
		d.body = append(append(append(d.body[:0], `{"body":`...), v.text...), '}')
	default:
		d.body = append(d.body[:0], v.text...)
	}
	return d.body
}

func (d *Decoder) addLogRecord(r logRecord) error {
	level := record.NoLevel
	if r.severity > 0 && r.severity <= perLevel*int64(record.Fatal) {
		level = record.Level((r.severity + perLevel - 1) / perLevel)
	}
	if len(bytes.TrimSpace(r.body)) == 0 { // an event may be all attributes, and a blank line would be skipped
		r.body = []byte("{}")
	}
	return d.add(r.body, timeOf(cmp.Or(r.time, r.observed)), level)
}

func (d *Decoder) attribute(e *entry, m message) {
	key, encoded := m.pair()
	if v := d.anyValue(e, message{rest: encoded, err: m.err}); *m.err == nil {
		d.label(e, key, v.text, v.isJSON)
	}
}

// OTLPReply is the ExportLogsServiceResponse to the request that was decoded.
func (d *Decoder) OTLPReply(asProtobuf bool) []byte {
	switch {
	case d.Refused == 0 && asProtobuf:
		return nil
	case d.Refused == 0:
		return []byte("{}\n")
	case asProtobuf:
		var reply easyproto.Marshaler
		partial := reply.MessageMarshaler().AppendMessage(1)
		partial.AppendInt64(1, int64(d.Refused))
		partial.AppendString(2, d.Complaint())
		return reply.Marshal(nil)
	}
	return fmt.Appendf(nil, `{"partialSuccess":{"rejectedLogRecords":"%d","errorMessage":%s}}`+"\n", d.Refused, record.AppendQuoted(nil, d.Complaint()))
}

// rpcCodes gives the google.rpc.Code of an HTTP status.
var rpcCodes = map[int]int32{
	http.StatusBadRequest:            3,  // INVALID_ARGUMENT
	http.StatusRequestEntityTooLarge: 3,  // INVALID_ARGUMENT
	http.StatusUnsupportedMediaType:  3,  // INVALID_ARGUMENT
	http.StatusForbidden:             7,  // PERMISSION_DENIED
	http.StatusTooManyRequests:       8,  // RESOURCE_EXHAUSTED
	http.StatusServiceUnavailable:    14, // UNAVAILABLE
	http.StatusUnauthorized:          16, // UNAUTHENTICATED
}

// OTLPFailure is the google.rpc.Status that goes with an HTTP status. As JSON it also has the member
// "error", like every other failure of the API; OTLP's clients pass over members that they do not know.
func OTLPFailure(httpStatus int, text string, asProtobuf bool) []byte {
	const unknown = 2
	code := cmp.Or(rpcCodes[httpStatus], unknown)
	text = strings.ToValidUTF8(text, "\uFFFD") // or protobuf's decoders refuse the whole message
	if !asProtobuf {
		return fmt.Appendf(nil, `{"code":%d,"message":%s,"error":%[2]s}`+"\n", code, record.AppendQuoted(nil, text))
	}
	var reply easyproto.Marshaler
	status := reply.MessageMarshaler()
	status.AppendInt32(1, code)
	status.AppendString(2, text)
	return reply.Marshal(nil)
}
