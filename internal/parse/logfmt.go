package parse

import (
	"bytes"
	"slices"

	"edgelog/internal/parse/lex"
	"edgelog/internal/parse/logfmt"
	"edgelog/internal/parse/prefix"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pattern"
)

// readPair is stricter than pair.Read: a key has only the bytes of a name, and a quote must close.
func readPair(pair *logfmt.Pair, line []byte) bool {
	return pair.Read(line) && lex.Run(line[pair.Key:pair.KeyEnd], lex.KeyBytes) == pair.KeyEnd-pair.Key &&
		(pair.IsQuoted || pair.Start == pair.End || line[pair.Start] != '"')
}

// isLogfmt takes a line of several pairs and nothing else. If logfmt is expected, any pair will do.
func isLogfmt(line []byte, isExpected bool) bool {
	if bytes.IndexByte(line, '=') < 0 || !isExpected && !lex.KeyBytes.Has(line[0]) {
		return false
	}
	var p logfmt.Pair
	for pairs := 0; ; pairs++ {
		switch ok := readPair(&p, line); {
		case ok == isExpected:
			return ok
		case ok && !p.IsQuoted && p.End > p.Start && line[p.End-1] == ',': // "a=1, b=2" is prose
			return false
		case p.Next == len(line):
			return ok && pairs > 0
		}
	}
}

// readPairs reads line, which is the start of the current record, from the given place.
func (p *Parser) readPairs(line []byte, at int) {
	pair := logfmt.Pair{Next: at}
	for guess := &p.root.first; pair.Next < len(line) && p.fields <= MaxFields; {
		if !readPair(&pair, line) {
			p.putWords(pair.Key, pair.End)
			continue
		}
		n, key, text := *guess, line[pair.Key:pair.KeyEnd], line[pair.Start:pair.End]
		if n == nil || !n.isCalled(key) {
			n = p.child(p.root, key)
			*guess = n
		}
		p.signs |= n.sign
		switch guess = &n.next; {
		case !pair.IsQuoted:
			p.put(n, kindOf(text), pair.Start, pair.End)
		case bytes.IndexByte(text, '\\') >= 0:
			p.putSpelled(n, pattern.String, pair.Start, pair.End, block.Escaped)
		default:
			p.put(n, pattern.String, pair.Start, pair.End)
		}
	}
}

// isCalled may say no for a key with escapes.
func (n *node) isCalled(key []byte) bool {
	quoted := n.quoted.text
	return len(quoted) == len(key)+len(`"":`) && quoted[1:1+len(key)] == string(key)
}

// putWords keeps what is no pair. Neighbouring words are one value.
func (p *Parser) putWords(start, end int) {
	n := p.own[block.Msg]
	if last := len(p.items) - 1; last >= 0 && (p.items[last].node == n || p.items[last].node == p.named(prefix.Words)) {
		p.items[last].end, p.spans[last].end = uint32(end), end
		return
	}
	if slices.ContainsFunc(p.candidates, func(i int) bool { return p.items[i].node.role == block.Msg }) {
		n = p.named(prefix.Words)
	}
	p.put(n, pattern.String, start, end)
}
