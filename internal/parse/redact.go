package parse

import (
	"bytes"
	"slices"
	"strings"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pattern"
)

// applyRules finds the parts of the current record, and takes out what must not be stored.
// The time is read first, so no redaction can hide it.
func (p *Parser) applyRules(isLine bool) *parts {
	p.forgetDroppedCandidates()
	found := p.findParts()
	found.mark()
	if isLine {
		p.pruneLine()
	} else {
		_, kept := p.prune(0, 0, true)
		p.items = p.items[:kept]
	}
	p.rules.endRecord()
	clear(found.of[:])
	for i := range p.items {
		if it := &p.items[i]; it.isPart && it.node != nil {
			found.of[it.node.role] = it
		}
	}
	return found
}

// forgetDroppedCandidates keeps a dropped key from giving a part.
func (p *Parser) forgetDroppedCandidates() {
	p.candidates = slices.DeleteFunc(p.candidates, func(i int) bool { return p.rules.treatmentOf(p.items[i].node).dropped })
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

// redact applies the rules to a scalar that follows lead. It reports whether it changed.
func (p *Parser) redact(it *item, lead []byte) bool {
	f, before := p.rules.treatmentOf(it.node), p.text(it)
	redactions, text := f.redactions, before
	if it.isPart {
		redactions = f.partRedactions
	}
	if it.kind == pattern.Keyword && text[0] == '[' {
		text = p.rules.truncateAtHiddenKey(redactElements(text, redactions))
	}
	// Keys first, since a pattern may change them.
	if len(lead) > 0 {
		p.scratch = append(append(p.scratch[:0], lead...), text...)
		text = p.scratch
	}
	text = p.rules.hideWithin(text, len(lead), f.path, redactions)
	for _, redaction := range redactions {
		if it.escaped || !slices.Contains(p.rules.spent, redaction) {
			text = redaction.apply(text)
		}
	}
	if bytes.Equal(text, before) {
		return false
	}
	it.kind = pattern.String
	p.rewrite(it, append(p.unescaped, text...))
	return true
}

// redactedAs returns what the rules would leave of a field's text, if they kept the field.
func (p *Parser) redactedAs(key, text string) []byte {
	it := item{node: p.child(p.root, []byte(key)), kind: pattern.String}
	p.rewrite(&it, append(p.unescaped, text...))
	p.redact(&it, nil)
	return p.text(&it)
}

// redactGiven treats a part that the source gave as the labels that it may have come from.
// If they are all dropped, the part is the fallback.
func (p *Parser) redactGiven(role block.Role, value, fallback string, labels []Label) []byte {
	var redactions []*rule
	kept, dropped := 0, 0
	for _, label := range labels {
		if value == "" || label.Value != value {
			continue
		}
		p.scratch = append(p.scratch[:0], label.Name...)
		if f := p.rules.treatmentOf(p.child(p.root, p.scratch)); f.dropped {
			dropped++
		} else {
			kept, redactions = kept+1, append(redactions, f.redactions...)
		}
	}
	if value == "" || dropped > 0 && kept == 0 {
		value = fallback
	}
	text := []byte(value)
	for _, r := range p.rules.redactions {
		if len(text) > 0 && (r.field == "" || r.field == role.Part() || slices.Contains(redactions, r)) {
			text = r.apply(text)
		}
	}
	return text
}

// redactRepeated keeps a value that is both a message's body and its last label from surviving as one when a rule
// names the other. It returns the body, and may rename the label or take it away.
func (p *Parser) redactRepeated(body []byte) []byte {
	last := len(p.given.labels) - 1
	if last < 0 || !p.given.labels[last].IsBody {
		return body
	}
	label, others := p.given.labels[last], p.given.labels[:last:last]
	p.scratch = append(p.scratch[:0], label.Name...)
	asField, asMessage := p.rules.treatmentOf(p.child(p.root, p.scratch)), p.rules.treatmentOf(p.own[block.Msg])
	changesBody := func(r *rule) bool { return r.field != "" && !bytes.Equal(r.apply(body), body) }
	switch {
	case asMessage.dropped || slices.ContainsFunc(asMessage.partRedactions, changesBody):
		p.given.labels = others
	case !p.isRedactedFrom(others, label.Name):
	case asField.dropped || slices.ContainsFunc(asField.redactions, changesBody): // under another name it would escape that rule
		p.given.labels = others
	default:
		label.Name = UnnamedField
		p.given.labels = append(others, label)
	}
	if asField.dropped {
		return nil
	}
	for _, r := range asField.redactions {
		if r.field != "" { // the others will see the body anyway
			body = r.apply(body)
		}
	}
	return body
}

// isRedactedFrom reports whether the rules take some text out of one of the labels, as they may a level out of a topic.
// It is for use between records.
func (p *Parser) isRedactedFrom(labels []Label, text string) bool {
	p.unescaped = p.unescaped[:0]
	return slices.ContainsFunc(labels, func(l Label) bool {
		return strings.Contains(l.Value, text) && !bytes.Contains(p.redactedAs(l.Name, l.Value), []byte(text))
	})
}
