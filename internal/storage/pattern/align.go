package pattern

import (
	"bytes"

	"github.com/zeebo/xxh3"
)

// An aligner tries every position at which a needle could overlap a pattern's literals and variables.
type aligner struct {
	needle []byte
	whole  bool
	text   []byte // the pattern's literals, folded, with its slots
	steps  int    // left before it gives up
	keys   []uint64
	open   bool // some alignment has no key

	literalRuns map[formSet][]byte // see literalRun; they hold for life, since an aligner serves one needle
}

// A formSet has a bit for each Form.
type formSet uint32

func (a *aligner) judge(n *Needle, p Pattern) (Verdict, []uint64) {
	*a = aligner{needle: n.folded, whole: n.reach == Whole, text: a.text[:0], keys: a.keys[:0], steps: 16*len(p) + 256, literalRuns: a.literalRuns}
	if n.ascii && a.lacksLiteralRun(p) { // which settles most patterns
		return None, nil
	}
	for rest := p[1:]; len(rest) > 0; {
		at := bytes.IndexByte(rest, marker)
		if at < 0 {
			at = len(rest)
		}
		start := len(a.text)
		a.text = n.appendFolded(a.text, rest[:at])
		if n.reach == Anywhere && bytes.Contains(a.text[start:], a.needle) {
			return All, nil
		}
		slotEnd := min(at+slotBytes, len(rest))
		a.text, rest = append(a.text, rest[at:slotEnd]...), rest[slotEnd:]
	}
	for at := 0; at < len(a.text) && !a.open; at++ {
		if a.text[at] == marker || len(a.needle) == 0 || a.text[at] == a.needle[0] {
			a.extend(at, 0, key{})
		}
		if a.whole {
			break
		}
		if a.text[at] == marker {
			at += slotBytes - 1
		}
	}
	switch {
	case a.open:
		return Some, nil
	case len(a.keys) > 0:
		return WithKey, a.keys
	}
	return None, nil
}

// lacksLiteralRun reports that the pattern's literals lack a part of the needle that none of its variables could spell.
func (a *aligner) lacksLiteralRun(p Pattern) bool {
	var present formSet
	for at := bytes.IndexByte(p, marker); at >= 0 && at < len(p); at++ {
		if p[at] == marker {
			present, at = present|1<<p[at+1], at+slotBytes-1
		}
	}
	lowered := appendLowered(a.text, p)
	a.text = lowered[:0]
	return !bytes.Contains(lowered, a.literalRun(present))
}

// literalRun returns the longest run of the needle that no variable of some forms can have any part of.
func (a *aligner) literalRun(present formSet) []byte {
	longest, isKnown := a.literalRuns[present]
	if isKnown {
		return longest
	}
	start := 0
	for at, c := range a.needle {
		for form := range forms {
			if present&(1<<form) != 0 && form.spells(c) {
				start = at + 1
			}
		}
		if at+1-start > len(longest) {
			longest = a.needle[start : at+1]
		}
	}
	if a.literalRuns == nil {
		a.literalRuns = map[formSet][]byte{}
	}
	a.literalRuns[present] = longest
	return longest
}

type key struct {
	hash  uint64
	known bool
}

// extend lays needle[from:] over the pattern from at on.
func (a *aligner) extend(at, from int, last key) {
	a.steps--
	if a.steps < 0 {
		a.open = true
	}
	if a.open {
		return
	}
	for from < len(a.needle) && at < len(a.text) && a.text[at] != marker {
		if a.text[at] != a.needle[from] {
			return
		}
		at, from = at+1, from+1
	}
	switch {
	case from < len(a.needle) && at < len(a.text):
		a.cross(at, from, last)
	case from < len(a.needle), a.whole && at < len(a.text):
	case last.known:
		a.keys = append(a.keys, last.hash)
	default:
		a.open = true
	}
}

