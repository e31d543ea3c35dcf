package receiver

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/VictoriaMetrics/easyproto"
	"github.com/tidwall/gjson"

	"edgelog/store"
	"edgelog/store/record"
)

// maxValueDepth keeps within what protobuf's decoders take. Anything deeper goes as its JSON.
const maxValueDepth = 16

// The numbers of OTLP's fields, by message.
const (
	requestResourceLogs                                       = 1
	resourceLogsResource, resourceLogsScopeLogs               = 1, 2
	resourceAttributes                                        = 1
	scopeLogsRecords                                          = 2
	logTime, logSeverity, logSeverityText                     = 1, 2, 3
	logBody, logAttributes, logObservedTime                   = 5, 6, 11
	pairKey, pairValue                                        = 1, 2
	valueString, valueBool, valueInt, valueDouble             = 1, 2, 3, 4
	valueArray, valueObject, listValues                       = 5, 6, 1
	responsePartialSuccess, partialRejected, partialComplaint = 1, 1, 2
)

// otlpParts are the attributes that a record's parts give. A field of the same name gets a prefix.
var otlpParts = []string{"stream", "device", "type", "module"}

// otlp posts records as protobuf. The message is the body, and the parts and fields are attributes.
type otlp struct {
	*endpoint
	gateway string
}

var marshalers easyproto.MarshalerPool

func (o *otlp) Send(ctx context.Context, records []store.Record) error {
	answer, err := o.send(ctx, request{contentType: "application/x-protobuf", body: o.encode(records)})
	if err != nil {
		return err
	}
	partial, _, _ := easyproto.GetMessageData(answer.body, responsePartialSuccess)
	if rejected, _, _ := easyproto.GetInt64(partial, partialRejected); rejected > 0 {
		complaint, _, _ := easyproto.GetString(partial, partialComplaint)
		return &Refusal{Reason: cmp.Or(oneLine(complaint), "it gives no reason"), Rejected: int(min(rejected, int64(len(records))))}
	}
	return nil
}

// encode marshals each record by itself, since a marshaler takes many times the memory of its output.
func (o *otlp) encode(records []store.Record) []byte {
	m := marshalers.Get()
	defer marshalers.Put(m)
	scopeLogs := make([]byte, 0, bodySize(records))
	for i := range records {
		m.Reset()
		appendLogRecord(m.MessageMarshaler().AppendMessage(scopeLogsRecords), &records[i])
		scopeLogs = m.Marshal(scopeLogs)
	}
	m.Reset()
	logs := m.MessageMarshaler().AppendMessage(requestResourceLogs)
	resource := logs.AppendMessage(resourceLogsResource)
	appendText(appendAttribute(resource, resourceAttributes, "service.name"), "edgelog")
	appendText(appendAttribute(resource, resourceAttributes, "gateway"), o.gateway)
	logs.AppendBytes(resourceLogsScopeLogs, scopeLogs)
	return m.Marshal(nil)
}

func appendLogRecord(log *easyproto.MessageMarshaler, r *store.Record) {
	const numbersPerLevel = 4 // as in INFO, INFO2, INFO3 and INFO4
	log.AppendFixed64(logTime, uint64(r.Place.Time))
	if !r.Received.IsZero() {
		log.AppendFixed64(logObservedTime, uint64(r.Received.UnixNano()))
	}
	if r.Level != record.NoLevel {
		log.AppendInt32(logSeverity, int32(r.Level-1)*numbersPerLevel+1)
		log.AppendString(logSeverityText, r.Level.String())
	}
	appendText(log.AppendMessage(logBody), cmp.Or(r.Msg, r.Fields))
	for _, name := range otlpParts {
		if value := part(r, name, ""); value != "" {
			appendText(appendAttribute(log, logAttributes, name), value)
		}
	}
	if r.Seq != "" {
		appendValue(appendAttribute(log, logAttributes, "seq"), gjson.Parse(r.Seq), 0)
	}
	if r.Fields == "" {
		return
	}
	gjson.Parse(r.Fields).ForEach(func(key, value gjson.Result) bool {
		name := key.Str
		if slices.Contains(otlpParts, name) || name == "gateway" || name == "seq" && r.Seq != "" {
			name = "fields." + name
		}
		appendValue(appendAttribute(log, logAttributes, name), value, 0)
		return true
	})
}

// appendAttribute adds a pair to a list, and returns its value to fill in.
func appendAttribute(parent *easyproto.MessageMarshaler, list uint32, key string) *easyproto.MessageMarshaler {
	pair := parent.AppendMessage(list)
	pair.AppendString(pairKey, strings.ToValidUTF8(key, "\ufffd"))
	return pair.AppendMessage(pairValue)
}

// appendText mends bad UTF-8, for which a decoder would refuse the whole request.
func appendText(value *easyproto.MessageMarshaler, text string) {
	value.AppendString(valueString, strings.ToValidUTF8(text, "\ufffd"))
}

func appendValue(to *easyproto.MessageMarshaler, value gjson.Result, depth int) {
	switch {
	case value.Type == gjson.Null:
	case value.Type == gjson.String:
		appendText(to, value.Str)
	case value.IsBool():
		to.AppendBool(valueBool, value.Bool())
	case value.Type == gjson.Number:
		appendNumber(to, value)
	case depth == maxValueDepth:
		appendText(to, value.Raw)
	case value.IsArray():
		array := to.AppendMessage(valueArray)
		value.ForEach(func(_, element gjson.Result) bool {
			appendValue(array.AppendMessage(listValues), element, depth+1)
			return true
		})
	default:
		object := to.AppendMessage(valueObject)
		value.ForEach(func(key, member gjson.Result) bool {
			appendValue(appendAttribute(object, listValues, key.Str), member, depth+1)
			return true
		})
	}
}

// appendNumber sends as text a number that OTLP has no room for, such as a long id, rather than round it.
func appendNumber(to *easyproto.MessageMarshaler, number gjson.Result) {
	if strings.ContainsAny(number.Raw, ".eE") && !math.IsInf(number.Num, 0) {
		to.AppendDouble(valueDouble, number.Num)
	} else if whole, err := strconv.ParseInt(number.Raw, 10, 64); err == nil {
		to.AppendInt64(valueInt, whole)
	} else {
		appendText(to, number.Raw)
	}
}
