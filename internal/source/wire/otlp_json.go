package wire

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/go-faster/jx"

	"edgelog/store/record"
)

// OTLPJSON decodes an ExportLogsServiceRequest. Like protobuf's own JSON, it takes snake_case too.
func (d *Decoder) OTLPJSON(body []byte) error {
	return d.finish("OTLP logs as JSON", document(d.openJSON(body), "resourceLogs", "resource_logs", d.jsonResourceLogs))
}

func (d *Decoder) jsonResourceLogs(j *jx.Decoder) error {
	d.beginGroup()
	return d.headed(j, "resource", d.jsonOrigin, "scopeLogs", "scope_logs", func(j *jx.Decoder) error {
		defer func(resource entry) { d.group = resource }(d.group)
		return d.headed(j, "scope", d.jsonOrigin, "logRecords", "log_records", d.jsonLogRecord)
	})
}

// jsonOrigin reads a member of a resource or a scope.
func (d *Decoder) jsonOrigin(j *jx.Decoder, key []byte) error {
	switch string(key) {
	case "name":
		return d.jsonLabel(j, &d.group, "scope.name")
	case "version":
		return d.jsonLabel(j, &d.group, "scope.version")
	case "attributes":
		return d.jsonAttributes(j, &d.group)
	}
	return j.Skip()
}

func (d *Decoder) jsonLabel(j *jx.Decoder, e *entry, name string) error {
	text, err := j.StrBytes()
	d.labelIfSet(e, name, text)
	return err
}

func (d *Decoder) jsonLogRecord(j *jx.Decoder) error {
	var r logRecord
	d.begin()
	err := members(j, func(j *jx.Decoder, key []byte) (err error) {
		switch string(key) {
		case "timeUnixNano", "time_unix_nano":
			r.time, err = integer(j)
		case "observedTimeUnixNano", "observed_time_unix_nano":
			r.observed, err = integer(j)
		case "severityNumber", "severity_number":
			r.severity, err = severity(j)
		case "severityText", "severity_text":
			err = d.jsonLabel(j, &d.own, "severity_text")
		case "body":
			var body value
			if body, err = d.jsonValue(j, &d.own); err == nil {
				r.body = d.keepBody(body)
			}
		case "attributes":
			err = d.jsonAttributes(j, &d.own)
		case "traceId", "trace_id":
			err = d.jsonID(j, "trace_id")
		case "spanId", "span_id":
			err = d.jsonID(j, "span_id")
		case "eventName", "event_name":
			err = d.jsonLabel(j, &d.own, "event_name")
		default:
			err = j.Skip()
		}
		return err
	})
	if err != nil {
		return err
	}
	return d.addLogRecord(r)
}

// severity reads a number, or a name such as SEVERITY_NUMBER_WARN2.
func severity(j *jx.Decoder) (int64, error) {
	text, err := numeral(j)
	if name, isName := bytes.CutPrefix(text, []byte("SEVERITY_NUMBER_")); isName {
		return perLevel * int64(record.ParseLevel(strings.TrimRight(string(name), "234"))), err
	}
	number, _ := strconv.ParseInt(string(text), 10, 64) // else the record has no level
	return number, err
}

func (d *Decoder) jsonID(j *jx.Decoder, name string) error {
	id, err := j.StrBytes()
	if isHex := !slices.ContainsFunc(id, func(c byte) bool { return c|0x20 > 'f' || c == '=' }); isHex && len(id) <= 32 {
		id = bytes.ToLower(id)
	}
	if len(bytes.Trim(id, "0")) > 0 {
		d.labelIfSet(&d.own, name, id)
	}
	return err
}

func (d *Decoder) jsonAttributes(j *jx.Decoder, e *entry) error {
	return elements(j, func(j *jx.Decoder) error {
		d.name = d.name[:0]
		v := value{text: null, isJSON: true}
		err := members(j, func(j *jx.Decoder, key []byte) (err error) {
			switch string(key) {
			case "key":
				d.name, err = j.StrAppend(d.name[:0])
			case "value":
				v, err = d.jsonValue(j, e)
			default:
				err = j.Skip()
			}
			return err
		})
		if err == nil {
			d.label(e, d.name, v.text, v.isJSON)
		}
		return err
	})
}

