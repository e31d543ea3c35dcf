package sparkplug

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"

	"github.com/VictoriaMetrics/easyproto"

	"edgelog/internal/parse"
	"edgelog/internal/source/unpack"
)

// The numbers of the fields in sparkplug_b.proto.
const (
	payloadTimestamp = 1
	payloadMetrics   = 2
	payloadSeq       = 3
	payloadUUID      = 4
	payloadBody      = 5

	metricName         = 1
	metricAlias        = 2
	metricTimestamp    = 3
	metricDatatype     = 4
	metricIsHistorical = 5
	metricIsNull       = 7
	metricProperties   = 9
	metricFirstValue   = 10

	templateMetrics    = 2
	templateParameters = 3

	parameterName       = 1
	parameterType       = 2
	parameterFirstValue = 3

	datasetColumns = 2
	datasetTypes   = 3
	datasetRows    = 4
	rowElements    = 1
	cellFirstValue = 1

	propertyKeys       = 1
	propertyValues     = 2
	propertyType       = 1
	propertyIsNull     = 2
	propertyFirstValue = 3
	propertySets       = 1
)

// maxDepth bounds templates and property sets within others.
const maxDepth = 16

var errTooDeep = fmt.Errorf("it is nested more than %d levels deep", maxDepth)

// A reader walks protobuf messages. Its first failure ends every walk.
type reader struct{ err error }

func (r *reader) fail(err error) { r.err = cmp.Or(r.err, err) }

func (r *reader) fields(message []byte) iter.Seq[*easyproto.FieldContext] {
	return func(yield func(*easyproto.FieldContext) bool) {
		var field easyproto.FieldContext
		for rest := message; len(rest) > 0 && r.err == nil; {
			if rest, r.err = field.NextField(rest); r.err != nil || !yield(&field) {
				return
			}
		}
	}
}

// repeated yields the strings or messages that have one number.
func (r *reader) repeated(message []byte, number uint32) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for field := range r.fields(message) {
			if field.FieldNum == number && !yield(r.bytes(field)) {
				return
			}
		}
	}
}

func (r *reader) check(field *easyproto.FieldContext, ok bool) {
	if !ok {
		r.fail(fmt.Errorf("field %d has the wrong type", field.FieldNum))
	}
}

func (r *reader) bytes(field *easyproto.FieldContext) []byte {
	data, ok := field.Bytes()
	r.check(field, ok)
	return data
}

func (r *reader) varint(field *easyproto.FieldContext) uint64 {
	number, ok := field.Uint64()
	r.check(field, ok)
	return number
}

// A payload is a message's envelope. Its metrics stay encoded until they are written.
type payload struct {
	encoded    []byte
	timestamp  uint64 // in milliseconds; 0 if it has none
	seq        uint64
	hasSeq     bool
	uuid, body []byte
}

func (r *reader) payload(encoded []byte) payload {
	p := payload{encoded: encoded}
	for field := range r.fields(encoded) {
		switch field.FieldNum {
		case payloadTimestamp:
			p.timestamp = r.varint(field)
		case payloadSeq:
			p.seq, p.hasSeq = r.varint(field), true
		case payloadUUID:
			p.uuid = r.bytes(field)
		case payloadBody:
			p.body = r.bytes(field)
		}
	}
	return p
}

// uncompressed opens a payload whose body is another, compressed, as Eclipse Tahu can send it.
func (r *reader) uncompressed(p payload) payload {
	if string(p.uuid) != "SPBV1.0_COMPRESSED" {
		return p
	}
	packing := unpack.Deflate
	if bytes.HasPrefix(p.body, []byte("\x1f\x8b")) {
		packing = unpack.Gzip
	}
	var inner []byte
	unpacked, err := unpack.Reader(bytes.NewReader(p.body), packing, 0)
	if err == nil {
		inner, err = io.ReadAll(io.LimitReader(unpacked, parse.MaxRecordBytes+1))
	}
	if len(inner) > parse.MaxRecordBytes {
		err = errors.New("it is over 1 MiB unpacked")
	}
	r.fail(err)
	return r.payload(inner)
}

type metric struct {
	name         string
	alias        uint64
	hasAlias     bool
	timestamp    uint64
	datatype     datatype
	isHistorical bool
	properties   []byte
	value        value
}

func (r *reader) metric(encoded []byte) (m metric) {
	isNull := false
	for field := range r.fields(encoded) {
		switch field.FieldNum {
		case metricName:
			m.name = string(r.bytes(field))
		case metricAlias:
			m.alias, m.hasAlias = r.varint(field), true
		case metricTimestamp:
			m.timestamp = r.varint(field)
		case metricDatatype:
			m.datatype = datatype(r.varint(field))
		case metricIsHistorical:
			m.isHistorical = r.varint(field) != 0
		case metricIsNull:
			isNull = r.varint(field) != 0
		case metricProperties:
			m.properties = r.bytes(field)
		default:
			r.value(&m.value, field, metricFirstValue, metricKinds)
		}
	}
	if isNull {
		m.value = value{}
	}
	return m
}

// A valueKind says which member of a protobuf oneof a value came in.
type valueKind uint8

const (
	nullValue valueKind = iota
	intValue
	longValue
	floatValue
	doubleValue
	booleanValue
	stringValue
	bytesValue
	datasetValue
	templateValue
	propertySetValue
	propertySetsValue
)

// The members of each oneof, in the order of their field numbers.
var (
	scalarKinds   = []valueKind{intValue, longValue, floatValue, doubleValue, booleanValue, stringValue}
	metricKinds   = slices.Concat(scalarKinds, []valueKind{bytesValue, datasetValue, templateValue})
	propertyKinds = slices.Concat(scalarKinds, []valueKind{propertySetValue, propertySetsValue})
)

type value struct {
	kind valueKind
	bits uint64 // of a number or a boolean
	data []byte // of anything else
}

// value reads a field into v, if it is a member of the oneof whose first member has the given number.
func (r *reader) value(v *value, field *easyproto.FieldContext, first uint32, kinds []valueKind) {
	if field.FieldNum < first || field.FieldNum-first >= uint32(len(kinds)) {
		return
	}
	switch *v = (value{kind: kinds[field.FieldNum-first]}); v.kind {
	case intValue, longValue, booleanValue:
		v.bits = r.varint(field)
	case floatValue:
		number, ok := field.Float()
		r.check(field, ok)
		v.bits = uint64(math.Float32bits(number))
	case doubleValue:
		number, ok := field.Double()
		r.check(field, ok)
		v.bits = math.Float64bits(number)
	default:
		v.data = r.bytes(field)
	}
}
