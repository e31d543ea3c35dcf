package parse

import (
	"bytes"
	"slices"
)

// hideWithin applies the rules that name fields to the keys within text[from:], which has the given
// path and has had some rules applied whole. What comes before is looked at only for a key.
func (r *rules) hideWithin(text []byte, from int, path []byte, applied []*rule) []byte {
	if len(r.named) == 0 || bytes.IndexByte(text, '=') < 0 && bytes.IndexByte(text, ':') < 0 {
		return text[from:]
	}
	r.lower = appendLower(r.lower[:0], text)
	for _, rule := range r.named {
		if bytes.Contains(r.lower, rule.glob.lastWord) && !slices.Contains(applied, rule) {
			text = rule.applyWithin(&r.finder, text, from, path)
		}
	}
	r.finder.text, r.finder.embedded = nil, embedded{}
	return text[from:]
}

// applyWithin takes a key at any depth, since text may have lost the brackets that would tell.
func (r *rule) applyWithin(f *pairFinder, text []byte, from int, path []byte) []byte {
	var changed []byte
	copied := 0
	for f.begin(text, path); f.next(); {
		isNamed := r.glob.names(f.path) || r.glob.namesPartOf(f.path[len(path)-1:])
		if f.start < from || !f.isTooDeep && (!isNamed || f.isProse && r.drops()) {
			continue
		}
		value := f.takeValue()
		if len(value) == 0 || string(value) == redacted {
			continue
		}
		var quote []byte // that keeps JSON sound
		if !f.isQuoted && r.pattern == nil {
			quote = f.keyQuote
		}
		changed = append(append(append(append(changed, text[copied:f.start]...), quote...), r.apply(value)...), quote...)
		copied = f.end
	}
	if copied == 0 {
		return text
	}
	return append(changed, text[copied:]...)
}

// truncateAtHiddenKey ends JSON that could not be taken apart at the first key that a rule may name.
func (r *rules) truncateAtHiddenKey(text []byte) []byte {
	for at := 0; r.byField; at++ {
		colon := bytes.IndexByte(text[at:], ':')
		if colon < 0 {
			break
		}
		before := bytes.TrimRight(text[at:at+colon], " \t\r\n")
		key := bytes.TrimRight(before, `"'\`)
		start := bytes.LastIndexAny(key, "\"'{,") + 1
		isKey := len(key) < len(before) || start > 0 && key[start-1] != '"' && key[start-1] != '\''
		if at += colon; isKey && r.mayHide(string(bytes.TrimSpace(key[start:]))) {
			return slices.Concat(text[:at+1], []byte(redacted))
		}
	}
	return text
}

// truncateFragment is truncateAtHiddenKey for a line with no prefix, which may be a piece of such JSON.
// Where the JSON opens within the line, hideWithin can tell its paths and spares the rest.
func (r *rules) truncateFragment(line []byte) []byte {
	before, _, hasKey := bytes.Cut(line, []byte(`":`))
	if !hasKey || len(r.keep) == 0 && bytes.IndexByte(before, '{') > skipSpace(before, 0) {
		return line
	}
	return r.truncateAtHiddenKey(line)
}
