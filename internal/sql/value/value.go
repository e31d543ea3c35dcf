// Package value holds the values that SQL computes with. Records have no schema, so each value carries its kind.
package value

import (
	"cmp"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unsafe"
)

// A Kind is a value's type.
type Kind uint8

// The kinds, in the order that values of different kinds sort in.
const (
	Null Kind = iota
	Int
	Float
	Big // an integer past 64 bits, kept as its digits
	Bool
	Level
	Time // nanoseconds since 1970
	Span // nanoseconds
	Text
	JSON // an object or an array
)

func (k Kind) String() string {
	return [...]string{"null", "number", "number", "number", "boolean", "level", "time", "interval", "text", "json"}[k]
}

// IsNumber reports whether the kind is Int, Float or Big.
func (k Kind) IsNumber() bool { return k >= Int && k <= Big }

// Class is the same for kinds whose values compare with each other.
func (k Kind) Class() Kind {
	if k.IsNumber() {
		return Int
	}
	return k
}

// HasText reports whether values of the kind point to bytes, which may be borrowed.
func (k Kind) HasText() bool { return k >= Text || k == Big }

// A Value is NULL if zero. Values that are == are equal, but equal ones need not be ==.
type Value struct {
	Kind Kind
	bits int64 // the number, or the length of the text
	text *byte
}

// Of makes a value of a kind that is an integer underneath.
func Of(kind Kind, n int64) Value { return Value{Kind: kind, bits: n} }

// OfFloat gives NULL for what is not a finite number.
func OfFloat(f float64) Value {
	if f-f != 0 {
		return Value{}
	}
	return Value{Kind: Float, bits: int64(math.Float64bits(f))}
}

// OfBool makes TRUE or FALSE.
func OfBool(b bool) Value {
	if b {
		return Of(Bool, 1)
	}
	return Of(Bool, 0)
}

// OfString makes a value of a kind that has text.
func OfString(kind Kind, text string) Value {
	return Value{kind, int64(len(text)), unsafe.StringData(text)}
}

// OfBytes is OfString for bytes that do not change while the value is in use.
func OfBytes(kind Kind, text []byte) Value {
	return Value{kind, int64(len(text)), unsafe.SliceData(text)}
}

// ParseNumber reads a decimal number, and gives NULL for anything else. The result may borrow text.
func ParseNumber(text string) Value {
	digits := strings.TrimPrefix(text, "-")
	switch {
	case digits == "" || strings.Trim(text, "0123456789+-.eE") != "":
		return Value{}
	case strings.Trim(digits, "0123456789") == "":
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return Of(Int, n)
		}
		if digits[0] != '0' {
			return OfString(Big, text)
		}
	}
	if f, err := strconv.ParseFloat(text, 64); err == nil && !strings.Contains(text, "_") {
		return OfFloat(f)
	}
	return Value{}
}

// ParseLiteral is ParseNumber that also reads hex after 0x.
func ParseLiteral(text string) Value {
	if hex, isHex := strings.CutPrefix(text, "0x"); isHex {
		if n, err := strconv.ParseInt(hex, 16, 64); err == nil {
			return Of(Int, n)
		}
	}
	return ParseNumber(text)
}

// Int reads a value that Of made.
func (v Value) Int() int64 { return v.bits }

// Float reads a number, or the integer under a value that Of made, as nearly as a float can.
func (v Value) Float() float64 {
	if v.Kind == Float {
		return math.Float64frombits(uint64(v.bits))
	}
	return v.wholeFloat()
}

func (v Value) wholeFloat() float64 {
	if v.Kind != Big {
		return float64(v.bits)
	}
	f, _ := strconv.ParseFloat(v.Text(), 64) // too large is infinite
	return f
}

// Text reads a value whose kind has text.
func (v Value) Text() string { return unsafe.String(v.text, v.bits) }

// Bytes is Text as bytes, which must not be changed.
func (v Value) Bytes() []byte { return unsafe.Slice(v.text, v.bits) }

// Size counts the bytes that the value points to.
func (v Value) Size() int {
	if v.Kind.HasText() {
		return int(v.bits)
	}
	return 0
}

// Clone gives a value that borrows nothing.
func (v Value) Clone() Value {
	if v.Kind.HasText() {
		return OfString(v.Kind, strings.Clone(v.Text()))
	}
	return v
}

// IsTrue holds for TRUE and for numbers other than zero.
func (v Value) IsTrue() bool {
	if v.Kind == Bool {
		return v.bits != 0
	}
	return v.Kind.IsNumber() && v.Float() != 0
}

// Whole turns a Float with no fraction into an Int, if one can hold it.
func (v Value) Whole() Value {
	if v.Kind == Float {
		if f := v.Float(); f == math.Trunc(f) && math.Abs(f) < 1<<63 {
			return Of(Int, int64(f))
		}
	}
	return v
}

// Compare orders any two values: by class, then exactly within it.
func Compare(a, b Value) int {
	switch {
	case a.Kind == b.Kind && a.Kind != Float && !a.Kind.HasText():
		return cmp.Compare(a.bits, b.bits)
	case a.Kind.Class() != b.Kind.Class():
		return cmp.Compare(a.Kind, b.Kind)
	case a.Kind >= Text:
		return strings.Compare(a.Text(), b.Text())
	}
	x, y := a.Float(), b.Float()
	if x != y || math.Abs(x) < 1<<53 {
		return cmp.Compare(x, y)
	}
	return a.exact().Cmp(b.exact())
}

// exact is for numbers so large that they have no fraction.
func (v Value) exact() *big.Int {
	switch v.Kind {
	case Float:
		n, _ := big.NewFloat(v.Float()).Int(nil)
		return n
	case Big:
		n, _ := new(big.Int).SetString(v.Text(), 10)
		return n
	}
	return big.NewInt(v.bits)
}

// Beats reports whether a is less (sign -1) or greater (sign 1) than b. Anything beats NULL, and a
// number beats any other kind, so that one "n/a" does not become a sensor's maximum.
func Beats(a, b Value, sign int) bool {
	if a.Kind.Class() != b.Kind.Class() {
		return a.Kind != Null && (b.Kind == Null || a.Kind < b.Kind)
	}
	return Compare(a, b) == sign
}
