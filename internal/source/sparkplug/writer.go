package sparkplug

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"edgelog/internal/parse"
	"edgelog/internal/source/transcode"
	"edgelog/store/record"
)

// A record takes no more metrics once it is this large, so that a large birth is several records and none is refused.
const (
	maxRecordKeys  = parse.MaxFields / 2
	maxRecordBytes = parse.MaxRecordBytes / 4
)

// ownKeys are those that every record may have. A metric with such a name gets "_metric" added.
var ownKeys = []string{"ts", "device", "msg", "sparkplug"}

// A writer writes one message as JSON lines.
type writer struct {
	reader
	topic  Topic
	device string
	birth  *birth // nil if none is known

	out          []byte
	isUnresolved bool

	// These are of the record in hand.
	start, keys  int
	timestamp    uint64
	isHistorical bool
	names        map[string]bool // nil before the first record
}

// writeRecords gives neighbouring metrics one record as long as they have the same time.
func (w *writer) writeRecords(p payload) {
	if w.topic.Type == "NDEATH" {
		p.timestamp = 0 // it is the node's will, stamped when it connected
	}
	for encoded := range w.repeated(p.encoded, payloadMetrics) {
		m := w.resolved(encoded, "")
		if !w.topic.IsData() || m.timestamp == 0 { // a birth's metrics have the times of their last changes, but still hold
			m.timestamp = p.timestamp
		}
		if w.names == nil || w.names[m.name] || m.timestamp != w.timestamp || m.isHistorical != w.isHistorical ||
			w.keys >= maxRecordKeys || len(w.out)-w.start >= maxRecordBytes {
			w.openRecord(p, m.timestamp, m.isHistorical)
			p.uuid, p.body = nil, nil
		}
		w.names[m.name] = true
		key := m.name
		if slices.Contains(ownKeys, key) {
			key += "_metric"
		}
		w.writeMetric(key, m, "", 0)
	}
	if w.names == nil {
		w.openRecord(p, p.timestamp, false)
	}
	w.closeRecord()
	w.checkSize()
}

func (w *writer) openRecord(p payload, timestamp uint64, isHistorical bool) {
	if w.names != nil {
		w.closeRecord()
		w.out = append(w.out, '\n')
	}
	w.start, w.keys, w.timestamp, w.isHistorical, w.names = len(w.out), 0, timestamp, isHistorical, map[string]bool{}
	w.out = append(w.out, '{')
	if timestamp != 0 {
		w.key("ts")
		w.out = strconv.AppendUint(w.out, timestamp, 10)
	}
	w.text("device", w.device)
	if !w.topic.IsData() {
		w.text("msg", w.topic.Type)
	}
	w.key("sparkplug")
	w.out = append(w.out, '{')
	w.text("type", w.topic.Type)
	w.text("id", w.topic.ID())
	w.text("group", w.topic.Group)
	w.text("node", w.topic.Node)
	if p.hasSeq {
		w.key("seq")
		w.out = strconv.AppendUint(w.out, p.seq, 10)
	}
	if isHistorical {
		w.key("historical")
		w.out = append(w.out, "true"...)
	}
	w.text("uuid", string(p.uuid))
	if len(p.body) > 0 {
		w.key("body")
		w.out = transcode.AppendBytes(w.out, p.body)
	}
	w.out = append(w.out, '}')
	if w.topic.isCommand() { // what a host asks for must not pass for a reading
		w.key("command")
		w.out = append(w.out, '{')
	}
}

func (w *writer) closeRecord() {
	if w.out = append(w.out, '}'); w.topic.isCommand() {
		w.out = append(w.out, '}')
	}
}

func (w *writer) checkSize() {
	if len(w.out) > transcode.MaxMessageBytes {
		w.fail(transcode.ErrMessageTooLong)
	}
}

func (w *writer) key(name string) {
	w.out, w.keys = append(record.AppendQuotedExact(transcode.AppendComma(w.out), name), ':'), w.keys+1
	w.checkSize()
}

// text writes a member, unless it is empty.
func (w *writer) text(name, text string) {
	if text != "" {
		w.key(name)
		w.out = record.AppendQuotedExact(w.out, text)
	}
}

// resolved reads a metric, and completes it from the birth.
func (w *writer) resolved(encoded []byte, parent string) metric {
	m := w.metric(encoded)
	if !w.birth.resolve(&m, parent) {
		m.name, w.isUnresolved = "alias_"+strconv.FormatUint(m.alias, 10), true
	}
	return m
}

