package parse

import "encoding/binary"

// A literal is text to expect. Most are short enough to compare as two words, with no call.
type literal struct {
	text         string
	words, masks [2]uint64
}

const shortLiteral = 16

func newLiteral(text string) literal {
	var padded, mask [shortLiteral]byte
	for i := range copy(padded[:], text) {
		mask[i] = 0xff
	}
	word := binary.LittleEndian.Uint64
	return literal{text, [2]uint64{word(padded[:]), word(padded[8:])}, [2]uint64{word(mask[:]), word(mask[8:])}}
}

// starts reports whether text starts with the literal. Nothing starts with the zero literal.
func (l *literal) starts(text []byte) bool {
	if uint(len(l.text)-1) < shortLiteral && len(text) >= shortLiteral {
		return binary.LittleEndian.Uint64(text)&l.masks[0] == l.words[0] && binary.LittleEndian.Uint64(text[8:])&l.masks[1] == l.words[1]
	}
	return l.text != "" && len(text) >= len(l.text) && string(text[:len(l.text)]) == l.text
}
