package parse

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"edgelog/internal/parse/lex"
	"edgelog/internal/parse/prefix"
	"edgelog/internal/parse/profile"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pattern"
	"edgelog/store/record"
)

// A wrapped record is stored as one line: the outer record as it was sent, with the values of both records in it.

// maxInnerBytes bounds the memory of reading a record within another. A longer one stays a value of the outer.
const maxInnerBytes = 2 * joinBytes

// A hole is the place of the inner record within the first line of the outer.
type hole struct {
	start, end, lineEnd int
	node                *node // that the inner record would be the value of
	isJSON              bool  // start and end include the quotes of a string, or the brackets of its bytes
}

// readWrappedText reads a record of CRI's or compose's, and reports false if it must stay plain text.
func (p *Parser) readWrappedText(h *head) bool {
	w := &h.wrapped
	if len(p.line) > maxInnerBytes {
		return false
	}
	if w.wrapper == criWrapper {
		p.put(p.own[block.Stamp], pattern.String, 0, w.sourceStart-1)
		p.put(p.named(prefix.Stream), pattern.String, w.sourceStart, w.sourceEnd)
	} else {
		p.put(p.named(prefix.Container), pattern.String, w.sourceStart, w.sourceEnd)
	}
	p.inner.reset()
	p.inner.addLines(p.line, w.wrapper, p.framer.lineEnd())
	return p.readInner(hole{w.start, w.end, h.length, p.own[block.Msg], false})
}

// readWrappedJSON reads the current JSON record, whose profile says that a key holds another, and the lines of
// Docker's that were joined to it. It reports false if that is no use, and the record must then be scanned again.
func (p *Parser) readWrappedJSON(text []byte, firstLine []byte, found *profile.Profile) bool {
	p.begin(text)
	if p.putObject(firstLine, skipSpace(firstLine, 0), nil) == failed {
		return false
	}
	at := p.find(found.Inner)
	if at < 0 {
		return false
	}
	it, span := p.items[at], p.spans[at]
	h := hole{span.start, span.end, len(firstLine), it.node, true}
	p.inner.reset()
	switch {
	case it.kind == pattern.String && len(firstLine) < len(text):
		p.inner.addLines(text, dockerWrapper, p.framer.lineEnd())
	case it.kind == pattern.String:
		p.inner.add(text, h.start, h.end, true)
	case text[h.start] != '[' || json.Unmarshal(text[h.start:h.end], &p.inner.text) != nil: // the journal's bytes
		return false
	}
	if it.kind == pattern.String {
		h.start, h.end = h.start-1, h.end+1
	}
	p.items, p.spans = slices.Delete(p.items, at, at+1), slices.Delete(p.spans, at, at+1)
	p.listCandidates()
	p.applyProfile(found)
	return p.readInner(h)
}

// isWorthUnwrapping reports whether the value under a profile's inner key is more than a plain message.
func (p *Parser) isWorthUnwrapping(key string) bool {
	at := p.find(key)
	if at < 0 || len(p.line) > maxInnerBytes || p.keys.Msg != "" {
		return false
	}
	if it := &p.items[at]; it.kind != pattern.String {
		return it.kind == pattern.Array && it.start > 0
	}
	text := p.text(&p.items[at])
	if isJSONLine(text) || bytes.HasSuffix(text, []byte{'\n'}) {
		return true
	}
	p.innerHead.read(lex.FirstLine(text), p.framer.innerReading())
	return p.innerHead.style != plainStyle
}

func (p *Parser) listCandidates() {
	p.candidates = p.candidates[:0]
	for i := range p.items {
		if p.items[i].node.role != block.Field {
			p.candidates = append(p.candidates, i)
		}
	}
}

// An outerRecord is the values of a wrapper, set aside while the record within it is read.
type outerRecord struct {
	items      []item
	spans      []span
	candidates []int
	texts      []byte // of the items
}

// readInner adds the values of p.inner to those of the current outer record.
func (p *Parser) readInner(h hole) bool {
	outer, line, levelDigits := &p.outer, p.line, p.levelDigits
	outer.items, outer.spans, outer.texts = append(outer.items[:0], p.items...), append(outer.spans[:0], p.spans...), outer.texts[:0]
	outer.candidates = append(outer.candidates[:0], p.candidates...)
	for i := range outer.items {
		it := &outer.items[i]
		start := len(outer.texts)
		outer.texts = append(outer.texts, p.text(it)...)
		it.start, it.end = uint32(start), uint32(len(outer.texts))
	}
	if p.rules != nil {
		if line = p.redactInner(line, h); line == nil {
			return false
		}
	}
	p.readInnerText(p.inner.trimmed())
	if p.fields += len(outer.items); p.fields > MaxFields {
		return false
	}
	p.placeInOuter(line, h.isJSON)
	p.addOuter()
	p.levelDigits = cmp.Or(p.levelDigits, levelDigits)
	return true
}

