// Package charset turns bytes into UTF-8 text. It guesses nothing: a byte order mark decides, else the
// encoding that the user named, and with neither the bytes stay as they are.
package charset

import (
	"bytes"
	"fmt"
	"io"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Check says why a label names no encoding. The empty label is fine.
func Check(label string) error {
	e, err := htmlindex.Get(label)
	// WHATWG retires some encodings by decoding all their input to one U+FFFD.
	if name, _ := htmlindex.Name(e); label != "" && (err != nil || name == "replacement") {
		return fmt.Errorf("unknown encoding %q: use a name such as windows-1252, gbk, shift_jis or utf-16le", label)
	}
	return nil
}

// Decoder returns the decoder for a label that Check has passed.
func Decoder(label string) transform.Transformer {
	if named, err := htmlindex.Get(label); err == nil {
		return unicode.BOMOverride(named.NewDecoder())
	}
	return unicode.BOMOverride(transform.Nop)
}

// Bytes decodes all of a text. Bytes that the encoding does not have become U+FFFD.
func Bytes(text []byte, label string) []byte {
	text, _, _ = transform.Bytes(Decoder(label), text) // decoders replace what they cannot read
	return text
}

// Reader decodes a stream. It waits for the stream's first byte.
func Reader(r io.Reader, label string) (io.Reader, error) {
	first := make([]byte, 1)
	if _, err := io.ReadFull(r, first); err == io.EOF {
		return bytes.NewReader(nil), nil
	} else if err != nil {
		return nil, err
	}
	r = io.MultiReader(bytes.NewReader(first), r)
	if label == "" && first[0] < 0x80 { // the decoder would only copy, in small reads
		return r, nil
	}
	return transform.NewReader(r, Decoder(label)), nil
}
