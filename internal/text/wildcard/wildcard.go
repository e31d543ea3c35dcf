// Package wildcard matches text against patterns with wildcards: the * of device names and field
// rules, and the % and _ of SQL's LIKE. Letter case matters.
package wildcard

import (
	"bytes"
	"unicode/utf8"
)

// A Pattern is made by Star or Like.
type Pattern struct {
	pieces     [][]byte // what lies between the wildcards that match any run of characters
	hasAnyRune bool     // anyRune stands for any one character in the pieces
}

const anyRune = 0xff // never part of UTF-8

// Star reads a pattern in which * matches any characters, and nothing else is special.
func Star(text string) Pattern { return Pattern{pieces: bytes.Split([]byte(text), []byte{'*'})} }

// Like reads a pattern in which % matches any characters, and _ any one. The escape character, if
// there is one, makes the character after it ordinary.
func Like(text, escape string) Pattern {
	p, escaped := Pattern{pieces: [][]byte{nil}}, false
	for _, r := range text {
		switch last := &p.pieces[len(p.pieces)-1]; {
		case !escaped && string(r) == escape:
			escaped = true
		case !escaped && r == '%':
			p.pieces = append(p.pieces, nil)
		case !escaped && r == '_':
			*last, p.hasAnyRune = append(*last, anyRune), true
		default:
			*last, escaped = utf8.AppendRune(*last, r), false
		}
	}
	return p
}

// Literals lists texts that every match contains. Some may be empty.
func (p Pattern) Literals() (literals []string) {
	for _, piece := range p.pieces {
		for literal := range bytes.SplitSeq(piece, []byte{anyRune}) {
			literals = append(literals, string(literal))
		}
	}
	return literals
}

// Matches reports whether the pattern matches all of text.
func (p Pattern) Matches(text []byte) bool {
	text, ok := p.cutPrefix(text, p.pieces[0])
	if len(p.pieces) == 1 {
		return ok && len(text) == 0
	}
	// The earliest place of each piece leaves the most for the others, so there is no backtracking.
	for i := 1; ok && i < len(p.pieces); i++ {
		text, ok = p.skipPast(text, p.pieces[i], i == len(p.pieces)-1)
	}
	return ok
}

func (p Pattern) cutPrefix(text, piece []byte) (rest []byte, ok bool) {
	if !p.hasAnyRune {
		return bytes.CutPrefix(text, piece)
	}
	for _, c := range piece {
		if len(text) == 0 || c != anyRune && c != text[0] {
			return nil, false
		}
		size := 1
		if c == anyRune {
			_, size = utf8.DecodeRune(text)
		}
		text = text[size:]
	}
	return text, true
}

// skipPast gives what follows the first match of a piece. With atEnd, the match must end the text.
func (p Pattern) skipPast(text, piece []byte, atEnd bool) (rest []byte, ok bool) {
	if !p.hasAnyRune || bytes.IndexByte(piece, anyRune) < 0 {
		if atEnd {
			return nil, bytes.HasSuffix(text, piece)
		}
		_, rest, ok = bytes.Cut(text, piece)
		return rest, ok
	}
	for len(text) > 0 {
		if rest, ok = p.cutPrefix(text, piece); ok && (!atEnd || len(rest) == 0) {
			return rest, true
		}
		_, size := utf8.DecodeRune(text)
		text = text[size:]
	}
	return nil, false
}
