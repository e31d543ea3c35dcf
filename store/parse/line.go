package parse

import (
	"bytes"

	"edgelog/store/block"
	"edgelog/store/parse/lex"
	"edgelog/store/pattern"
)

// A text record is a flat list of items, as JSON's are, and a span of its line for each.
// What lies between the spans is its template.
type span struct {
	start, end int
	spelling   block.Spelling
}

func (p *Parser) begin(line []byte) {
	p.reset(line)
	p.spans = p.spans[:0]
}

func (p *Parser) put(n *node, kind pattern.Kind, start, end int) {
	if n.role != block.Field {
		p.candidates = append(p.candidates, len(p.items))
	}
	p.items = append(p.items, item{node: n, kind: kind, start: uint32(start), end: uint32(end)})
	p.spans = append(p.spans, span{start, end, block.Plain})
	n.seenIn, p.fields = p.record, p.fields+1
}

// putSpelled keeps text that the spelling would not give back as it is.
func (p *Parser) putSpelled(n *node, kind pattern.Kind, start, end int, spelling block.Spelling) {
	value, ok := spelling.AppendValue(p.unescaped, p.line[start:end])
	if !ok {
		p.put(n, pattern.String, start, end)
		return
	}
	p.put(n, kind, start, end)
	p.spans[len(p.spans)-1].spelling = spelling
	p.rewrite(&p.items[len(p.items)-1], value)
}

// putHidden takes a value from the line, and leaves its text there.
func (p *Parser) putHidden(n *node, start, end int) {
	p.put(n, pattern.String, start, end)
	p.spans[len(p.spans)-1].spelling = block.Hidden
}

// putImplied adds a value that is not in the line.
func (p *Parser) putImplied(n *node, value string) {
	p.putHidden(n, 0, 0)
	p.rewrite(&p.items[len(p.items)-1], append(p.unescaped, value...))
}

// rewrite gives an item the text that was appended to unescaped.
func (s *scanner) rewrite(it *item, unescaped []byte) {
	it.start, it.end, it.escaped, s.unescaped = uint32(len(s.unescaped)), uint32(len(unescaped)), true, unescaped
}

// kindOf tells the numbers and truth values in text that has no types. An id such as 12E45 is no number.
func kindOf(text []byte) pattern.Kind {
	switch {
	case len(text) == 0:
	case text[0] == '-' || text[0]-'0' <= 9:
		if numberEnd(text, 0) == len(text) && (lex.Run(text[1:], lex.Digits) == len(text)-1 || bytes.ContainsAny(text[1:], ".+-")) {
			return pattern.Number
		}
	case string(text) == "true" || string(text) == "false":
		return pattern.Keyword
	}
	return pattern.String
}

var lineShape = pattern.Pattern{byte(pattern.Line)}

// addLine stores the text record in hand.
func (p *Parser) addLine(number int) {
	found, ok := p.admit(number, true)
	if !ok {
		return
	}
	p.table.AddShape(p.root.field.column, lineShape)
	template, at := append(p.template[:0], byte(pattern.Template)), 0
	for i := range p.items {
		it, span := &p.items[i], p.spans[i]
		if span.spelling != block.Hidden {
			template, at = p.appendGap(template, p.line[at:span.start]), span.end
		}
		if it.node != nil {
			slot := it.slot()
			template = block.AppendSpelled(template, slot.member.Text, span.spelling)
			p.table.AddScalar(slot.column, it.kind, p.text(it))
		}
	}
	p.template = p.appendGap(template, p.line[at:])
	// A line that is all message needs no template.
	if whole := p.own[block.Msg].part.member.Text; len(p.given.labels) > 0 || !bytes.Equal(p.template[1:], whole) {
		p.addTemplate()
	}
	p.endRow(found)
}

// appendGap adds the text between two values to a template. The user's pattern may leave anything there.
func (p *Parser) appendGap(template pattern.Pattern, gap []byte) pattern.Pattern {
	if p.rules != nil && p.options.Pattern != "" {
		gap = p.rules.hideWithin(gap, 0, p.rules.fateOf(p.own[block.Msg]).path, nil)
	}
	return block.AppendLiteral(template, gap)
}
