package output

import (
	"strings"
	"unicode/utf8"
)

// Clip copies the start of a text, so that it keeps nothing larger alive. It marks a cut, and splits no character.
func Clip(text string, bytes int) string {
	if len(text) <= bytes {
		return strings.Clone(text)
	}
	for bytes > 0 && !utf8.RuneStart(text[bytes]) {
		bytes--
	}
	return text[:bytes] + "…"
}
