package feed

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"unicode/utf8"

	"edgelog/internal/parse"
	"edgelog/internal/source/transcode"
)

// minCString is the length from which a final NUL ends a C string, and is not the high byte of a reading.
const minCString = 9

// SetPayload makes a broker's payload the body of m. If the source names an encoding, every payload is text.
// Otherwise one that is not text becomes JSON if it is CBOR or MessagePack, or else base64, and a label says which.
//
// binary is the source's setting of that name. The error is for a payload that is not in the format
// that it names; m then has it as base64.
func SetPayload(m *parse.Message, payload []byte, encoding, binary string) (err error) {
	if m.Body = payload; encoding != "" || len(payload) == 0 {
		return nil
	}
	if len(payload) >= minCString {
		m.Body = bytes.TrimSuffix(payload, []byte{0})
	}
	format, isDecoded := transcode.Format(binary), false
	switch {
	case format == transcode.CBOR, format == transcode.MessagePack: // even if it looks like text: the byte "1" is a number in both
		if m.Body, err = transcode.Lines(format, payload); err != nil {
			err = fmt.Errorf("kept a message as base64, since it cannot be read as %s: %w", format, err)
		}
		isDecoded = err == nil
	case isText(m.Body):
		return nil
	case binary == "":
		m.Body, format, isDecoded = transcode.Detect(payload)
	}
	if !isDecoded {
		m.Body, format = base64.StdEncoding.AppendEncode(nil, payload), "base64"
	}
	m.Labels = append(slices.Clip(m.Labels), parse.Label{Name: "encoding", Value: string(format)})
	return err
}

// isText takes white space alone for binary: a one-byte reading of 10 must not vanish as a blank line.
func isText(payload []byte) bool {
	const allowed = 1<<'\t' | 1<<'\n' | 1<<'\r' | 1<<0x1b // the last starts a colour
	for _, c := range payload {
		if c < ' ' && uint32(allowed)>>c&1 == 0 {
			return false
		}
	}
	text := bytes.TrimSpace(payload)
	return len(text) > 0 && (utf8.Valid(text) || (text[0] == '{' || text[0] == '[') && json.Valid(text)) // which takes any bytes in a string
}
