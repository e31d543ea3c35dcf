package parse

import (
	"encoding/hex"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// The letters that may follow a backslash in JSON, and what each stands for.
const shortEscapes, shortEscaped = `"\/bfnrt`, "\"\\/\b\f\n\r\t"

// unescape appends the text of a string, from the given place to its closing quote, to s.unescaped.
func (s *scanner) unescape(at int) int {
	line := s.line
	for {
		end := plainEnd(line, at)
		s.unescaped = append(s.unescaped, line[at:end]...)
		switch {
		case end == len(line):
			return s.fail(end, "")
		case line[end] == '"':
			return end + 1
		case line[end] != '\\':
			return s.fail(end, "a string holds a control code")
		case end+1 == len(line):
			return s.fail(end+1, "")
		}
		if short := strings.IndexByte(shortEscapes, line[end+1]); short >= 0 {
			s.unescaped, at = append(s.unescaped, shortEscaped[short]), end+2
		} else if at = s.unescapeRune(end); at == failed {
			return failed
		}
	}
}

const runeEscapeBytes = len(`\u0000`)

func (s *scanner) unescapeRune(at int) int {
	r, ok := readRuneEscape(s.line[at:])
	if !ok {
		return s.fail(at, "a string holds an unknown escape")
	}
	if at += runeEscapeBytes; !utf16.IsSurrogate(r) {
		s.unescaped = utf8.AppendRune(s.unescaped, r)
		return at
	}
	second, ok := readRuneEscape(s.line[at:])
	if whole := utf16.DecodeRune(r, second); ok && whole != utf8.RuneError {
		s.unescaped = utf8.AppendRune(s.unescaped, whole)
		return at + runeEscapeBytes
	}
	// Half a pair has no UTF-8. These are the bytes it would have, and output escapes them again.
	s.unescaped = append(s.unescaped, 0xed, 0x80|byte(r>>6)&0x3f, 0x80|byte(r)&0x3f)
	return at
}

func readRuneEscape(text []byte) (rune, bool) {
	if len(text) < runeEscapeBytes || text[0] != '\\' || text[1] != 'u' {
		return 0, false
	}
	var code [2]byte
	_, err := hex.Decode(code[:], text[2:runeEscapeBytes])
	return rune(code[0])<<8 | rune(code[1]), err == nil
}