// cross tries each length of the needle's text that the variable at the given place could match.
func (a *aligner) cross(at, from int, last key) {
	slot := Slot{Form(a.text[at+1]), a.text[at+2]}
	shortest, longest := slot.widths()
	after := at + slotBytes
	for end := from + 1; end <= min(len(a.needle), from+longest) && slot.spells(a.needle[end-1]); end++ {
		cut := !a.whole && (from == 0 || end == len(a.needle)) // the variable may go on past the needle
		isBeforeLiteral := after < len(a.text) && a.text[after] != marker
		if !cut && end-from < shortest || isBeforeLiteral && end < len(a.needle) && a.text[after] != a.needle[end] {
			continue
		}
		next := last
		if slot.IsID() && (!cut || end-from == longest) {
			next = slot.keyOfText(a.needle[from:end])
			if !next.known {
				continue
			}
		}
		a.extend(after, end, next)
	}
}

func (s Slot) widths() (shortest, longest int) {
	width := int(s.arg)
	switch s.form {
	case decimal, trimmed, trimmedToPoint, single:
		return 1, 2 * maxScale
	case ipv4:
		return len("0.0.0.0"), len("255.255.255.255")
	case nul:
		width = 1
	case hexLower, hexUpper:
		width &^= isID
	case macLower, macUpper:
		width = macBytes
	case stamp, clock:
		width &= fraction
		if width > 0 {
			width++
		}
		width += len("15:04:05")
		if s.form == stamp {
			width += len("2006-01-02T")
		}
	}
	return width, width
}

// spells reports whether the byte can occur in the text of a variable of this form, in lower case.
func (f Form) spells(c byte) bool {
	if class[c]&digits != 0 {
		return f != nul
	}
	isHexLetter := class[c]&(letter|beyondHex) == lower
	switch f {
	case nul:
		return c == 0
	case decimal, trimmed, trimmedToPoint, single:
		return c == '-' || c == '.'
	case hexLower, hexUpper:
		return isHexLetter
	case macLower, macUpper:
		return isHexLetter || c == ':' || c == '-'
	case ipv4:
		return c == '.'
	case stamp:
		return class[c]&joiner != 0 || c == ',' || c == 't' || c == ' '
	case clock:
		return c == ':' || c == '.' || c == ','
	case base64: // its padding is literal
		return base64Digits[c] != 0xff
	case blob:
		return class[c]&(letter|base64Sign) != 0
	case urlBlob:
		return class[c]&(letter|base64Sign) != 0 || isURLSign(c)
	}
	return false
}

// spells is stricter than its form's: an integer has no point, and an address only its own separator.
func (s Slot) spells(c byte) bool {
	switch {
	case s.form == decimal && c == '.':
		return s.arg > 0
	case (s.form == macLower || s.form == macUpper) && class[c]&joiner != 0:
		return c == s.arg
	}
	return s.form.spells(c)
}

// IsID reports whether the variable looks like an identifier, which is worth putting in a filter.
func (s Slot) IsID() bool {
	switch s.form {
	case hexLower, hexUpper:
		return s.arg&isID != 0
	case blob, urlBlob:
		return s.arg <= maxIDBytes
	}
	return s.form == macLower || s.form == macUpper || s.form == ipv4
}

// Key hashes a variable that IsID, without regard to letter case.
func (s Slot) Key(value int64, blobs []byte) uint64 {
	if !s.form.isBlob() {
		return uint64(value)
	}
	var folded [maxIDBytes]byte
	for i, c := range blobs[value:][:s.arg] {
		folded[i] = lowered[c]
	}
	return xxh3.Hash(folded[:s.arg])
}

// keyOfText gives the key of the variable that is spelled so, if there is one.
func (s Slot) keyOfText(text []byte) key {
	switch s.form {
	case blob, urlBlob:
		return key{s.Key(0, text), true}
	case ipv4:
		value, length := readIPv4(text)
		return key{uint64(value), length == len(text)}
	case macLower, macUpper:
		value, _, ok := readMAC(text)
		return key{uint64(value), ok}
	}
	return key{uint64(hexValue(text)), true}
}