func (w *writer) writeMetric(key string, m metric, parent string, depth int) {
	w.key(key)
	if m.value.kind == templateValue {
		w.writeTemplate(m.value.data, parent+m.name+pathSeparator, depth+1)
	} else {
		w.writeValue(m.value, m.datatype, depth)
	}
	if len(m.properties) > 0 {
		w.key(key + "_properties")
		w.writeProperties(m.properties, depth+1)
	}
}

func (w *writer) writeValue(v value, t datatype, depth int) {
	switch v.kind {
	case datasetValue:
		w.writeDataset(v.data)
	case propertySetValue:
		w.writeProperties(v.data, depth+1)
	case propertySetsValue:
		w.out = append(w.out, '[')
		for set := range w.repeated(v.data, propertySets) {
			w.out = transcode.AppendComma(w.out)
			w.writeProperties(set, depth+1)
		}
		w.out = append(w.out, ']')
	default:
		w.out = t.appendScalar(w.out, v)
	}
}

// writeTemplate writes an object of a template's members and parameters.
func (w *writer) writeTemplate(template []byte, path string, depth int) {
	const maxPathBytes = 4 << 10 // it is copied for each member
	if depth > maxDepth {
		w.fail(errTooDeep)
	} else if len(path) > maxPathBytes {
		w.fail(errors.New("the name of a template is over 4 KiB"))
	}
	w.out = append(w.out, '{')
	for encoded := range w.repeated(template, templateMetrics) {
		m := w.resolved(encoded, path)
		w.writeMetric(m.name, m, path, depth)
	}
	for parameter := range w.repeated(template, templateParameters) {
		var name []byte
		var t datatype
		var v value
		for field := range w.fields(parameter) {
			switch field.FieldNum {
			case parameterName:
				name = w.bytes(field)
			case parameterType:
				t = datatype(w.varint(field))
			default:
				w.value(&v, field, parameterFirstValue, scalarKinds)
			}
		}
		w.key(string(name))
		w.writeValue(v, t, depth)
	}
	w.out = append(w.out, '}')
}

// writeDataset writes a table as an array with an object for each row.
func (w *writer) writeDataset(dataset []byte) {
	columns := w.keysOf(dataset, datasetColumns)
	var types []uint32
	for field := range w.fields(dataset) {
		if field.FieldNum == datasetTypes {
			var ok bool
			types, ok = field.UnpackUint32s(types)
			w.check(field, ok)
		}
	}
	w.out = append(w.out, '[')
	for row := range w.repeated(dataset, datasetRows) {
		w.out = append(transcode.AppendComma(w.out), '{')
		column := 0
		for cell := range w.repeated(row, rowElements) {
			if column >= min(len(columns), len(types)) {
				w.fail(errors.New("a row of a data set has more values than it has columns"))
				break
			}
			var v value
			for field := range w.fields(cell) {
				w.value(&v, field, cellFirstValue, scalarKinds)
			}
			w.key(columns[column])
			w.out = datatype(types[column]).appendScalar(w.out, v)
			column++
		}
		w.out = append(w.out, '}')
	}
	w.out = append(w.out, ']')
}

// writeProperties writes an object of what is said about a metric, such as its unit and quality.
func (w *writer) writeProperties(set []byte, depth int) {
	if depth > maxDepth {
		w.fail(errTooDeep)
	}
	keys := w.keysOf(set, propertyKeys)
	w.out = append(w.out, '{')
	for property := range w.repeated(set, propertyValues) {
		if len(keys) == 0 {
			w.fail(errors.New("a property has no key"))
			break
		}
		var t datatype
		var v value
		isNull := false
		for field := range w.fields(property) {
			switch field.FieldNum {
			case propertyType:
				t = datatype(w.varint(field))
			case propertyIsNull:
				isNull = w.varint(field) != 0
			default:
				w.value(&v, field, propertyFirstValue, propertyKinds)
			}
		}
		if isNull {
			v = value{}
		}
		w.key(keys[0])
		w.writeValue(v, t, depth)
		keys = keys[1:]
	}
	w.out = append(w.out, '}')
}

// keysOf lists the names of a data set's columns, or of properties.
func (w *writer) keysOf(message []byte, number uint32) (keys []string) {
	for key := range w.repeated(message, number) {
		if keys = append(keys, string(key)); len(keys) > parse.MaxFields {
			w.fail(fmt.Errorf("it has more than %d columns or properties", parse.MaxFields))
		}
	}
	return keys
}
