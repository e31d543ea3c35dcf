package parse

import (
	"bytes"
	"slices"

	"edgelog/internal/parse/lex"
	"edgelog/internal/parse/prefix"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pattern"
)

// A pair is key=value. The value is from start to end, without its quotes.
type pair struct {
	key, keyEnd, start, end, next int
	isQuoted                      bool
}

// read reports false for anything else, with next past the word that is there.
func (p *pair) read(line []byte, at int) bool {
	p.key, p.keyEnd = at, at+lex.Run(line[at:], lex.KeyBytes)
	start, ok := p.keyEnd, p.keyEnd > at && p.keyEnd < len(line) && line[p.keyEnd] == '='
	if ok {
		start++
	}
	end := start
	if p.isQuoted = ok && start < len(line) && line[start] == '"'; !p.isQuoted {
		for end < len(line) && line[end] != ' ' && line[end] != '\t' {
			end++
		}
		p.start, p.end, p.next = start, end, skipSpace(line, end)
		return ok
	}
	for end = plainEnd(line, start+1); end < len(line) && line[end] != '"'; end = plainEnd(line, min(end+1, len(line))) {
		if line[end] == '\\' {
			end++
		}
	}
	p.start, p.end, p.next = start+1, end, skipSpace(line, min(end+1, len(line)))
	return end < len(line) && (p.next > end+1 || p.next == len(line))
}

// isLogfmt takes a line of several pairs and nothing else. If logfmt is expected, any pair will do.
func isLogfmt(line []byte, isExpected bool) bool {
	if bytes.IndexByte(line, '=') < 0 {
		return false
	}
	var p pair
	for pairs := 0; ; pairs++ {
		switch ok := p.read(line, p.next); {
		case ok == isExpected:
			return ok
		case ok && !p.isQuoted && p.end > p.start && line[p.end-1] == ',': // "a=1, b=2" is prose
			return false
		case p.next == len(line):
			return ok && pairs > 0
		}
	}
}

// readLogfmt reads the first line of the record in hand.
func (p *Parser) readLogfmt(line []byte) {
	var pair pair
	for guess := &p.root.first; pair.next < len(line) && p.fields <= MaxFields; {
		if !pair.read(line, pair.next) {
			p.putWords(pair.key, min(pair.end, len(line)))
			continue
		}
		n, key, text := *guess, line[pair.key:pair.keyEnd], line[pair.start:pair.end]
		if n == nil || !n.isCalled(key) {
			n = p.child(p.root, key)
			*guess = n
		}
		switch guess = &n.next; {
		case !pair.isQuoted:
			p.put(n, kindOf(text), pair.start, pair.end)
		case bytes.IndexByte(text, '\\') >= 0:
			p.putSpelled(n, pattern.String, pair.start, pair.end, block.Escaped)
		default:
			p.put(n, pattern.String, pair.start, pair.end)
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
