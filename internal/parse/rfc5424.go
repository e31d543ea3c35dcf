package parse

import (
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pattern"
)

// readStructuredData reads what follows an RFC 5424 header, and returns where the message starts.
func (p *Parser) readStructuredData(start int) int {
	line, at := p.line, start
	if rest := line[at:]; len(rest) > 0 && rest[0] == '-' && (len(rest) == 1 || rest[1] <= ' ') {
		at++
	}
	for at < len(line) && line[at] == '[' && (at == start || line[at-1] == ']') && p.elementEnd(at, false) != failed {
		at = p.elementEnd(at, true)
	}
	if at > start && at < len(line) && line[at] == ' ' {
		at++
	}
	return at + padding(line[at:]) // a message in UTF-8 starts with U+FEFF
}

// structuredName returns the name that text starts with. It may have any visible character but =, ] and ".
func structuredName(text []byte) []byte {
	for at, c := range text {
		if c <= ' ' || c == '=' || c == ']' || c == '"' {
			return text[:at]
		}
	}
	return text
}

// elementEnd reads an element of structured data, [id name="value"], whose fields are called id.name.
func (p *Parser) elementEnd(at int, put bool) int {
	line := p.line
	id := structuredName(line[at+1:])
	if at += 1 + len(id); len(id) == 0 {
		return failed
	}
	for at < len(line) && line[at] == ' ' && p.fields <= MaxFields {
		name := structuredName(line[at+1:])
		start := at + 1 + len(name) + len(`="`)
		if len(name) == 0 || start > len(line) || string(line[start-2:start]) != `="` {
			return failed
		}
		hasEscapes := false
		for at = start; at < len(line) && line[at] != '"'; at++ {
			if line[at] == '\\' {
				at, hasEscapes = at+1, true
			}
		}
		if at >= len(line) {
			return failed
		}
		if put {
			p.scratch = append(append(append(p.scratch[:0], id...), '.'), name...)
			if n := p.child(p.root, p.scratch); hasEscapes {
				p.putSpelled(n, pattern.String, start, at, block.Bracketed)
			} else {
				p.put(n, kindOf(line[start:at]), start, at)
			}
		}
		at++
	}
	if p.fields > MaxFields {
		return len(line)
	}
	if at == len(line) || line[at] != ']' {
		return failed
	}
	return at + 1
}
