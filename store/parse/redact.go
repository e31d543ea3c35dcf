package parse

import (
	"bytes"
	"cmp"
	"slices"

	"edgelog/store/block"
	"edgelog/store/pattern"
)

const redacted = "[redacted]"

// applyRules finds the parts of the record in hand, and takes out what must not be stored.
// The time is read first, so no redaction can hide it.
func (p *Parser) applyRules(isLine bool) *parts {
	p.candidates = slices.DeleteFunc(p.candidates, func(i int) bool { return p.rules.fateOf(p.items[i].node).dropped })
	found := p.findParts()
	found.mark()
	if isLine {
		p.pruneLine()
	} else {
		_, kept := p.prune(0, 0, true)
		p.items = p.items[:kept]
	}
	clear(found.of[:])
	for i := range p.items {
		if it := &p.items[i]; it.isPart && it.node != nil {
			found.of[it.node.role] = it
		}
	}
	return found
}

// prune moves the JSON value at from down to the place to, less what is dropped. It returns the places after both.
func (p *Parser) prune(from, to int, isRecord bool) (int, int) {
	it := p.items[from]
	if it.kind.Scalar() {
		if !it.isPart && !p.rules.keeps(it.node) {
			return from + 1, to
		}
		p.redact(&it, nil)
		p.items[to] = it
		return from + 1, to + 1
	}
	self, count := to, uint32(0)
	from, to = from+1, to+1
	for range it.start {
		before := to
		if from, to = p.prune(from, to, false); to > before {
			count++
		}
	}
	if count == 0 && !isRecord && (it.start > 0 || !p.rules.keeps(it.node)) {
		return from, self
	}
	it.start, it.end = count, uint32(to)
	p.items[self] = it
	return from, to
}

// pruneLine leaves a gap in the line for each dropped value, and clears its node.
func (p *Parser) pruneLine() {
	for i := range p.items {
		it, span := &p.items[i], &p.spans[i]
		// A value may be within another, whose text then goes as well.
		if span.spelling == block.Hidden && span.end > span.start && p.rules.byField && !p.isUntouched(it) {
			p.hideAround(span)
		}
	}
	for i := range p.items {
		it, span := &p.items[i], &p.spans[i]
		if !it.isPart && !p.rules.keeps(it.node) {
			it.node = nil
		} else if p.redact(it, p.redactedLine) && span.spelling == block.Comma {
			span.spelling = block.Plain
		}
	}
}

func (p *Parser) isUntouched(it *item) bool {
	copied := *it
	return (it.isPart || p.rules.keeps(it.node)) && !p.redact(&copied, p.redactedLine)
}

func (p *Parser) hideAround(inner *span) {
	for i, outer := range p.spans {
		if outer.spelling != block.Hidden && outer.start <= inner.start && inner.end <= outer.end {
			p.items[i].kind = pattern.String
			p.rewrite(&p.items[i], append(p.unescaped, redacted...))
		}
	}
}

// redact applies the rules, but for those that are done, to a scalar. It reports whether it changed.
func (p *Parser) redact(it *item, done []bool) bool {
	f, before := p.rules.fateOf(it.node), p.text(it)
	redactions, text := f.redactions, before
	if it.isPart {
		redactions = f.partRedactions
	}
	if it.kind == pattern.Keyword && text[0] == '[' {
		text = p.rules.cutAtHidden(text)
	}
	for _, i := range redactions {
		if done == nil || !done[i] {
			text = p.rules.apply(i, text)
		}
	}
	if bytes.Equal(text, before) {
		return false
	}
	it.kind = pattern.String
	p.rewrite(it, append(p.unescaped, text...))
	return true
}

func (r *rules) apply(redaction int, text []byte) []byte {
	with, expression := cmp.Or(r.Redact[redaction].With, redacted), r.patterns[redaction]
	switch {
	case expression == nil:
		return []byte(with)
	case expression.Match(text):
		return expression.ReplaceAll(text, []byte(with))
	}
	return text
}

// redactLine applies the patterns that name no field to a whole text record, since a match may
// take in a key and its value. It gives nil if none matched.
func (p *Parser) redactLine(line []byte) (changed []byte) {
	p.redactedLine = append(p.redactedLine[:0], make([]bool, len(p.rules.Redact))...)
	for i, redaction := range p.rules.Redact {
		if redaction.Field != "" {
			continue
		}
		if after := p.rules.apply(i, line); !bytes.Equal(after, line) {
			line, changed, p.redactedLine[i] = after, after, true
		}
	}
	return changed
}

// cutAtHidden ends JSON that could not be taken apart at the first key that a rule may name.
func (r *rules) cutAtHidden(text []byte) []byte {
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
