// Package pattern splits a value into a pattern and its variables, and joins them again:
// "took 12 ms" is "took % ms" and 12. It also tells from a pattern alone what its values can contain.
package pattern

import "bytes"

// A Pattern is a Kind followed by literal text, in which each variable is three bytes:
// a zero, its Form and the form's argument.
type Pattern []byte

// A Kind says how a value is stored.
type Kind byte

// The kinds. The last six give a record its structure.
const (
	String           Kind = iota + 1
	Number                // a JSON number, as it was spelled
	Keyword               // true, false or null; or the JSON of an array that is too long to take apart
	Object                // followed by its members; no variables
	Array                 // one variable: the number of elements
	Line                  // a text record: its message, unless the row has a Template
	Shuffled              // an object: a count of variables, which give the order of its members, then the members
	Template              // literal text and members, which make a line; no variables
	ShuffledTemplate      // a Template of an object, whose variables give the order of its keys, as for Shuffled
)

// Scalar reports whether values of this kind have text.
func (k Kind) Scalar() bool { return k < Object }

// HasText reports whether a text search has to look at values of this kind.
func (k Kind) HasText() bool { return k.Scalar() || k.IsTemplate() }

// IsTemplate reports whether values of this kind say how a line is made.
func (k Kind) IsTemplate() bool { return k >= Template }

func (k Kind) isShuffled() bool { return k == Shuffled || k == ShuffledTemplate }

// A Form is a way to spell a variable.
type Form byte

const (
	nul      Form = iota // not a variable: a zero byte in the text
	decimal              // argument: digits after the point
	padded               // argument: width, with leading zeros
	hexLower             // argument: width, and isID
	hexUpper
	macLower // argument: the separator
	macUpper
	ipv4
	stamp          // 2006-01-02 15:04:05; argument: digits after the point, withT and withComma
	clock          // 15:04:05; argument: digits after the point and withComma
	single         // the bits of a float32 that was printed as a float64
	blob           // argument: width; the variable is an offset into separate bytes
	base64         // argument: width
	urlBlob        // a blob that may also have - and _
	trimmed        // a decimal with no trailing zeros; argument: the most digits after the point
	trimmedToPoint // likewise, but a whole number ends in .0
	forms
)

const (
	marker    = 0
	slotBytes = 3

	isID      = 0x80
	withT     = 0x10
	withComma = 0x20
	fraction  = 0x0f

	// MaxVars bounds a pattern's variables. What follows the last one stays literal.
	MaxVars = 96
)

// A Slot describes one variable of a pattern.
type Slot struct {
	form Form
	arg  byte
}

// ArrayPattern is the pattern of every array.
var ArrayPattern = Pattern{byte(Array), marker, byte(decimal), 0}

// Kind returns the type of the pattern's values.
func (p Pattern) Kind() Kind { return Kind(p[0]) }

// AppendSlots appends a Slot for each variable. It reports false for bytes that are no pattern.
func (p Pattern) AppendSlots(slots []Slot) ([]Slot, bool) {
	if len(p) == 0 || p.Kind() < String || p.Kind() > ShuffledTemplate {
		return slots, false
	}
	if p.Kind() == Array && !bytes.Equal(p, ArrayPattern) {
		return slots, false
	}
	if p.Kind() == Object || p.Kind() == Line || p.Kind() == Template {
		return slots, true
	}
	if p.Kind().isShuffled() {
		for i := 0; len(p) > 1 && i < int(p[1]); i++ {
			slots = append(slots, Slot{form: decimal})
		}
		return slots, len(p) > 1
	}
	for rest := p[1:]; ; rest = rest[slotBytes:] {
		at := bytes.IndexByte(rest, marker)
		if at < 0 {
			return slots, true
		}
		rest = rest[at:]
		if len(rest) < slotBytes {
			return slots, false
		}
		slot := Slot{Form(rest[1]), rest[2]}
		if !slot.valid() {
			return slots, false
		}
		if slot.form != nul {
			slots = append(slots, slot)
		}
	}
}

func (s Slot) valid() bool {
	switch s.form {
	case stamp, clock:
		return s.arg&fraction <= 9
	case hexLower, hexUpper:
		return s.arg&^isID <= 16
	case decimal, padded:
		return s.arg <= maxScale
	case trimmed, trimmedToPoint:
		return s.arg > 0 && s.arg <= MaxTrimmedScale
	case blob, urlBlob:
		return s.arg > 0
	case base64:
		return s.arg > 0 && s.arg <= base64Group
	}
	return s.form < forms
}

func (f Form) isBlob() bool { return f == blob || f == urlBlob }

// BlobWidth is how many separate bytes the variable points to, or 0 if it is a plain integer.
func (s Slot) BlobWidth() int {
	if s.form.isBlob() {
		return int(s.arg)
	}
	return 0
}

// IsBlob reports whether the pattern's values are one blob and nothing else.
func (p Pattern) IsBlob() bool {
	return len(p) == 1+slotBytes && p.Kind() == String && p[1] == marker && Form(p[2]).isBlob()
}

// Members returns the members of an object or a template.
func (p Pattern) Members() []byte {
	if p.Kind().isShuffled() {
		return p[2:]
	}
	return p[1:]
}

// Numeric reports whether the pattern is a number that Slot.Float can read from its one variable.
func (p Pattern) Numeric() bool {
	if len(p) != 1+slotBytes || p.Kind() != Number || p[1] != marker {
		return false
	}
	form := Form(p[2])
	return form == decimal && int(p[3]) < len(exactPowers) || form == trimmed || form == trimmedToPoint || form == single
}
