package wire

import (
	"encoding/base64"
	"fmt"
	"math"
	"strconv"

	"edgelog/internal/parse"
	"edgelog/store/record"
)

// A value is a string as it is, or anything else as JSON. It is valid until the next one is read.
type value struct {
	text   []byte
	isJSON bool
}

func (d *Decoder) anyValue(e *entry, m message) value {
	if first := m; first.next() && first.FieldNum == 1 {
		return value{text: first.bytes()}
	}
	d.text = d.text[:0]
	d.appendAnyValue(e, m, 1)
	return d.rendered(e)
}

// rendered gives the value in d.text. Bytes and infinities are strings there, with nothing escaped.
func (d *Decoder) rendered(e *entry) value {
	switch {
	case e.fault != "" || len(d.text) == 0:
		return value{}
	case d.text[0] == '"':
		return value{text: d.text[1 : len(d.text)-1]}
	}
	return value{text: d.text, isJSON: true}
}

var tooDeep = fmt.Sprintf("it is nested more than %d levels deep", parse.MaxDepth)

// fits reports whether the value in hand may grow by some bytes at some depth.
func (d *Decoder) fits(e *entry, more, depth int) bool {
	if depth > parse.MaxDepth {
		e.refuse(tooDeep)
	} else if len(d.text)+more > parse.MaxRecordBytes {
		e.refuse(parse.TooLong)
	}
	return e.fault == ""
}

func (d *Decoder) appendString(e *entry, text []byte) {
	escaped := len(text)
	for _, c := range text {
		if c < ' ' || c == 0x7f {
			escaped += len(`u0000`)
		}
	}
	if d.fits(e, escaped, 0) {
		d.text = record.AppendQuotedExact(d.text, text)
	}
}

func (d *Decoder) appendDouble(number float64) {
	if math.IsNaN(number) || math.IsInf(number, 0) {
		d.text = fmt.Appendf(d.text, `"%v"`, number)
	} else if size := math.Abs(number); size != 0 && (size < 1e-6 || size >= 1e21) {
		d.text = strconv.AppendFloat(d.text, number, 'e', -1, 64)
	} else {
		d.text = strconv.AppendFloat(d.text, number, 'f', -1, 64)
	}
}

// separate goes before a member or an element.
func (d *Decoder) separate() {
	if last := d.text[len(d.text)-1]; last != '[' && last != '{' {
		d.text = append(d.text, ',')
	}
}

func (d *Decoder) appendAnyValue(e *entry, m message, depth int) {
	if !d.fits(e, 0, depth) {
		return
	}
	for m.next() && (m.FieldNum < 1 || m.FieldNum > 7) {
		m.FieldNum = 0
	}
	switch m.FieldNum {
	case 1:
		d.appendString(e, m.bytes())
	case 2:
		d.text = strconv.AppendBool(d.text, m.varint() != 0)
	case 3:
		d.text = strconv.AppendInt(d.text, m.varint(), 10)
	case 4:
		d.appendDouble(math.Float64frombits(m.fixed()))
	case 5:
		d.text = append(d.text, '[')
		for list := m.inner(); e.fault == "" && list.find(1); {
			d.separate()
			d.appendAnyValue(e, list.inner(), depth+1)
		}
		d.text = append(d.text, ']')
	case 6:
		d.text = append(d.text, '{')
		for list := m.inner(); e.fault == "" && list.find(1); {
			key, encoded := list.inner().pair()
			d.separate()
			d.appendString(e, key)
			d.text = append(d.text, ':')
			d.appendAnyValue(e, message{rest: encoded, err: m.err}, depth+1)
		}
		d.text = append(d.text, '}')
	case 7:
		if raw := m.bytes(); d.fits(e, len(raw), 0) {
			d.text = append(base64.StdEncoding.AppendEncode(append(d.text, '"'), raw), '"')
		}
	default:
		d.text = append(d.text, "null"...)
	}
}
