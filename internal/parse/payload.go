package parse

import (
	"bytes"
	"encoding/json"
	"slices"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pattern"
)

// A payload is a message that is itself a record: a JSON object, or key=value pairs. Its values stay in their
// places in the line, so the line comes back as it was sent and nothing is stored twice.

// readPayload reads the end of the current line as a payload, and reports false if it is none.
// Parts that the prefix gave stay as they are.
func (p *Parser) readPayload(start, end int, hasPrefix bool) bool {
	if !p.framer.readsPayloads() || payloadStart(p.line[start:end], hasPrefix) < 0 {
		return false
	}
	line, before := p.line, p.checkpoint()
	if p.rules != nil && !p.isInner {
		hidden, ok := p.redactWrapped(p.own[block.Msg], line[max(0, start-maxEmbeddedKey):start], line[start:end])
		if !ok {
			return false
		}
		p.line, end = slices.Concat(line[:start], hidden, line[end:]), start+len(hidden)
	}
	if !p.putPayload(start, end, hasPrefix) {
		p.line = line
		p.rollBack(before)
		return false
	}
	return true
}

func (p *Parser) putPayload(start, end int, hasPrefix bool) bool {
	offset := payloadStart(p.line[start:end], hasPrefix)
	if offset < 0 {
		return false
	}
	words := bytes.TrimRight(p.line[start:start+offset], " \t=:,;|")
	isCookie := string(words) == "@cee" // with which rsyslog and syslog-ng mark a message as JSON
	if len(words) > 0 && !isCookie {
		p.put(p.own[block.Msg], pattern.String, start, start+len(words))
	}
	outer := p.checkpoint()
	if p.line[start+offset] != '{' {
		p.readPairs(p.line[:end], start)
	} else if p.putObject(p.line[:end], start+offset, nil) != end {
		return false
	}
	// After a sentence, a payload's keys may be about anything.
	if len(words) > 0 && !isTopic(words) && !isCookie {
		p.candidates = p.candidates[:outer.candidates]
		return p.fields <= MaxFields
	}
	p.hasKeys = true
	p.applyProfile(p.matchProfile())
	p.preferFirst(outer.items, block.Stamp, block.Device, block.Level, block.Module, block.Msg)
	return p.fields <= MaxFields
}

// payloadStart finds a payload that is the whole of a message, or an object that follows a topic, a few words or a tab. It returns -1 for any other message.
func payloadStart(msg []byte, hasPrefix bool) int {
	const mostWords = 3
	if len(msg) == 0 {
		return -1
	}
	if brace := bytes.IndexByte(msg, '{'); msg[len(msg)-1] == '}' && brace >= 0 && msg[skipSpace(msg, brace+1)] == '"' {
		words := bytes.TrimRight(msg[:brace], " \t=:,;|")
		isApart := brace == 0 || len(words) < brace
		if isApart && (isTopic(words) || hasPrefix && (bytes.Count(words, []byte{' '}) < mostWords || msg[brace-1] == '\t')) {
			return brace
		}
	}
	if hasPrefix && isLogfmt(msg, false) && bytes.IndexByte(msg, '\n') < 0 {
		return 0
	}
	return -1
}

func isTopic(words []byte) bool {
	return bytes.IndexByte(words, '/') > 0 && !bytes.ContainsAny(words, " \t\n")
}

// preferFirst lets the first count items keep some parts from the later ones, unless the user named a later one's key.
func (p *Parser) preferFirst(count int, roles ...block.Role) {
	var isTaken [block.Field]bool
	for _, candidate := range p.candidates {
		if role := p.items[candidate].node.role; candidate < count && slices.Contains(roles, role) {
			isTaken[role] = true
		}
	}
	p.candidates = slices.DeleteFunc(p.candidates, func(i int) bool {
		return i >= count && isTaken[p.items[i].node.role] && p.items[i].node.rank >= profileRank
	})
}

// A checkpoint is how far the current record has been read.
type checkpoint struct{ items, candidates, fields int }

func (p *Parser) checkpoint() checkpoint {
	return checkpoint{len(p.items), len(p.candidates), p.fields}
}

func (p *Parser) rollBack(to checkpoint) {
	p.items, p.spans, p.candidates, p.fields = p.items[:to.items], p.spans[:to.items], p.candidates[:to.candidates], to.fields
	p.hasKeys, p.signs = false, 0
}

// putObject adds the values of the JSON object at a place in line, which is the start of the current line.
// A line's values are flat, so those of inner objects get keys such as net.ip, and an array is one value.
// It returns the object's end, or failed.
func (p *Parser) putObject(line []byte, at int, path []byte) int {
	if at = skipSpace(line, at+1); at < len(line) && line[at] == '}' {
		return at + 1
	}
	for ; len(path) < block.MaxPathBytes && p.fields <= MaxFields; at = skipSpace(line, at+1) {
		var name item
		if at >= len(line) || line[at] != '"' {
			break
		}
		if at = p.quotedText(&name, at); at == failed {
			break
		}
		if at = skipSpace(line, at); at >= len(line) || line[at] != ':' {
			break
		}
		if path == nil {
			path = p.pathBuffer[:0]
		}
		if at = p.putValue(line, skipSpace(line, at+1), append(path, p.text(&name)...)); at == failed {
			break
		}
		if at = skipSpace(line, at); at < len(line) && line[at] == '}' {
			return at + 1
		} else if at >= len(line) || line[at] != ',' {
			break
		}
	}
	return failed
}

func (p *Parser) putValue(line []byte, at int, key []byte) (end int) {
	if at >= len(line) {
		return failed
	}
	if line[at] == '{' {
		return p.putObject(line, at, append(key, '.'))
	}
	n := p.child(p.root, key)
	if line[at] == '[' {
		length, outcome := new(nesting).walk(line[at:])
		if end = at + length; outcome != closed || !json.Valid(line[at:end]) || bytes.ContainsAny(line[at:end], "\r\n") {
			return failed
		}
		p.putKeyed(n, pattern.Keyword, at, end)
		return end
	}
	var it item
	if end = p.scalar(&it, at); end == failed || end > len(line) {
		return failed
	}
	start, stop := at, end
	if it.kind == pattern.String {
		start, stop = at+1, end-1
	}
	if p.putKeyed(n, it.kind, start, stop); it.escaped {
		p.respell(len(p.items)-1, p.text(&it), block.Escaped)
	}
	return end
}
