package output

import (
	"bytes"
	"fmt"
	"io"
	"unicode"
	"unicode/utf8"
)

// AppendEscaped appends text with everything that could drive a terminal spelled out: control
// codes, bytes that are not UTF-8, and the marks that reverse the direction of writing. Tabs stay.
func AppendEscaped(dst []byte, text string) []byte {
	copied := 0
	for i := 0; i < len(text); {
		if c := text[i]; c >= ' ' && c < 0x7f || c == '\t' {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		dst = append(dst, text[copied:i]...)
		copied = i + size
		switch {
		case r == '\n':
			dst = append(dst, `\n`...)
		case r == '\r':
			dst = append(dst, `\r`...)
		case size == 1:
			dst = fmt.Appendf(dst, `\x%02x`, text[i])
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			dst = fmt.Appendf(dst, `\u%04x`, r)
		default:
			copied = i
		}
		i += size
	}
	return append(dst, text[copied:]...)
}

// Escape is AppendEscaped for one string.
func Escape(text string) string { return string(AppendEscaped(nil, text)) }

// Escaping returns a writer that escapes all but line ends. Each write must hold whole characters.
func Escaping(w io.Writer) io.Writer { return escaping{w} }

// EscapingC1 returns a writer for JSON and CSV, which escapes the only control codes that their encoders pass.
func EscapingC1(w io.Writer) io.Writer { return escapingC1{w} }

type escapingC1 struct{ to io.Writer }

func (e escapingC1) Write(text []byte) (int, error) {
	const lead = 0xc2 // in UTF-8, before 0x80 to 0x9f
	if bytes.IndexByte(text, lead) < 0 {
		return e.to.Write(text)
	}
	safe := make([]byte, 0, len(text))
	for i, c := range text {
		if i > 0 && text[i-1] == lead && c&0xe0 == 0x80 {
			safe = fmt.Appendf(safe[:len(safe)-1], `\u%04x`, c)
		} else {
			safe = append(safe, c)
		}
	}
	if _, err := e.to.Write(safe); err != nil {
		return 0, err
	}
	return len(text), nil
}

type escaping struct{ to io.Writer }

func (e escaping) Write(text []byte) (int, error) {
	safe := make([]byte, 0, len(text))
	for line := range bytes.Lines(text) {
		line, ended := bytes.CutSuffix(line, []byte{'\n'})
		if safe = AppendEscaped(safe, string(line)); ended {
			safe = append(safe, '\n')
		}
	}
	if _, err := e.to.Write(safe); err != nil {
		return 0, err
	}
	return len(text), nil
}
