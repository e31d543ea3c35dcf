// Package logfmt finds the key=value pairs of a line.
package logfmt

import "strconv"

// A Pair is the place of one key=value in its line, or of a word that is no pair.
type Pair struct {
	Key, KeyEnd int
	Start, End  int // of the value, without its quotes
	Next        int // where the next pair or word starts
	IsQuoted    bool
}

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\t' || c == '\r' || c == '\n') }

// Read moves to what starts at Next. It reports false for a word that is no pair, which is then from Key to End.
// A value whose quote does not close, or closes in the middle of a word, is taken as it is spelled.
func (p *Pair) Read(line []byte) bool {
	at := p.Next
	for at < len(line) && isSpace(line[at]) {
		at++
	}
	for p.Key = at; at < len(line) && (line[at] > '=' || line[at] != '=' && !isSpace(line[at])); {
		at++
	}
	isPair := at > p.Key && at < len(line) && line[at] == '='
	p.KeyEnd, p.Start, p.IsQuoted = at, min(at+1, len(line)), false
	if isPair && p.Start < len(line) && line[p.Start] == '"' {
		if end := closingQuote(line, p.Start+1); end == len(line)-1 || end < len(line) && isSpace(line[end+1]) {
			p.Start, p.End, p.IsQuoted, at = p.Start+1, end, true, end+1
		}
	}
	if !p.IsQuoted {
		for at < len(line) && !isSpace(line[at]) {
			at++
		}
		p.End = at
	}
	for at < len(line) && isSpace(line[at]) {
		at++
	}
	p.Next = at
	return isPair
}

func closingQuote(line []byte, at int) int {
	for ; at < len(line) && line[at] != '"'; at++ {
		if line[at] == '\\' {
			at++
		}
	}
	return at
}

// Value returns the value of a pair of line, with its escapes undone.
func (p *Pair) Value(line string) string {
	if p.IsQuoted {
		if value, err := strconv.Unquote(line[p.Start-1 : p.End+1]); err == nil {
			return value
		}
	}
	return line[p.Start:p.End]
}
