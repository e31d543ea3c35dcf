package parse

import (
	"bytes"
	"slices"

	"github.com/tidwall/gjson"

	"edgelog/internal/parse/lex"
	"edgelog/store/record"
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
			text = r.applyWithin(rule, text, from, path)
		}
	}
	r.finder.text, r.finder.embedded = nil, embedded{}
	return text[from:]
}

// applyWithin takes a key at any depth, since text may have lost the brackets that would tell.
func (r *rules) applyWithin(rule *rule, text []byte, from int, path []byte) []byte {
	var changed []byte
	f, copied := &r.finder, 0
	for f.begin(text, path); f.next(); {
		isNamed := r.names(rule.glob, f.path) || rule.glob.namesPartOf(f.path[len(path)-1:])
		if f.start < from || !f.isTooDeep && (!isNamed || f.isProse && rule.drops()) {
			continue
		}
		value := f.takeValue()
		if len(value) == 0 || string(value) == redacted {
			continue
		}
		var quote []byte // that keeps JSON sound
		if !f.isQuoted && rule.pattern == nil {
			quote = f.keyQuote
		}
		changed = append(append(append(append(changed, text[copied:f.start]...), quote...), rule.apply(value)...), quote...)
		copied = f.end
	}
	if copied == 0 {
		return text
	}
	return append(changed, text[copied:]...)
}

// redactElements applies patterns to each string and number of a sound JSON array that is stored as one value.
// In the array's text, escapes and neighbours may hide a match.
func redactElements(array []byte, redactions []*rule) []byte {
	var changed []byte
	copied := 0
	for at, end := 0, 0; at < len(array) && len(redactions) > 0; at = end {
		var value []byte
		switch c := array[at]; {
		case c == '"':
			end = min(closingQuote(array, at+1, []byte{'"'})+1, len(array))
			value = []byte(gjson.Parse(lex.Borrow(array[at:end])).Str)
		case c == '-' || lex.Digits.Has(c):
			end = max(numberEnd(array, at), at+1)
			value = array[at:end]
		default:
			end = at + 1
			continue
		}
		text := value
		for _, redaction := range redactions {
			if redaction.pattern != nil { // any other replaces the whole array
				text = redaction.apply(text)
			}
		}
		if !bytes.Equal(text, value) {
			changed, copied = record.AppendQuotedExact(append(changed, array[copied:at]...), text), end
		}
	}
	if copied == 0 {
		return array
	}
	return append(changed, array[copied:]...)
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
