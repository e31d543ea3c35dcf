package wire

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/go-faster/jx"

	"edgelog/internal/parse"
	"edgelog/store/record"
)

// maxExportBytes bounds one export of a file, which is held whole, as are the lines that it gives.
const maxExportBytes = 4 << 20

var errLongExport = fmt.Errorf("an OTLP export is over %d MiB: post it to /v1/logs, or write smaller batches", maxExportBytes>>20)

// FlattenOTLP gives a line of JSON for each log record of an input that starts as OTLP's JSON does, such as the
// Collector's file exporter writes. It gives any other input as it is. It waits for the input's first bytes.
func FlattenOTLP(input io.Reader) io.Reader {
	buffered := bufio.NewReader(input)
	if !startsWith(buffered, `{"resourceLogs":[`) {
		return buffered
	}
	f := &otlpFile{limited: io.LimitedReader{R: buffered}}
	f.exports = json.NewDecoder(&f.limited)
	return f
}

// startsWith passes over blanks, and waits for no byte past the first that differs.
func startsWith(input *bufio.Reader, want string) bool {
	for at := 0; want != ""; at++ {
		switch start, err := input.Peek(at + 1); {
		case err != nil:
			return false
		case start[at] == want[0]:
			want = want[1:]
		case strings.IndexByte(" \t\r\n", start[at]) < 0:
			return false
		}
	}
	return true
}

type otlpFile struct {
	limited io.LimitedReader
	exports *json.Decoder
	lines   bytes.Buffer
}

func (f *otlpFile) Read(p []byte) (int, error) {
	for f.lines.Len() == 0 {
		if err := f.nextExport(); err != nil {
			return 0, err
		}
	}
	return f.lines.Read(p)
}

func (f *otlpFile) nextExport() error {
	var export json.RawMessage
	f.limited.N = maxExportBytes
	switch err := f.exports.Decode(&export); {
	case err != nil && f.limited.N == 0:
		return errLongExport
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the last OTLP export is cut short")
	case err != nil:
		return err
	}
	d := NewDecoder(parse.Keys{}, func(messages []parse.Message, _ bool) ([]parse.Refusal, error) {
		for i := range messages {
			f.lines.Write(append(flatten(&messages[i]), '\n'))
		}
		if f.lines.Len() > 2*maxExportBytes {
			return nil, errLongExport
		}
		return nil, nil
	})
	defer d.Release()
	if err := d.OTLPJSON(export); err != nil || d.Refused == 0 {
		return err
	}
	return fmt.Errorf("record %d of an OTLP export: %s", d.Reasons[0].Line, d.Reasons[0].Reason)
}

// flatten spells a message as one object: its parts, its body or the members of that, and its labels.
func flatten(m *parse.Message) []byte {
	var e jx.Encoder
	taken := map[string]bool{}
	key := func(name string) {
		for taken[name] {
			name += "_label"
		}
		taken[name] = true
		e.FieldStart(name)
	}
	text := func(name, value string) {
		if value != "" && !taken[name] {
			key(name)
			e.Str(value)
		}
	}
	e.ObjStart()
	if body := new(bytes.Buffer); bytes.HasPrefix(m.Body, []byte("{")) && json.Compact(body, m.Body) == nil {
		_ = jx.DecodeBytes(body.Bytes()).Obj(func(d *jx.Decoder, name string) error {
			value, err := d.Raw()
			key(name)
			e.Raw(value)
			return err
		})
	} else {
		text("msg", string(m.Body))
	}
	if !m.Time.IsZero() {
		text("ts", m.Time.UTC().Format(time.RFC3339Nano))
	}
	if m.Level != record.NoLevel {
		text("level", m.Level.String())
	}
	text("device", m.Device)
	text("type", m.Type)
	text("module", m.Module)
	for _, label := range m.Labels {
		if key(label.Name); label.JSON {
			e.RawStr(label.Value)
		} else {
			e.Str(label.Value)
		}
	}
	e.ObjEnd()
	return e.Bytes()
}
