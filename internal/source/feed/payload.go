package feed

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"unicode/utf8"

	"edgelog/internal/parse"
)

// minCString is the length from which a final NUL ends a C string, and is not the high byte of a reading.
const minCString = 9

// SetPayload makes a broker's payload the body of m. One that is not text becomes base64, and a label says so.
// If the source names an encoding, every payload is text.
func SetPayload(m *parse.Message, payload []byte, encoding string) {
	if m.Body = payload; encoding != "" {
		return
	}
	if len(payload) >= minCString {
		m.Body = bytes.TrimSuffix(payload, []byte{0})
	}
	if len(payload) > 0 && !isText(m.Body) {
		m.Body = base64.StdEncoding.AppendEncode(nil, payload)
		m.Labels = append(m.Labels[:len(m.Labels):len(m.Labels)], parse.Label{Name: "encoding", Value: "base64"})
	}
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
