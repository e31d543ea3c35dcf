package wire

import (
	"bytes"
	"time"

	"edgelog/store/record"
)

// Influx cuts a body of InfluxDB's line protocol into its points, which the store's parser reads.
func (d *Decoder) Influx(body []byte, bucket string) error {
	d.beginGroup()
	d.labelIfSet(&d.group, "_bucket", []byte(bucket))
	for len(body) > 0 {
		end := pointEnd(body)
		point := bytes.TrimSpace(body[:end])
		if body = body[min(end+1, len(body)):]; len(point) == 0 || point[0] == '#' {
			continue
		}
		if bytes.IndexByte(point, '\n') >= 0 { // the parser takes a point to be one line
			point = bytes.ReplaceAll(point, []byte("\n"), []byte(`\n`))
		}
		d.begin()
		if err := d.add(point, time.Time{}, record.NoLevel); err != nil {
			return err
		}
	}
	return d.flush(false)
}

// pointEnd finds the first line feed that is not within a field's quoted string.
func pointEnd(body []byte) int {
	inFields := false
	for at := 0; at < len(body); at++ {
		switch c := body[at]; {
		case c == '\n':
			return at
		case c == '\\' && at+1 < len(body) && body[at+1] != '\n':
			at++
		case c == ' ':
			inFields = body[0] != '#'
		case c == '"' && inFields && body[at-1] == '=':
			at += quotedLength(body[at+1:])
		}
	}
	return len(body)
}

// quotedLength measures a string's text and its closing quote. A string that does not end as a field should
// counts as empty, so that one broken line does not swallow the next.
func quotedLength(rest []byte) int {
	for at := 0; at < len(rest); at++ {
		switch rest[at] {
		case '\\':
			at++
		case '"':
			if at+1 == len(rest) || bytes.IndexByte([]byte(", \r\n"), rest[at+1]) >= 0 {
				return at + 1
			}
			return 0
		}
	}
	return 0
}
