package columnar

import (
	"bytes"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pattern"
)

// A Pattern is what some values of a column have in common. "took 12 ms" and "took 7 ms" have the same.
type Pattern struct{ stored *block.Pattern }

// A ValueType is a JSON type, by the name that users see.
type ValueType = pattern.Type

// The types. A value that only gives a text record its structure has none of them.
const (
	Null    = pattern.NullType
	Boolean = pattern.BooleanType
	Number  = pattern.NumberType
	Text    = pattern.TextType
	Array   = pattern.ArrayType
	Object  = pattern.ObjectType
)

// Type returns the type of the values.
func (p Pattern) Type() ValueType { return p.stored.Text.Type() }

// IsText is a faster test for the Type Text.
func (p Pattern) IsText() bool { return p.stored.Text.Kind() == pattern.String }

// IsScalar reports that the values have text of their own. Other values are objects and arrays, whose
// contents are in other columns. An array that was too long to take apart is scalar, and its text is JSON.
func (p Pattern) IsScalar() bool { return p.stored.Text.Kind().Scalar() }

// IsConstant reports that the values of a scalar pattern are all equal.
func (p Pattern) IsConstant() bool { return len(p.stored.Slots) == 0 }

// AppendConstant appends the text of a scalar pattern that IsConstant.
func (p Pattern) AppendConstant(dst []byte) []byte { return p.stored.Text.Append(dst, nil, 0, nil) }

// AppendMasked appends the text that scalar values share, with mask wherever they may differ.
func (p Pattern) AppendMasked(dst []byte, mask string) []byte {
	return p.stored.Text.AppendMasked(dst, mask)
}

// SharedBytes is about the length of the text that the values share.
func (p Pattern) SharedBytes() int { return len(p.stored.Text) }

// IsTrue reports that the values are the Boolean true.
func (p Pattern) IsTrue() bool {
	return p.stored.Text.Kind() == pattern.Keyword && string(p.stored.Text[1:]) == "true"
}

// IsEmptyObject reports that the values are {}.
func (p Pattern) IsEmptyObject() bool {
	return p.stored.Text.Kind() == pattern.Object && len(p.stored.Text.Members()) == 0
}

// MayHaveKey is false unless the values are objects, and a key of theirs may contain the text.
func (p Pattern) MayHaveKey(containing string) bool {
	return !p.IsScalar() && bytes.Contains(p.stored.Text, []byte(containing))
}

// IsPacked reports that the values are numbers that Column.Packed gives without going through their text.
func (p Pattern) IsPacked() bool { return p.stored.Text.Numeric() }

// Scale is for a pattern that IsPacked.
func (p Pattern) Scale() Scale { return Scale{p.stored.Slots[0]} }

// A Scale turns packed values into numbers.
type Scale struct{ slot pattern.Slot }

// IsInteger reports that a packed value is the number itself.
func (s Scale) IsInteger() bool { return s.slot.IsInteger() }

// SpellsWholeAsInteger reports that whole numbers are spelled as integers, and the others with a point: 21 and 21.5.
func (s Scale) SpellsWholeAsInteger() bool { return s.slot.SpellsWholeAsInteger() }

// Integer gives the number, if it is spelled as an integer.
func (s Scale) Integer(packed int64) (int64, bool) { return s.slot.Integer(packed) }

// Float gives the float that is nearest to the number.
func (s Scale) Float(packed int64) float64 { return s.slot.Float(packed) }

// Divisor returns what to divide packed values by to get what Float gives, if that works for them all.
func (s Scale) Divisor(packed []int64) (float64, bool) { return s.slot.Divisor(packed) }

// A Masker does for any text what Pattern.AppendMasked does for stored values. The zero value is ready.
type Masker struct{ splitter pattern.Splitter }

// AppendMasked appends a text, with mask in place of its numbers and ids.
func (m *Masker) AppendMasked(dst, text []byte, mask string) []byte {
	m.splitter.Vars, m.splitter.Blobs = m.splitter.Vars[:0], m.splitter.Blobs[:0]
	return m.splitter.Split(pattern.String, text).AppendMasked(dst, mask)
}
