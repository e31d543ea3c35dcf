package pattern

import "bytes"

// A Type is the JSON type of a stored value, by the name that users see. A Kind says only how a value is
// stored: a Keyword may be null, a boolean or an array, and an object may be Shuffled.
type Type string

// The types.
const (
	NoType      Type = "" // the structure of a text record
	NullType    Type = "null"
	BooleanType Type = "boolean"
	NumberType  Type = "number"
	TextType    Type = "text"
	ArrayType   Type = "array"
	ObjectType  Type = "object"
)

// Type returns the JSON type of the pattern's values.
func (p Pattern) Type() Type {
	switch p.Kind() {
	case String:
		return TextType
	case Number:
		return NumberType
	case Array:
		return ArrayType
	case Object, Shuffled:
		return ObjectType
	case Keyword:
		switch text := p[1:]; {
		case bytes.HasPrefix(text, []byte("[")):
			return ArrayType
		case string(text) == "null":
			return NullType
		}
		return BooleanType
	}
	return NoType
}
