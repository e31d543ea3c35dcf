package parse

import (
	"bytes"
	"slices"

	"edgelog/internal/parse/lex"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pattern"
)

// addRedactedText is addText under rules. A record that a pattern changes is read again, but keeps its time.
func (p *Parser) addRedactedText(text []byte, h *head, number int) {
	if h.style == plainStyle {
		text = p.rules.truncateFragment(text)
	}
	p.readText(text, h)
	if changed := p.redactLine(text); !bytes.Equal(changed, text) {
		if found := p.findParts(); found.of[block.Stamp] != nil {
			p.given.time, p.given.hasTime, p.given.isChanged = found.time, true, true
		}
		blanked, named := p.blankNamed()
		p.readAgain(changed, h)
		// With its prefix broken, a value has lost the name by which a rule knew it.
		if _, still := p.blankNamed(); still < named {
			p.readAgain(p.redactLine(blanked), h)
		}
	}
	p.addLine(number)
}

func (p *Parser) readAgain(text []byte, h *head) {
	p.giveParts() // a profile may have made one from what is now redacted
	h.read(lex.FirstLine(text), p.framer.reading())
	p.readText(text, h)
}

// redactLine applies the patterns that name no field to a whole text record, since a match may
// take in a key and its value.
func (p *Parser) redactLine(line []byte) []byte {
	for _, redaction := range p.rules.redactions {
		if redaction.field != "" {
			continue
		}
		if redaction.isAnchored && redaction.pattern.Match(line) {
			p.rules.spent = append(p.rules.spent, redaction)
		}
		line = redaction.apply(line)
	}
	return line
}

// blankNamed returns the current line without the values that rules know by name, and counts those.
func (p *Parser) blankNamed() (line []byte, count int) {
	copied := 0
	for i, span := range p.spans {
		n := p.items[i].node
		f := p.rules.treatmentOf(n)
		isNamed := f.dropped || f.isNotKept && n.role == block.Field || slices.ContainsFunc(f.partRedactions, func(r *rule) bool { return r.field != "" })
		if isNamed && n != p.own[block.Msg] && span.start >= copied && span.end > span.start {
			line, copied, count = append(append(line, p.line[copied:span.start]...), redacted...), span.end, count+1
		}
	}
	return append(line, p.line[copied:]...), count
}

// pruneLine leaves a gap in the line for each dropped value, and clears its node.
func (p *Parser) pruneLine() {
	p.removeCopies()
	for i := range p.items {
		it, span := &p.items[i], &p.spans[i]
		// A value may be within another, whose text then goes as well.
		if span.spelling == block.Hidden && span.end > span.start && p.rules.byField && !p.isUntouched(it) {
			p.hideAround(span)
		}
	}
	for i := range p.items {
		it, span := &p.items[i], &p.spans[i]
		// What was read as the end of a prefix may be a key, as in "INFO password: x".
		var lead []byte
		if i > 0 && it.node == p.own[block.Msg] && !it.escaped && p.spans[i-1].spelling != block.Hidden {
			lead = p.line[max(p.spans[i-1].start, span.start-maxEmbeddedKey):span.start]
		}
		if !it.isPart && !p.rules.keeps(it.node) {
			it.node = nil
		} else if p.redact(it, lead) && span.spelling == block.Comma {
			span.spelling = block.Plain
		}
	}
}

// removeCopies puts values in place of the copies of their text, if the rules change anything in the line.
func (p *Parser) removeCopies() {
	if !slices.ContainsFunc(p.spans, func(s span) bool { return s.isCopy }) || !slices.ContainsFunc(p.items, func(it item) bool { return !p.isUntouched(&it) }) {
		return
	}
	for i := range p.spans {
		if s := &p.spans[i]; s.isCopy {
			s.spelling, s.isCopy = s.nearest, false
		}
	}
}

func (p *Parser) isUntouched(it *item) bool {
	copied := *it
	return (it.isPart || p.rules.keeps(it.node)) && !p.redact(&copied, nil)
}

func (p *Parser) hideAround(inner *span) {
	for i, outer := range p.spans {
		if outer.spelling != block.Hidden && outer.start <= inner.start && inner.end <= outer.end {
			p.items[i].kind = pattern.String
			p.rewrite(&p.items[i], append(p.unescaped, redacted...))
		}
	}
}

// redactGap is for the text between values, where the user's pattern may leave anything.
func (p *Parser) redactGap(gap []byte) []byte {
	if p.rules == nil || p.options.Pattern == "" {
		return gap
	}
	return p.rules.hideWithin(gap, 0, p.rules.treatmentOf(p.own[block.Msg]).path, nil)
}
