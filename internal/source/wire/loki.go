package wire

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/go-faster/jx"

	"edgelog/store/record"
)

// LokiProtobuf decodes a push request, after snappy.
func (d *Decoder) LokiProtobuf(body []byte) error {
	var err error
	for request := (message{rest: body, err: &err}); request.find(1); {
		d.beginGroup()
		for stream := request.inner(); stream.find(1); {
			stream.fail(d.lokiSelector(string(stream.bytes())))
		}
		for stream := request.inner(); stream.find(2); {
			d.lokiEntry(stream.inner())
		}
	}
	return d.finish("a Loki push as protobuf", err)
}

// lokiSelector reads labels that are spelled {name="value", other="value"}.
func (d *Decoder) lokiSelector(selector string) error {
	rest, ok := strings.CutPrefix(strings.TrimSpace(selector), "{")
	for ok {
		if rest = strings.TrimLeft(rest, ", "); rest == "}" {
			return nil
		}
		var name, value string
		if name, rest, ok = cutQuoted(rest); !ok {
			end := max(strings.IndexByte(rest, '='), 0)
			name, rest = strings.TrimSpace(rest[:end]), rest[end:]
		}
		if rest, ok = strings.CutPrefix(strings.TrimLeft(rest, " "), "="); ok {
			if value, rest, ok = cutQuoted(strings.TrimLeft(rest, " ")); ok {
				d.label(&d.group, []byte(name), []byte(value), false)
			}
		}
	}
	return fmt.Errorf(`the labels %.80q are not like {name="value"}`, selector)
}

func cutQuoted(text string) (value, rest string, ok bool) {
	quoted, err := strconv.QuotedPrefix(text)
	if err != nil {
		return "", text, false
	}
	value, _ = strconv.Unquote(quoted) // QuotedPrefix has checked it
	return value, text[len(quoted):], true
}

func (d *Decoder) lokiEntry(m message) {
	var line []byte
	var seconds, nanoseconds int64
	for d.begin(); m.next(); {
		switch m.FieldNum {
		case 1:
			for stamp := m.inner(); stamp.next(); {
				switch stamp.FieldNum {
				case 1:
					seconds = stamp.varint()
				case 2:
					nanoseconds = stamp.varint()
				}
			}
		case 2:
			line = m.bytes()
		case 3:
			name, value := m.inner().pair()
			d.label(&d.own, name, value, false)
		}
	}
	if seconds < 0 || seconds >= math.MaxInt64/int64(time.Second)-1 {
		seconds = 0 // too far off to count in nanoseconds
	}
	if *m.err == nil {
		m.fail(d.add(line, timeOf(seconds*int64(time.Second)+nanoseconds), record.NoLevel))
	}
}

// timeOf takes zero for no time.
func timeOf(nanoseconds int64) time.Time {
	if nanoseconds <= 0 {
		return time.Time{}
	}
	return time.Unix(0, nanoseconds)
}

// LokiJSON decodes a push request.
func (d *Decoder) LokiJSON(body []byte) error {
	return d.finish("a Loki push as JSON", document(d.openJSON(body), "streams", "streams", d.lokiJSONStream))
}

func (d *Decoder) lokiJSONStream(j *jx.Decoder) error {
	d.beginGroup()
	label := func(j *jx.Decoder, key []byte) error { return d.lokiJSONLabel(j, &d.group, key) }
	// Loki's first API had "entries" of another shape. Reading them fails, which is better than skipping them.
	return d.headed(j, "stream", label, "values", "entries", d.lokiJSONEntry)
}

func (d *Decoder) lokiJSONLabel(j *jx.Decoder, e *entry, key []byte) (err error) {
	var text []byte
	isJSON := j.Next() != jx.String
	if isJSON {
		text, err = rawValue(j)
	} else {
		text, err = j.StrBytes()
	}
	if err == nil {
		d.label(e, key, text, isJSON)
	}
	return err
}

var errEntry = errors.New(`an entry must be ["nanoseconds","line"], in "values"`)

func (d *Decoder) lokiJSONEntry(j *jx.Decoder) error {
	var nanoseconds int64
	count := 0
	if j.Next() != jx.Array {
		return errEntry
	}
	d.begin()
	err := j.Arr(func(j *jx.Decoder) (err error) {
		switch count++; count {
		case 1:
			nanoseconds, err = integer(j)
		case 2:
			d.body, err = j.StrAppend(d.body[:0])
		default:
			err = members(j, func(j *jx.Decoder, key []byte) error { return d.lokiJSONLabel(j, &d.own, key) })
		}
		return err
	})
	if err != nil {
		return err
	} else if count < 2 {
		return errEntry
	}
	return d.add(d.body, timeOf(nanoseconds), record.NoLevel)
}
