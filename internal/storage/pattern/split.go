package pattern

import (
	"encoding/binary"
	"math/bits"
)

// A Splitter splits values. It appends variables and blobs to its own slices, which the caller
// may read and truncate between calls.
type Splitter struct {
	Vars  []int64
	Blobs []byte

	pattern Pattern
	text    []byte
	copied  int // text before this is in the pattern
	room    int // variables that the pattern may still take

	notEncoded  int  // text before this is no base64
	afterBase64 bool // the last string was short base64
}

// Split returns the pattern of text, which is valid until the next call.
func (s *Splitter) Split(kind Kind, text []byte) Pattern {
	s.pattern = append(s.pattern[:0], byte(kind))
	s.text, s.copied, s.room, s.notEncoded = text, 0, MaxVars, 0
	at := 0
	if units, arg, length := readStamp(text); length > 0 { // the commonest start
		s.take(0, length, stamp, arg, units)
		at = zoneEnd(text, length)
	} else if kind == String && !s.takeBase64() {
		if form, ok := encodedForm(text); ok {
			s.takeBlob(0, len(text), form)
		}
	}
	for at = max(at, s.copied); ; {
		at = nextDigitOrNul(text, at)
		if at == len(text) {
			break
		}
		if text[at] == 0 {
			s.placeSlot(at, at+1, nul, 0)
			at++
			continue
		}
		at = s.token(at)
	}
	s.pattern = append(s.pattern, text[s.copied:]...)
	s.text = nil
	return s.pattern
}

// token takes the variables of the word that has a digit at the given place, and returns its end.
func (s *Splitter) token(digit int) int {
	text := s.text
	start := digit
	for start > s.copied && class[text[start-1]]&letter != 0 {
		start--
	}
	end, seen := wordEnd(text, start)
	if end < len(text) && class[text[end]]&joiner != 0 || end-start == 2 && start > 0 && class[text[start-1]]&joiner != 0 {
		if after := s.joined(start, end); after > 0 {
			return after
		}
	}
	if end >= s.notEncoded && (end < len(text) && isSlashOrPlus(text[end]) || start > s.copied && isSlashOrPlus(text[start-1])) {
		if after := s.takeEncoded(start, end); after > 0 {
			return after
		}
	}
	word := text[start:end]
	switch {
	case seen&letter == 0 && len(word) <= maxDigits:
		return s.takeNumber(start, end)
	case len(word) > 2 && word[0] == '0' && word[1]|0x20 == 'x' && isHex(classesOf(word[2:])):
		s.takeHex(start+2, end, classesOf(word[2:]), minCodeDigits)
	case len(word) >= minHexDigits && isHex(seen):
		s.takeHex(start, end, seen, minIDDigits)
	case len(word) >= minBlobBytes && looksRandom(word):
		s.takeBlob(start, end, blob)
	default:
		return s.takeDigitRuns(digit, end)
	}
	return end
}

// takeDigitRuns takes the numbers in a word such as eth0 or 12ms.
func (s *Splitter) takeDigitRuns(at, end int) int {
	for at < end {
		run := skip(s.text, at, digits)
		if run-at <= maxDigits {
			run = s.takeNumber(at, run)
		}
		at = skip(s.text, run, letter)
	}
	return at
}

// take replaces text[start:end] with a variable, if the pattern has room for it.
func (s *Splitter) take(start, end int, form Form, arg byte, value int64) {
	if s.room == 0 {
		return
	}
	s.room--
	s.placeSlot(start, end, form, arg)
	s.Vars = append(s.Vars, value)
}

func (s *Splitter) placeSlot(start, end int, form Form, arg byte) {
	if start > s.copied {
		s.pattern = append(s.pattern, s.text[s.copied:start]...)
	}
	s.pattern = append(s.pattern, marker, byte(form), arg)
	s.copied = end
}

// takeHex takes hex digits sixteen at a time. Only the last sixteen count as an id: one key is
// enough to find the whole, and the first digits are often the same in every id.
func (s *Splitter) takeHex(start, end int, seen uint8, idDigits int) {
	length := end - start
	for start < end {
		width := (end-start-1)%16 + 1
		id := start+width == end && length >= idDigits && length <= maxIDBytes
		s.takeHexGroup(start, start+width, seen, id)
		start += width
	}
}

func (s *Splitter) takeHexGroup(start, end int, seen uint8, id bool) {
	form, arg := hexLower, byte(end-start)
	if seen&upper != 0 {
		form = hexUpper
	}
	if id {
		arg |= isID
	}
	s.take(start, end, form, arg, hexValue(s.text[start:end]))
}

func (s *Splitter) takeBlob(start, end int, form Form) {
	for ; start < end && s.room > 0; start = s.copied {
		width := min(end-start, 255)
		s.take(start, start+width, form, byte(width), int64(len(s.Blobs)))
		s.Blobs = append(s.Blobs, s.text[start:start+width]...)
	}
}

// These test eight bytes at once.
const ones, highs = 0x0101010101010101, 0x8080808080808080

// nextDigitOrNul returns the first such place from at on, or the length of text.
func nextDigitOrNul(text []byte, at int) int {
	for ; at+8 <= len(text); at += 8 {
		word := binary.LittleEndian.Uint64(text[at:])
		offset := word ^ ones*'0'
		if found := ((offset-ones*10)&^offset | (word-ones)&^word) & highs; found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	for at < len(text) && text[at]-'0' > 9 && text[at] != 0 {
		at++
	}
	return at
}
