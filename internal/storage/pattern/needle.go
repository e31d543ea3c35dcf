package pattern

import (
	"bytes"
	"encoding/binary"
	"unicode"
	"unicode/utf8"
)

// A Reach says how much of a value a needle must cover.
type Reach uint8

// The reaches. Only Whole is case-sensitive.
const (
	Anywhere Reach = iota
	Words
	Whole
)

// A Needle is text to look for in values. It is not safe for concurrent use.
type Needle struct {
	text   []byte
	folded []byte
	reach  Reach
	ascii  bool

	scratch []byte
	aligner aligner
}

// NewNeedle prepares a search for text.
func NewNeedle(text string, reach Reach) *Needle {
	n := &Needle{text: []byte(text), reach: reach, ascii: isASCII([]byte(text))}
	n.folded = n.appendFolded(nil, n.text)
	return n
}

// Text is what a search for the needle was given. It is empty for a run that is folded otherwise than by itself.
func (n *Needle) Text() string {
	if n.ascii != isASCII(n.text) {
		return ""
	}
	return string(n.text)
}

// In reports whether the needle is in a value's text.
func (n *Needle) In(text []byte) bool {
	if n.reach == Whole {
		return bytes.Equal(text, n.text)
	}
	n.scratch = n.appendFolded(n.scratch[:0], text)
	if n.reach == Anywhere {
		return bytes.Contains(n.scratch, n.folded)
	}
	for from := 0; from <= len(n.scratch); from++ {
		at := bytes.Index(n.scratch[from:], n.folded)
		if at < 0 {
			break
		}
		from += at
		before, _ := utf8.DecodeLastRune(n.scratch[:from])
		after, _ := utf8.DecodeRune(n.scratch[from+len(n.folded):])
		if !inWord(before) && !inWord(after) {
			return true
		}
	}
	return false
}

// InLong is In for an Anywhere needle and a long text in ASCII. It folds only the places that may have the
// needle's first and last bytes, which it looks for at eight places at once.
func (n *Needle) InLong(text []byte) bool {
	const anyCase = ones * 0x20
	last := len(n.folded) - 1
	starts, ends := ones*uint64(n.folded[0])|anyCase, ones*uint64(n.folded[last])|anyCase
	for ; len(text) >= last+8; text = text[8:] {
		differs := (binary.LittleEndian.Uint64(text) | anyCase ^ starts) | (binary.LittleEndian.Uint64(text[last:]) | anyCase ^ ends)
		if (differs-ones)&^differs&highs != 0 && n.In(text[:last+8]) {
			return true
		}
	}
	return n.In(text)
}

func inWord(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

func (n *Needle) appendFolded(dst, text []byte) []byte {
	if n.ascii {
		return appendLowered(dst, text)
	}
	return AppendFolded(dst, text)
}

// AppendFolded appends text in the one letter case that searches compare.
func AppendFolded(dst, text []byte) []byte {
	if isASCII(text) {
		return appendLowered(dst, text)
	}
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if size == 1 {
			dst = append(dst, lowered[text[0]])
		} else {
			dst = utf8.AppendRune(dst, unicode.ToLower(unicode.ToUpper(r)))
		}
		text = text[size:]
	}
	return dst
}

func isASCII(text []byte) bool {
	var seen byte
	for _, c := range text {
		seen |= c
	}
	return seen < utf8.RuneSelf
}

// appendLowered turns only A to Z into lower case.
func appendLowered(dst, text []byte) []byte {
	dst = append(dst, text...)
	for text = dst[len(dst)-len(text):]; len(text) >= 8; text = text[8:] {
		word := binary.LittleEndian.Uint64(text)
		low := word &^ highs
		capitals := (low + ones*(0x80-'A')) &^ (low + ones*(0x7f-'Z')) &^ word & highs
		binary.LittleEndian.PutUint64(text, word|capitals>>2)
	}
	for i, c := range text {
		text[i] = lowered[c]
	}
	return dst
}

var lowered = func() (table [256]byte) {
	for c := range table {
		table[c] = byte(c)
		if class[c]&upper != 0 {
			table[c] |= 0x20
		}
	}
	return table
}()

// A Verdict says which values of a pattern hold a needle.
type Verdict uint8

// The verdicts.
const (
	None    Verdict = iota
	WithKey         // at most those that have a variable with one of some keys; see Slot.Key
	Some
	All
)

// Judge decides from the pattern alone which of its values can contain the needle. With WithKey it also
// returns the keys, which are valid until the next call.
func (n *Needle) Judge(p Pattern) (Verdict, []uint64) {
	if !p.Kind().Scalar() {
		return None, nil
	}
	if bytes.IndexByte(p, marker) < 0 {
		if n.In(p[1:]) {
			return All, nil
		}
		return None, nil
	}
	return n.aligner.judge(n, p)
}
