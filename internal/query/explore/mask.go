package explore

import (
	"bytes"
	"strings"

	"edgelog/internal/storage/columnar"
)

const (
	mask = "<*>"
	// hole stands for a variable until the mask is written. UTF-8 has no such byte.
	hole = 0xff

	// maxTextBytes cuts patterns and examples. Messages that agree that far are one kind.
	maxTextBytes = 400
	// Shorter words of the letters a to f may well be words.
	minHexLetters = 8
)

// A masker names the kind of a pattern. The codec's patterns keep how each number was spelled, and
// leave as text what it cannot pack. Here all of that becomes one mask.
type masker struct {
	holed, masked []byte
	texts         columnar.Masker
}

// appendMasked appends a pattern with its values masked, and without the space around it.
func (m *masker) appendMasked(dst []byte, p columnar.Pattern) []byte {
	m.holed = p.AppendMasked(m.holed[:0], string([]byte{hole}))
	return append(dst, m.mask(bytes.TrimSpace(m.holed))...)
}

// appendWithCodes appends a text with all its values masked but for fault codes. If it has none, it appends nothing.
func (m *masker) appendWithCodes(dst, text []byte) (_ []byte, hasCode bool) {
	done := 0
	for len(dst) < maxTextBytes {
		start, end := findCode(text, done)
		if start == end {
			break
		}
		dst, done = append(append(dst, m.maskText(text[done:start])...), text[start:end]...), end
	}
	if done == 0 {
		return dst, false
	}
	return append(dst, m.maskText(text[done:])...), true
}

func (m *masker) maskText(text []byte) []byte {
	m.holed = m.texts.AppendMasked(m.holed[:0], text, string([]byte{hole}))
	return m.mask(m.holed)
}

// mask takes text with holes, and returns text that is valid until the next call.
func (m *masker) mask(rest []byte) []byte {
	out := m.masked[:0]
	afterMask := -1 // where the last mask ends in out
	for len(rest) > 0 && len(out) < maxTextBytes {
		word := rest[:max(1, wordLength(rest))]
		rest = rest[len(word):]
		joins := afterMask >= 0 && isJoint(out[afterMask:])
		switch {
		case isValue(word) || isHexPair(word) && (joins || valueFollows(rest)):
			if joins {
				out = out[:afterMask]
			} else {
				out = append(trimSign(out), mask...)
			}
			afterMask = len(out)
		case bytes.IndexByte(word, hole) < 0:
			out = append(out, word...)
		default: // a name or a unit with a number in it
			if word[0] == hole && joins {
				out, word = out[:afterMask], word[1:]
			} else if word[0] == hole {
				out = trimSign(out)
			}
			if out = append(out, bytes.ReplaceAll(word, []byte{hole}, []byte(mask))...); bytes.HasSuffix(out, []byte(mask)) {
				afterMask = len(out)
			}
		}
	}
	m.masked = out
	return out[:min(len(out), maxTextBytes)]
}

func inWord(c byte) bool { return c == hole || c-'0' < 10 || c|0x20-'a' < 26 }

func wordLength(text []byte) (n int) {
	for n < len(text) && inWord(text[n]) {
		n++
	}
	return n
}

func isHex(word []byte) bool {
	for _, c := range word {
		if c != hole && c-'0' > 9 && c|0x20-'a' > 5 {
			return false
		}
	}
	return true
}

// isValue holds for a number, for hex such as 0x1f, 1f and deadbeef, and for an exponent's 1e.
func isValue(word []byte) bool {
	if len(word) > 2 && word[0] == '0' && word[1]|0x20 == 'x' {
		return isHex(word[2:])
	}
	return isHex(word) && (len(word) >= minHexLetters || bytes.IndexByte(word, hole) >= 0)
}

// isHexPair holds for the ff of a dump such as "00 ff 1a".
func isHexPair(word []byte) bool { return len(word) == 2 && isHex(word) }

// valueFollows reports whether text goes on with a value, perhaps after more pairs of hex.
func valueFollows(text []byte) bool {
	for len(text) > 1 && isJoint(text[:1]) {
		word := text[1:][:wordLength(text[1:])]
		if isValue(word) || !isHexPair(word) {
			return isValue(word)
		}
		text = text[1+len(word):]
	}
	return false
}

// isJoint holds for what stands within one value, or one list of them: 1,200 and 2.1.3, a UUID, a dump.
func isJoint(text []byte) bool {
	return len(text) > 0 && len(text) <= 3 && len(bytes.Trim(text, " .,:+-")) == 0
}

// trimSign takes a sign off the end, but not a dash that joins a word.
func trimSign(text []byte) []byte {
	n := len(text)
	if n > 0 && strings.IndexByte("+-", text[n-1]) >= 0 && (n == 1 || !inWord(text[n-2])) {
		return text[:n-1]
	}
	return text
}
