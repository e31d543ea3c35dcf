// Package clip shortens texts whose length somebody else chose.
package clip

import (
	"strings"
	"unicode/utf8"
)

// Text copies the start of a text, so that it keeps nothing larger alive. It marks a cut, and splits no character.
func Text(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return strings.Clone(text)
	}
	for maxBytes > 0 && !utf8.RuneStart(text[maxBytes]) {
		maxBytes--
	}
	return text[:maxBytes] + "…"
}

// Valid is Text for a place that takes only UTF-8.
func Valid(text string, maxBytes int) string {
	return strings.ToValidUTF8(Text(text, maxBytes), "\ufffd")
}
