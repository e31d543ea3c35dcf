package parse

import (
	"bytes"
	"math"
	"strconv"

	"edgelog/internal/parse/lex"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pattern"
)

// InfluxDB's line protocol is: measurement,tag=text,… field=value,… [time]

// An influxPair is the place of one tag or field.
type influxPair struct {
	key, keyEnd, start, end int
	isTag                   bool
}

// An influxLine is the places of a line's pieces.
type influxLine struct {
	nameEnd int
	pairs   []influxPair
	time    int // where it starts, or 0
	end     int
}

// read reports whether all of a line follows the protocol. Unless that is expected, the line needs a tag
// or a time: "motor speed=3" is more likely a message.
func (l *influxLine) read(line []byte, isExpected bool) bool {
	line = bytes.TrimRight(line, " ")
	l.pairs, l.time, l.end = l.pairs[:0], 0, len(line)
	at := influxWordEnd(line, 0, false)
	if l.nameEnd = at; at == 0 || line[0] == '#' || !isExpected && lex.Run(line, lex.KeyBytes) < at && bytes.IndexByte(line[:at], '\\') < 0 {
		return false
	}
	if !isExpected && !lex.Letters.Has(line[0]) {
		return false
	}
	for at < len(line) && line[at] == ',' {
		if at = l.readPair(line, at+1, true); at == failed {
			return false
		}
	}
	hasTags := len(l.pairs) > 0
	for separator := byte(' '); at < len(line) && line[at] == separator; separator = ',' {
		if at = l.readPair(line, at+1, false); at == failed {
			return false
		}
	}
	if len(l.pairs) == 0 || l.pairs[len(l.pairs)-1].isTag {
		return false
	}
	if at < len(line) {
		l.time = at + 1
		digits := len(line) - l.time
		return line[at] == ' ' && lex.Run(line[l.time:], lex.Digits) == digits && (isExpected || hasTags || digits >= len("1500000000"))
	}
	return isExpected || hasTags
}

func (l *influxLine) readPair(line []byte, at int, isTag bool) int {
	p := influxPair{key: at, keyEnd: influxWordEnd(line, at, true), isTag: isTag}
	if p.start = p.keyEnd + 1; p.keyEnd == at || p.start >= len(line) || line[p.keyEnd] != '=' || len(l.pairs) > MaxFields {
		return failed
	}
	if !isTag && line[p.start] == '"' {
		if p.end = closingQuote(line, p.start+1, []byte{'"'}) + 1; p.end > len(line) {
			return failed
		}
	} else if p.end = influxWordEnd(line, p.start, false); p.end == p.start {
		return failed
	} else if _, kind := influxValue(line[p.start:p.end]); !isTag && kind == 0 {
		return failed
	}
	l.pairs = append(l.pairs, p)
	return p.end
}

func influxWordEnd(line []byte, at int, isKey bool) int {
	for ; at < len(line) && line[at] != ',' && line[at] != ' ' && (line[at] != '=' || !isKey); at++ {
		if line[at] == '\\' && at+1 < len(line) {
			at++
		}
	}
	return at
}

// influxValue spells a field's number or truth value as JSON does. The kind is 0 for anything else.
func influxValue(text []byte) ([]byte, pattern.Kind) {
	switch string(text) {
	case "t", "T", "true", "True", "TRUE":
		return []byte("true"), pattern.Keyword
	case "f", "F", "false", "False", "FALSE":
		return []byte("false"), pattern.Keyword
	}
	if last := text[len(text)-1]; len(text) > 1 && (last == 'i' || last == 'u') {
		text = text[:len(text)-1]
	}
	if numberEnd(text, 0) == len(text) {
		return text, pattern.Number
	}
	if number, err := strconv.ParseFloat(lex.Borrow(text), 64); err == nil && !math.IsNaN(number) && !math.IsInf(number, 0) {
		return strconv.AppendFloat(nil, number, 'g', -1, 64), pattern.Number
	}
	return nil, 0
}

// readInflux reads the first line of the current record. Its measurement is the module.
func (p *Parser) readInflux(l *influxLine) {
	p.putInfluxText(p.own[block.Module], 0, l.nameEnd, ", ")
	for _, pair := range l.pairs {
		p.scratch = appendUnescaped(p.scratch[:0], p.line[pair.key:pair.keyEnd], ",= ")
		n, text := p.child(p.root, p.scratch), p.line[pair.start:pair.end]
		switch {
		case pair.isTag:
			p.putInfluxText(n, pair.start, pair.end, ",= ")
		case text[0] == '"':
			p.putInfluxText(n, pair.start+1, pair.end-1, `"\`)
		default:
			value, kind := influxValue(text)
			if bytes.HasPrefix(text, value) && len(text) <= len(value)+len("i") {
				p.put(n, kind, pair.start, pair.start+len(value))
			} else {
				p.put(n, kind, pair.start, pair.end)
				p.respell(len(p.items)-1, value, block.Plain)
			}
		}
	}
	if l.time > 0 {
		p.put(p.own[block.Stamp], kindOf(p.line[l.time:l.end]), l.time, l.end)
	}
	p.hasKeys = true
}

func (p *Parser) putInfluxText(n *node, start, end int, escaped string) {
	if p.put(n, pattern.String, start, end); bytes.IndexByte(p.line[start:end], '\\') >= 0 {
		p.scratch = appendUnescaped(p.scratch[:0], p.line[start:end], escaped)
		p.respell(len(p.items)-1, p.scratch, block.Escaped)
	}
}

// appendUnescaped leaves out each backslash that comes before one of some bytes.
func appendUnescaped(dst, text []byte, escaped string) []byte {
	for at := 0; at < len(text); at++ {
		if text[at] == '\\' && at+1 < len(text) && bytes.ContainsAny(text[at+1:at+2], escaped) {
			at++
		}
		dst = append(dst, text[at])
	}
	return dst
}
