package parse

import (
	"bytes"
	"fmt"
	"slices"

	"edgelog/internal/parse/lex"
	"edgelog/internal/parse/profile"
)

// take stores the framer's record, or the several that it holds, if they are wanted.
func (p *Parser) take(number int) {
	f := &p.framer
	if f.kind == jsonKind && len(f.text) <= MaxRecordBytes {
		// An unwanted record must still be read if it may count as several, or pass keys on to others.
		if p.isWanted() || f.has(inArray) || bytes.IndexByte(f.text, '[') >= 0 {
			p.takeJSON(f.text, number)
			return
		}
	} else if p.isWanted() {
		p.read(number)
	}
	p.endRecord()
}

// isWanted reports whether the record with the next ordinal is to be stored.
func (p *Parser) isWanted() bool {
	only := p.options.Only
	return only == nil || len(only) > 0 && only[0] == p.ordinal
}

// endRecord is called once for each ordinal, whether its record was stored, refused or not wanted.
func (p *Parser) endRecord() {
	if only := p.options.Only; len(only) > 0 && only[0] == p.ordinal {
		p.options.Only = only[1:]
	}
	if p.given.isChanged {
		p.give(p.message)
	}
	if p.ordinal++; p.table.Full() || p.nodes > maxColumns {
		p.endBlock()
	}
}

// read stores a record that is not JSON.
func (p *Parser) read(number int) {
	switch f := &p.framer; {
	case len(f.text) > MaxRecordBytes:
		p.refuseRecord(number, TooLong)
	case f.kind == textKind:
		if why := f.head.misfit(f.reading()); why != "" {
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

func (p *Parser) takeJSON(text []byte, number int) {
	if p.framer.isJoined {
		p.takeJoinedJSON(text, number)
		return
	}
	first := skipSpace(text, 0)
	ok := p.scan(text, first)
	if p.signs&printedSign != 0 {
		ok = p.scanPrinted(text, first) || p.scan(text, first)
	}
	var found *profile.Profile
	if ok && !p.isPrinted && (p.signs != 0 || p.chosenProfile != nil || p.framer.has(inArray)) {
		if found = p.matchProfile(); p.framer.has(inArray) {
			found = p.inherit(found)
		}
		if found != nil && found.Records != "" && p.readElements(text, found, number) {
			p.jsonLines++
			return
		}
	}
	switch {
	case !p.isWanted():
	case ok && found == nil:
		p.jsonLines++
		p.addRecord(number)
	case ok:
		p.jsonLines++
		p.addProfiled(text, found, number)
	case p.pastLimit:
		p.refuseRecord(number, p.problem)
	default:
		p.addUnparsed(text, Refusal{number, fmt.Sprintf("not JSON at byte %d: %s", p.problemAt+1, p.problem)})
	}
	p.endRecord()
}

// addProfiled stores the current JSON record, which has a profile.
func (p *Parser) addProfiled(text []byte, found *profile.Profile, number int) {
	if found.Inner != "" && p.isWorthUnwrapping(found.Inner) {
		if p.readWrappedJSON(text, text, found) {
			p.isShuffledLine = p.root.order.endObject()
			p.addLine(number)
			p.isShuffledLine = false
			return
		}
		p.scan(text, skipSpace(text, 0))
	}
	p.applyProfile(found)
	p.addRecord(number)
}

// takeJoinedJSON stores lines of Docker's that are one record. If the rules drop their text, only the first is stored.
func (p *Parser) takeJoinedJSON(text []byte, number int) {
	defer p.endRecord()
	if !p.isWanted() {
		return
	}
	p.jsonLines++
	if firstLine := lex.FirstLine(text); p.scan(firstLine, 0) {
		if found := p.matchProfile(); found != nil && found.Inner != "" && p.readWrappedJSON(text, firstLine, found) {
			p.addLine(number)
			return
		} else if p.scan(firstLine, 0) && p.rules != nil && p.rules.treatmentOf(p.items[1].node).dropped {
			p.addRecord(number)
			return
		}
	}
	p.addUnparsed(text, Refusal{number, "these lines of Docker's are one record, but its key \"log\" cannot be read"})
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
		text = p.rules.truncateAtHiddenKey(text)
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
