package parse

import (
	"bytes"

	"edgelog/store/block"
	"edgelog/store/pattern"
)

var (
	facilities = [...]string{"kern", "user", "mail", "daemon", "auth", "syslog", "lpr", "news", "uucp", "cron", "authpriv", "ftp",
		"ntp", "audit", "alert", "clock", "local0", "local1", "local2", "local3", "local4", "local5", "local6", "local7"}
	severities = [...]string{"emerg", "alert", "crit", "err", "warning", "notice", "info", "debug"}
)

func readPriority(text []byte) (priority, length int) {
	length = run(text[:min(len(text), 3)], digits)
	value, _ := readDigits(text[:length])
	return int(value), lengthIf(int(value) < len(facilities)*len(severities), length)
}

// putPriority gives the level and the facility. The number stays in the template.
func (p *Parser) putPriority(text []byte) {
	priority, _ := readPriority(text)
	p.impliedLevel = severities[priority%len(severities)]
	p.putImplied(p.named("facility"), facilities[priority/len(severities)])
}

// An rfc5424 is the header of such a message: stamp, host, program, process and message id.
type rfc5424 struct {
	words [5]struct{ start, end int }
	end   int
}

// read takes a header with no priority too, as files have them, if it has a stamp.
func (h *rfc5424) read(line []byte) bool {
	at := 0
	if line[0] == '<' {
		_, length := readPriority(line[1:])
		if at = length + len("<>"); length == 0 || at > len(line) || line[at-1] != '>' {
			return false
		}
	}
	if !bytes.HasPrefix(line[at:], []byte("1 ")) {
		return false
	}
	hasPriority := at > 0
	at += len("1 ")
	for i := range h.words {
		length := bytes.IndexByte(line[at:], ' ')
		if length <= 0 || length > MaxDeviceBytes || bytes.IndexByte(line[at:at+length], '\n') >= 0 {
			return false
		}
		h.words[i].start, h.words[i].end, at = at, at+length, at+length+1
	}
	stamp := line[h.words[0].start:h.words[0].end]
	h.end = at
	return hasPriority && (string(stamp) == "-" || stamp[0]-'0' <= 9 && bytes.IndexByte(stamp, ':') > 0) || isStamp(stamp)
}

// read5424 returns where the message starts.
func (p *Parser) read5424(h *rfc5424) int {
	line := p.line
	if line[0] == '<' {
		p.putPriority(line[1:])
	}
	for i, n := range [...]*node{p.own[block.Stamp], p.own[block.Device], p.own[block.Module], p.named("pid"), p.named("msgid")} {
		word := h.words[i]
		if text := line[word.start:word.end]; n.rank == ownRank && string(text) != "-" {
			p.put(n, pattern.String, word.start, word.end)
		} else if string(text) != "-" {
			p.put(n, kindOf(text), word.start, word.end)
		}
	}
	at := h.end
	if rest := line[at:]; len(rest) > 0 && rest[0] == '-' && (len(rest) == 1 || rest[1] <= ' ') {
		at++
	}
	for at < len(line) && line[at] == '[' && (at == h.end || line[at-1] == ']') && p.elementEnd(at, false) != failed {
		at = p.elementEnd(at, true)
	}
	if at > h.end && at < len(line) && line[at] == ' ' {
		at++
	}
	return len(line) - len(bytes.TrimPrefix(line[at:], byteOrderMark))
}

// elementEnd reads an element of structured data, [id name="value"], whose fields are called id.name.
func (p *Parser) elementEnd(at int, put bool) int {
	line := p.line
	id := line[at+1:][:run(line[at+1:], keyBytes)]
	if at += 1 + len(id); len(id) == 0 {
		return failed
	}
	for at < len(line) && line[at] == ' ' && p.fields <= MaxFields {
		name := line[at+1:][:run(line[at+1:], keyBytes)]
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
