package parse

import (
	"bytes"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pattern"
)

// A layout is the template of the last text record, in pieces, since the next is likely to share them.
type layout struct {
	template pattern.Pattern
	pieces   []piece
	agreed   int // how many pieces the current record has shared with it so far
}

// A piece is the text before a value, and the value's slot. Either may be missing.
type piece struct {
	gap      []byte // within the template
	slot     *block.Member
	spelling block.Spelling
	end      int // in the template
}

// has reports whether the next piece is already so.
func (l *layout) has(gap []byte, slot *block.Member, spelling block.Spelling) bool {
	if l.agreed == len(l.pieces) {
		return false
	}
	known := &l.pieces[l.agreed]
	return known.slot == slot && known.spelling == spelling && len(known.gap) == len(gap) &&
		(len(gap) == 0 || gap[0] == known.gap[0] && (len(gap) == 1 || string(gap) == string(known.gap)))
}

// add replaces the pieces that are not agreed.
func (l *layout) add(gap []byte, slot *block.Member, spelling block.Spelling) {
	l.template = block.AppendLiteral(l.soFar(), gap)
	gap = l.template[len(l.template)-len(gap):]
	if slot != nil {
		l.template = block.AppendSpelled(l.template, slot.Text, spelling)
	}
	l.pieces = append(l.pieces[:l.agreed], piece{gap, slot, spelling, len(l.template)})
}

// soFar returns the template of the agreed pieces.
func (l *layout) soFar() pattern.Pattern {
	if l.agreed == 0 {
		return append(l.template[:0], byte(pattern.Template))
	}
	return l.template[:l.pieces[l.agreed-1].end]
}

var lineShape = pattern.Pattern{byte(pattern.Line)}

// addLine stores the current text record.
func (p *Parser) addLine(number int) {
	found, ok := p.admit(number, true)
	if !ok {
		return
	}
	p.table.AddShape(p.root.field.Column, lineShape)
	l, at := &p.layout, 0
	for l.agreed = 0; l.agreed < len(p.items); l.agreed++ {
		it, span := &p.items[l.agreed], &p.spans[l.agreed]
		var gap []byte
		if span.spelling != block.Hidden {
			if gap, at = p.line[at:span.start], span.end; p.rules != nil {
				gap = p.redactGap(gap)
			}
		}
		var slot *block.Member
		if it.node != nil {
			slot = it.slot()
			p.table.AddScalar(slot.Column, it.kind, p.text(it))
		}
		if !l.has(gap, slot, span.spelling) {
			l.add(gap, slot, span.spelling)
		}
	}
	if gap := p.line[at:]; len(gap) > 0 {
		if gap = p.redactGap(gap); !l.has(gap, nil, block.Plain) {
			l.add(gap, nil, block.Plain)
		}
		l.agreed++
	}
	switch template := l.soFar(); {
	case len(p.given.labels) > 0:
		p.template = append(p.template[:0], template...)
		p.addTemplate()
	case p.isShuffledLine && p.table.AddShuffledTemplate(p.templates, template):
	case !bytes.Equal(template[1:], p.own[block.Msg].part.Text): // a line that is all message needs none
		p.table.AddShape(p.templates, template)
	}
	p.endRow(found)
}