var null = []byte("null")

func (d *Decoder) jsonValue(j *jx.Decoder, e *entry) (v value, err error) {
	v = value{text: null, isJSON: true}
	err = members(j, func(j *jx.Decoder, kind []byte) (err error) {
		switch d.text = d.text[:0]; string(kind) {
		case "stringValue", "string_value", "bytesValue", "bytes_value":
			d.text, err = j.StrAppend(d.text)
			v = value{text: d.text}
		default:
			if err = d.appendJSONKind(j, e, kind, 1); err == nil {
				v = d.rendered(e)
			}
		}
		return err
	})
	return v, err
}

func (d *Decoder) appendJSONValue(j *jx.Decoder, e *entry, depth int) error {
	start := len(d.text)
	d.text = append(d.text, null...)
	return members(j, func(j *jx.Decoder, kind []byte) error {
		d.text = d.text[:start]
		return d.appendJSONKind(j, e, kind, depth)
	})
}

func (d *Decoder) appendJSONKind(j *jx.Decoder, e *entry, kind []byte, depth int) (err error) {
	if !d.fits(e, 0, depth) {
		return j.Skip()
	}
	var text []byte
	switch string(kind) {
	case "stringValue", "string_value", "bytesValue", "bytes_value":
		text, err = j.StrBytes()
		d.appendString(e, text)
	case "boolValue", "bool_value":
		var truth bool
		truth, err = j.Bool()
		d.text = strconv.AppendBool(d.text, truth)
	case "intValue", "int_value":
		var whole int64
		whole, err = integer(j)
		d.text = strconv.AppendInt(d.text, whole, 10)
	case "doubleValue", "double_value":
		if text, err = numeral(j); err == nil {
			var number float64
			number, err = strconv.ParseFloat(string(text[:min(len(text), 1000)]), 64)
			d.appendDouble(number)
		}
	case "arrayValue", "array_value":
		err = d.appendJSONList(j, e, "[]", func(j *jx.Decoder) error { return d.appendJSONValue(j, e, depth+1) })
	case "kvlistValue", "kvlist_value":
		err = d.appendJSONList(j, e, "{}", func(j *jx.Decoder) error { return d.appendJSONMember(j, e, depth+1) })
	default:
		d.text, err = append(d.text, null...), j.Skip()
	}
	return err
}

func (d *Decoder) appendJSONList(j *jx.Decoder, e *entry, brackets string, each func(*jx.Decoder) error) error {
	d.text = append(d.text, brackets[0])
	err := members(j, func(j *jx.Decoder, key []byte) error {
		if string(key) != "values" {
			return j.Skip()
		}
		return elements(j, func(j *jx.Decoder) error {
			if !d.fits(e, 0, 0) {
				return j.Skip()
			}
			d.separate()
			return each(j)
		})
	})
	d.text = append(d.text, brackets[1])
	return err
}

// appendJSONMember writes the value and then moves the name before it, since they come in any order.
func (d *Decoder) appendJSONMember(j *jx.Decoder, e *entry, depth int) error {
	var name []byte
	start := len(d.text)
	d.text = append(d.text, null...)
	err := members(j, func(j *jx.Decoder, key []byte) (err error) {
		switch string(key) {
		case "key":
			name, err = j.StrAppend(nil)
			return err
		case "value":
			d.text = d.text[:start]
			return d.appendJSONValue(j, e, depth)
		}
		return j.Skip()
	})
	end := len(d.text)
	d.appendString(e, name)
	d.text = append(append(d.text, ':'), d.text[start:end]...)
	d.text = d.text[:start+copy(d.text[start:], d.text[end:])]
	return err
}
