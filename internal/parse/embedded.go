package parse

import (
	"bytes"
	"strings"

	"edgelog/internal/parse/lex"
	"edgelog/internal/storage/block"
)

// maxEmbeddedKey is how far back from its sign a key is looked for.
const maxEmbeddedKey = 160

// An embedded is a key and its value within some text: key=value, key: value, or a member of JSON
// that may be cut short, escaped any number of times, or quoted as Python does.
type embedded struct {
	key        []byte
	keyQuote   []byte // as it closes the key, with its backslashes
	start, end int    // of the value, without its quotes
	isQuoted   bool
	isProse    bool // a bare word and a colon, which may as well start a sentence
	isTooDeep  bool // to tell the paths of what it holds
}

// A pairFinder visits the embedded pairs of a text, also those within the values of others.
type pairFinder struct {
	embedded
	text []byte
	at   int
	path []byte // of the current pair, as globs want it
	open []openValue
}

// An openValue is one that the finder is within. The first is the whole text.
type openValue struct{ end, pathBytes int }

func (f *pairFinder) begin(text, path []byte) {
	f.text, f.at, f.path = text, 0, append(f.path[:0], path...)
	f.open = append(f.open[:0], openValue{len(text), len(path)})
}

func (f *pairFinder) next() bool {
	for f.at < len(f.text) {
		sign := f.at
		if f.at++; f.text[sign] != '=' && f.text[sign] != ':' || !f.readKey(sign) {
			continue
		}
		for f.open[len(f.open)-1].end <= sign {
			f.open = f.open[:len(f.open)-1]
		}
		f.path = append(appendLower(f.path[:f.open[len(f.open)-1].pathBytes], f.key), '.')
		f.readValue(sign)
		return true
	}
	return false
}

func (f *pairFinder) readKey(sign int) bool {
	before := bytes.TrimRight(f.text[max(0, sign-maxEmbeddedKey):sign], " \t")
	before = before[:lex.MessageEnd(before)]
	key := bytes.TrimRight(before, `"'\`)
	f.keyQuote = before[len(key):]
	if len(f.keyQuote) > 0 {
		if opening := bytes.LastIndexByte(key, before[len(before)-1]); opening >= 0 {
			f.key = key[opening+1:]
			return len(f.key) > 0
		}
	}
	key = bytes.TrimSuffix(key, []byte{']'}) // as in a form's user[password]
	start := len(key)
	for start > 0 && lex.KeyBytes.Has(key[start-1]) && key[start-1] != '/' {
		start--
	}
	switch {
	case start > 1 && key[start-2] == lex.Escape:
		start = max(start, lex.ColourEnd(key, start-2))
	case start > 0 && start < len(key) && key[start-1] == '\\' && strings.IndexByte("nrt", key[start]) >= 0:
		start++
	}
	f.key = bytes.TrimLeft(key[start:], "-")
	return len(f.key) > 0 && !bytes.HasPrefix(f.text[sign:], []byte("::"))
}

// readValue leaves the end of a bare value to takeValue, since most are not asked for.
func (f *pairFinder) readValue(sign int) {
	text, at, isColon := f.text, sign+1, f.text[sign] == ':'
	f.isProse, f.isQuoted, f.isTooDeep = isColon && len(f.keyQuote) == 0, false, false
	if bytes.HasPrefix(text[sign:], []byte("=>")) {
		at++
	}
	switch at = lex.ColourEnd(text, at); {
	case isColon && !f.isProse:
		at = skipSpace(text, at)
	case isColon || text[sign-1] == ' ':
		at = lex.ColourEnd(text, len(text)-len(bytes.TrimLeft(text[at:], " \t")))
	}
	quote := quoteAt(text[at:])
	if len(f.keyQuote) > len(quote) && bytes.HasPrefix(text[at:], f.keyQuote) { // doubled, as in CSV
		quote = f.keyQuote
	}
	switch f.start = at + len(quote); {
	case len(quote) > 0:
		f.end, f.isQuoted = closingQuote(text, f.start, quote), true
	case at < len(text) && (text[at] == '{' || text[at] == '['):
		f.end = closingBracket(text, at)
	default:
		f.end = failed
		return
	}
	if f.isTooDeep = len(f.open) > MaxDepth || len(f.path) > block.MaxPathBytes; !f.isTooDeep {
		f.open = append(f.open, openValue{f.end, len(f.path)})
	}
}

// takeValue returns the current value, and passes over what it holds. In doubt it takes too much.
func (f *pairFinder) takeValue() []byte {
	if f.end == failed {
		f.end = f.start + f.bareLength(f.text[f.start:max(f.start, f.open[len(f.open)-1].end)])
	}
	f.at = f.end
	return f.text[f.start:f.end]
}

func (f *pairFinder) bareLength(rest []byte) int {
	before, stops := f.text[:f.start], " \t\r\n\x1b"
	switch lead := len(before) - len(f.key) - len("&="); {
	case len(f.keyQuote) > 0:
		stops += ",}]"
	case f.isProse && before[len(before)-1] != ':': // as in "Authorization: Bearer x"
		stops = "\r\n\x1b,"
	case lead >= 0 && (before[lead] == '?' || before[lead] == '&'):
		stops += "&"
	}
	for at, c := range rest {
		// In prose a comma ends the value only if it ends a word.
		if strings.IndexByte(stops, c) >= 0 && (c != ',' || !f.isProse || bytes.HasPrefix(rest[at:], []byte(", "))) {
			return len(bytes.TrimSuffix(rest[:at], []byte{','}))
		}
	}
	return len(rest)
}

// quoteAt returns the quote that text starts with, and the backslashes before it.
func quoteAt(text []byte) []byte {
	if rest := bytes.TrimLeft(text, `\`); len(rest) > 0 && (rest[0] == '"' || rest[0] == '\'') {
		return text[:len(text)-len(rest)+1]
	}
	return nil
}

// closingQuote finds the next quote that is escaped as often as the opening one, or else the end of text.
func closingQuote(text []byte, at int, quote []byte) int {
	// Each round of escaping doubles the backslashes that a string ends with.
	period := 2 * (1 + bytes.Count(quote, []byte{'\\'}))
	for start := at; ; at++ {
		length := bytes.Index(text[at:], quote)
		if length < 0 {
			return len(text)
		}
		if at += length; (at-start-len(bytes.TrimRight(text[start:at], `\`)))%period == 0 {
			return at
		}
	}
}

// closingBracket returns the place after the bracket that matches the one at hand, or else the end of text.
func closingBracket(text []byte, at int) int {
	for depth, escapes := 0, 0; at < len(text); at++ {
		switch text[at] {
		case '\\':
			escapes++
			continue
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return at + 1
			}
		case '"', '\'':
			at = closingQuote(text, at+1, text[at-escapes:at+1]) + escapes
		}
		escapes = 0
	}
	return len(text)
}
