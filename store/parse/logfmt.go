package parse

import (
	"bytes"
	"slices"

	"edgelog/store/block"
	"edgelog/store/parse/lex"
	"edgelog/store/parse/prefix"
	"edgelog/store/pattern"
)

// A pair is key=value. The value is from start to end, without its quotes.
type pair struct {
	key, keyEnd, start, end, next int
	isQuoted                      bool
}

// readPair reports false for anything else, with next past the word that is there.
func readPair(line []byte, at int) (p pair, ok bool) {
	p = pair{key: at, keyEnd: at + lex.Run(line[at:], lex.KeyBytes)}
	ok = p.keyEnd > at && p.keyEnd < len(line) && line[p.keyEnd] == '='
	if p.start = p.keyEnd; ok {
		p.start++
	}
	if p.isQuoted = ok && p.start < len(line) && line[p.start] == '"'; !p.isQuoted {
		for p.end = p.start; p.end < len(line) && line[p.end] != ' ' && line[p.end] != '\t'; {
			p.end++
		}
		p.next = skipSpace(line, p.end)
		return p, ok
	}
	p.start++
	for p.end = plainEnd(line, p.start); p.end < len(line) && line[p.end] != '"'; p.end = plainEnd(line, min(p.end+1, len(line))) {
		if line[p.end] == '\\' {
			p.end++
		}
	}
	p.next = skipSpace(line, min(p.end+1, len(line)))
	return p, p.end < len(line) && (p.next > p.end+1 || p.next == len(line))
}

// isLogfmt takes a line of several pairs and nothing else. If logfmt is expected, any pair will do.
func isLogfmt(line []byte, isExpected bool) bool {
	for at, pairs := 0, 0; ; pairs++ {
		p, ok := readPair(line, at)
		switch at = p.next; {
		case ok == isExpected:
			return ok
		case ok && !p.isQuoted && p.end > p.start && line[p.end-1] == ',': // "a=1, b=2" is prose
			return false
		case at == len(line):
			return ok && pairs > 0
		}
	}
}

// readLogfmt reads the first line of the record in hand.
func (p *Parser) readLogfmt(line []byte) {
	for at := 0; at < len(line) && p.fields <= MaxFields; {
		pair, ok := readPair(line, at)
		if at = pair.next; !ok {
			p.putWords(pair.key, min(pair.end, len(line)))
			continue
		}
		n, text := p.child(p.root, line[pair.key:pair.keyEnd]), line[pair.start:pair.end]
		switch {
		case !pair.isQuoted:
			p.put(n, kindOf(text), pair.start, pair.end)
		case bytes.IndexByte(text, '\\') >= 0:
			p.putSpelled(n, pattern.String, pair.start, pair.end, block.Escaped)
		default:
			p.put(n, pattern.String, pair.start, pair.end)
		}
	}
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
