package pattern

import (
	"encoding/binary"
	"math/bits"
)

// Match is a short cut for a text that is likely to have a pattern that Split gave before. If the pattern
// can spell the text, Match appends its variables. It knows no blobs.
func (s *Splitter) Match(p Pattern, text []byte) bool {
	whole, start, hadHex := text, len(s.Vars), false
	for rest := p[1:]; ; rest = rest[slotBytes:] {
		literal := commonLiteral(rest, text)
		rest, text = rest[literal:], text[literal:]
		if len(rest) == 0 && len(text) == 0 {
			return true
		}
		if len(rest) == 0 || rest[0] != marker {
			break
		}
		slot := Slot{Form(rest[1]), rest[2]}
		value, length := slot.read(text, hadHex)
		isHyphen := value < 0 && slot.form == decimal && len(text) < len(whole) && class[whole[len(whole)-len(text)-1]]&alnum != 0
		if length == 0 || isHyphen {
			break
		}
		s.Vars, text, hadHex = append(s.Vars, value), text[length:], hadHex || slot.form == hexLower || slot.form == hexUpper
	}
	s.Vars = s.Vars[:start]
	return false
}

// commonLiteral counts the bytes that some of a pattern and a text start with, up to the first variable.
func commonLiteral(p, text []byte) (n int) {
	for ; n+8 <= len(p) && n+8 <= len(text); n += 8 {
		word := binary.LittleEndian.Uint64(p[n:])
		if stop := word ^ binary.LittleEndian.Uint64(text[n:]) | (word-ones)&^word&highs; stop != 0 {
			return n + bits.TrailingZeros64(stop)/8
		}
	}
	for n < len(p) && n < len(text) && p[n] == text[n] && p[n] != marker {
		n++
	}
	return n
}

// read finds the variable that spells the start of text. The length is 0 if there is none.
func (s Slot) read(text []byte, afterHex bool) (value int64, length int) {
	width, ok := int(s.arg), false
	switch s.form {
	case decimal:
		return readScaled(text, width)
	case padded:
		if ok = width <= maxDigits && skip(text, 0, digits) == width; ok {
			value = decimalValue(0, text[:width])
		}
	case hexLower, hexUpper:
		if width &^= isID; width <= len(text) {
			// A few digits are a decimal number and a few letters a word, unless they come among hex.
			seen := classesOf(text[:width])
			ok = seen&(beyondHex|s.otherCase()) == 0 && (seen&letter != 0 && seen&digits != 0 || afterHex || width >= 8)
			value = hexValue(text[:width])
		}
	case macLower, macUpper:
		var seen uint8
		value, seen, ok = readMAC(text)
		ok, width = ok && text[2] == s.arg && seen&s.otherCase() == 0, macBytes
	case ipv4:
		return readIPv4(text)
	case stamp:
		var arg byte
		value, arg, width = readStamp(text)
		ok = arg == s.arg
	case clock:
		var arg byte
		value, arg, width = readClock(text)
		ok = arg == s.arg
	case base64:
		if width <= len(text) {
			value, ok = base64Value(text[:width])
		}
	}
	if !ok {
		return 0, 0
	}
	return value, width
}

func (s Slot) otherCase() uint8 {
	if s.form == hexLower || s.form == macLower {
		return upper
	}
	return lower
}

// readScaled reads a number that has the given count of digits after its point.
func readScaled(text []byte, scale int) (value int64, length int) {
	start := 0
	if len(text) > 0 && text[0] == '-' {
		start = 1
	}
	for length = start; length < len(text) && text[length]-'0' <= 9; length++ {
		value = value*10 + int64(text[length]-'0')
	}
	whole := length - start
	if whole == 0 || whole+scale > maxDigits || text[start] == '0' && whole > 1 {
		return 0, 0
	}
	if scale > 0 {
		if !isPoint(text, length) || skip(text, length+1, digits) != length+1+scale {
			return 0, 0
		}
		value, length = decimalValue(value, text[length+1:][:scale]), length+1+scale
	}
	switch {
	case maybeSingle(value, scale), start == 1 && value == 0:
		return 0, 0
	case start == 1:
		return -value, length
	}
	return value, length
}