func (p *Parser) readInnerText(text []byte) {
	if p.begin(text); isJSONLine(text) && text[0] == '{' && p.framer.format != Text && p.putObject(text, 0, nil) == len(text) {
		p.hasKeys = true
		p.applyProfile(p.matchProfile())
		return
	}
	p.innerHead.read(lex.FirstLine(text), p.framer.innerReading())
	p.isInner = true
	p.readText(text, &p.innerHead)
	p.isInner = false
}

// redactInner applies the rules to the inner record as one value, just as if it were not read in turn. It returns
// the outer line, in which the inner record is then one piece, or nil if the rules drop that value.
func (p *Parser) redactInner(line []byte, h hole) []byte {
	text, ok := p.redactWrapped(h.node, nil, p.inner.text)
	if !ok {
		return nil
	}
	if p.inner.pieces == 1 && bytes.Equal(text, p.inner.text) {
		return line
	}
	quote := 0
	if h.isJSON {
		text, quote = record.AppendQuotedExact(nil, text), 1
	}
	line = slices.Concat(line[:h.start], text, line[h.end:h.lineEnd])
	for i := range p.outer.spans {
		if s := &p.outer.spans[i]; s.start >= h.end && s.start > h.start {
			s.start, s.end = s.start+len(text)-(h.end-h.start), s.end+len(text)-(h.end-h.start)
		}
	}
	p.inner.reset()
	p.inner.add(line, h.start+quote, h.start+len(text)-quote, h.isJSON)
	return line
}

// redactWrapped applies the rules to text that is about to be read as a record, as they would be to the value
// of n. It reports false if they drop that value.
func (p *Parser) redactWrapped(n *node, lead, text []byte) ([]byte, bool) {
	if p.rules.treatmentOf(n).dropped || n.role == block.Field && !p.rules.keeps(n) {
		return nil, false
	}
	it := item{node: n, kind: pattern.String, isPart: n.role == block.Msg}
	p.rewrite(&it, append(p.unescaped, text...))
	p.redact(&it, lead)
	return slices.Clone(p.text(&it)), true
}

// placeInOuter moves the current values from the inner text to their places in the outer line.
func (p *Parser) placeInOuter(line []byte, isEscaped bool) {
	spelling, places := block.Plain, p.inner.places
	if isEscaped {
		spelling = block.Escaped
	}
	for i := range p.items {
		if it := &p.items[i]; !it.escaped {
			p.rewrite(it, append(p.unescaped, p.text(it)...))
		}
	}
	p.line = line
	for i := range p.items {
		s := &p.spans[i]
		switch {
		case len(places) == 0: // the outer record has only its bytes, as numbers
			*s = span{spelling: block.Hidden}
		case s.spelling == block.Hidden && !s.isCopy:
			s.start, s.end = int(places[s.start]), int(places[s.end])
		default:
			s.start, s.end = int(places[s.start]), int(places[s.end])
			p.spell(i, cmp.Or(spelling, s.spellingInLine()))
		}
	}
}

// addOuter joins the outer record's values to the current ones. The outer knows best when and where the inner was
// written. Its level gives way to the inner's if it is below a warning, since the journal calls all output "info".
func (p *Parser) addOuter() {
	outer, count := &p.outer, len(p.outer.items)
	innerLevel := record.NoLevel
	for _, i := range p.candidates {
		if it := &p.items[i]; it.node.role == block.Level && p.isLevel(p.text(it)) {
			innerLevel = max(innerLevel, block.LevelOf(p.text(it)))
		}
	}
	for i := range outer.items {
		it := &outer.items[i]
		p.rewrite(it, append(p.unescaped, outer.texts[it.start:it.end]...))
		it.node.seenIn = p.record
	}
	for i := range p.candidates {
		p.candidates[i] += count
	}
	for _, candidate := range outer.candidates {
		switch it := &outer.items[candidate]; it.node.role {
		case block.Msg:
			continue
		case block.Level:
			if innerLevel != record.NoLevel && block.LevelOf(p.text(it)) <= max(innerLevel, record.Info) {
				continue
			}
		case block.Stamp:
			p.prefixStamp = nil
		}
		p.candidates = append(p.candidates, candidate)
	}
	p.items, p.spans = slices.Insert(p.items, 0, outer.items...), slices.Insert(p.spans, 0, outer.spans...)
	p.preferFirst(count, block.Stamp, block.Device, block.Module, block.Level)
	p.sortByPlace(count)
}

// sortByPlace puts the values in the order of the line. The first count are in order, and so are the others.
func (p *Parser) sortByPlace(count int) {
	for moved := count - 1; moved >= 0; moved-- {
		to := moved
		for i := moved + 1; i < len(p.spans); i++ {
			if p.spans[i].start < p.spans[moved].start {
				to = i
			} else if p.spans[i].spelling != block.Hidden {
				break
			}
		}
		if to == moved {
			return
		}
		it, s := p.items[moved], p.spans[moved]
		copy(p.items[moved:to], p.items[moved+1:])
		copy(p.spans[moved:to], p.spans[moved+1:])
		p.items[to], p.spans[to] = it, s
		for i, candidate := range p.candidates {
			if candidate == moved {
				p.candidates[i] = to
			} else if candidate > moved && candidate <= to {
				p.candidates[i]--
			}
		}
	}
}
