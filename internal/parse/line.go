package parse

import (
	"bytes"

	"edgelog/internal/parse/lex"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pattern"
)

// A text record is a flat list of items, as JSON's are, and a span of its line for each.
// What lies between the spans is its template.
type span struct {
	start, end int
	spelling   block.Spelling
	// If no spelling gives the line's text from the value, the value is Hidden and a copy of that text stays
	// in the template. Should a rule change the value, the copy must go: the value is then spelled as nearest.
	isCopy  bool
	nearest block.Spelling
}

func (s *span) spellingInLine() block.Spelling {
	if s.isCopy {
		return s.nearest
	}
	return s.spelling
}

func (p *Parser) begin(line []byte) {
	p.reset(line)
	p.spans = p.spans[:0]
}

func (p *Parser) put(n *node, kind pattern.Kind, start, end int) {
	it := p.addItem(n)
	it.kind, it.start, it.end = kind, uint32(start), uint32(end)
	p.spans = append(p.spans, span{start: start, end: end})
	n.seenIn = p.record
	p.fields++
}

// putKeyed is put for a value whose key the record names.
func (p *Parser) putKeyed(n *node, kind pattern.Kind, start, end int) {
	p.signs |= n.sign
	p.put(n, kind, start, end)
}

// respell gives an item a value that differs from its text in the line.
func (p *Parser) respell(at int, value []byte, spelling block.Spelling) {
	p.rewrite(&p.items[at], append(p.unescaped, value...))
	p.spell(at, spelling)
}

// spell says how an item's value is written in the line.
func (p *Parser) spell(at int, spelling block.Spelling) {
	s := &p.spans[at]
	value, written := p.text(&p.items[at]), p.line[s.start:s.end]
	if len(value) != len(written) || bytes.IndexByte(written, '\\') >= 0 { // or else it has no escapes, or is a copy anyway
		p.spelled = spelling.Append(p.spelled[:0], value)
		value = p.spelled
	}
	if s.spelling, s.isCopy = spelling, !bytes.Equal(value, written); s.isCopy {
		s.spelling, s.nearest = block.Hidden, spelling
	}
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
	if len(text) == 0 || text[0] != '-' && text[0]-'0' > 9 {
		if string(text) == "true" || string(text) == "false" {
			return pattern.Keyword
		}
		return pattern.String
	}
	end := 1 + lex.Run(text[1:], lex.Digits)
	switch isPlain := text[0] > '0'; {
	case isPlain && end == len(text):
	case isPlain && text[end] == '.' && digitsEnd(text, end+1) == len(text):
	case numberEnd(text, 0) != len(text), end < len(text) && text[end] != '.' && text[end+1]-'0' <= 9:
		return pattern.String
	}
	return pattern.Number
}
