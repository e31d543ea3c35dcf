package parse

import (
	"bytes"
	"fmt"
	"slices"

	"edgelog/internal/parse/lex"
)

// read stores the framer's record in the way that its kind calls for.
func (p *Parser) read(number int) {
	switch f := &p.framer; {
	case len(f.text) > MaxRecordBytes:
		p.refuseRecord(number, TooLong)
	case f.kind == jsonKind:
		p.readJSON(f.text, number)
	case f.kind == textKind:
		if why := f.head.misfit(f.format, f.pattern); why != "" {
			p.countUnparsed(Refusal{number, why})
		} else if f.head.style == plainStyle && f.format == Auto {
			if p.textLines++; len(p.strayText) < MaxMalformed {
				p.strayText = append(p.strayText, Refusal{number, notAnObject})
			}
		}
		p.addText(f.text, f.head, number)
	case f.kind == strayKind:
		p.addUnparsed(f.text, Refusal{number, f.problem})
	default:
		p.addRow(f.text, number)
	}
}

func (p *Parser) readJSON(text []byte, number int) {
	first := skipSpace(text, 0)
	ok := p.scan(text, first)
	if p.signs&printedSign != 0 {
		ok = p.scanPrinted(text, first) || p.scan(text, first)
	}
	switch {
	case ok:
		p.jsonLines++
		p.addRecord(number)
	case p.pastLimit:
		p.refuseRecord(number, p.problem)
	default:
		p.addUnparsed(text, Refusal{number, fmt.Sprintf("not JSON at byte %d: %s", p.problemAt+1, p.problem)})
	}
}

func (p *Parser) addText(text []byte, h *head, number int) {
	if p.framer.hasNUL && bytes.IndexByte(text[:lex.MessageEnd(text)], 0) >= 0 { // as in UTF-16
		p.batch.NotUTF8 = true
	}
	if p.rules != nil {
		p.addRedactedText(text, h, number)
		return
	}
	p.readText(text, h)
	p.addLine(number)
}

func (p *Parser) addUnparsed(text []byte, why Refusal) {
	if p.countUnparsed(why); p.rules != nil {
		text = p.rules.cutAtHidden(text)
	}
	p.addText(text, &head{}, why.Line)
}

func (p *Parser) countUnparsed(why Refusal) {
	p.batch.Unparsed++
	p.explain(why)
}

func (p *Parser) explain(why Refusal) {
	if len(p.batch.Malformed) < MaxMalformed {
		p.batch.Malformed = append(p.batch.Malformed, why)
	}
}

func (p *Parser) refuseRecord(number int, reason string) {
	p.batch.Refused = append(p.batch.Refused, Refusal{number, reason})
}

// countStrayText counts plain lines as unparsed, for when they stand among JSON.
func (p *Parser) countStrayText() {
	p.batch.Unparsed += p.textLines
	all := append(p.batch.Malformed, p.strayText...)
	slices.SortFunc(all, func(a, b Refusal) int { return a.Line - b.Line })
	p.batch.Malformed = all[:min(len(all), MaxMalformed)]
}
