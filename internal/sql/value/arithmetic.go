package value

import "math"

// Arithmetic gives NULL where it makes no sense, as for text. Integers stay exact until they pass 64 bits.

// Add adds numbers, intervals, or an interval and a time.
func Add(a, b Value) Value {
	sum := a.bits + b.bits
	fits := sum > a.bits == (b.bits > 0)
	switch {
	case fits && a.Kind == b.Kind && (a.Kind == Int || a.Kind == Span):
		return Of(a.Kind, sum)
	case fits && min(a.Kind, b.Kind) == Time && max(a.Kind, b.Kind) == Span:
		return Of(Time, sum)
	case a.Kind.IsNumber() && b.Kind.IsNumber():
		return OfFloat(a.Float() + b.Float())
	}
	return Value{}
}

// Subtract is Add's inverse, and also gives the interval between two times.
func Subtract(a, b Value) Value {
	if a.Kind == Time && b.Kind == Time {
		a.Kind, b.Kind = Span, Span
	}
	return Add(a, Negate(b))
}

// Negate changes the sign of a number or an interval.
func Negate(v Value) Value {
	switch {
	case (v.Kind == Int || v.Kind == Span) && v.bits != math.MinInt64:
		return Of(v.Kind, -v.bits)
	case v.Kind.IsNumber():
		return OfFloat(-v.Float())
	}
	return Value{}
}

// Multiply multiplies numbers, or an interval by a number.
func Multiply(a, b Value) Value {
	if a.Kind > b.Kind {
		a, b = b, a
	}
	if !a.Kind.IsNumber() {
		return Value{}
	}
	switch product := a.Float() * b.Float(); {
	case b.Kind == Int && math.Abs(product) < 1<<63-1<<12: // the margin covers rounding
		return Of(Int, a.bits*b.bits)
	case b.Kind.IsNumber():
		return OfFloat(product)
	case b.Kind == Span:
		return Rounded(Span, product)
	}
	return Value{}
}

// Divide keeps the fraction, also of integers. Division by zero is NULL.
func Divide(a, b Value) Value {
	switch {
	case a.Kind.IsNumber() && b.Kind.IsNumber(), a.Kind == Span && b.Kind == Span:
		return OfFloat(a.Float() / b.Float())
	case a.Kind == Span && b.Kind.IsNumber():
		return Rounded(Span, a.Float()/b.Float())
	}
	return Value{}
}

// Remainder has the sign of a.
func Remainder(a, b Value) Value {
	switch {
	case a.Kind == Int && b.Kind == Int && b.bits != 0:
		return Of(Int, a.bits%b.bits)
	case a.Kind.IsNumber() && b.Kind.IsNumber():
		return OfFloat(math.Mod(a.Float(), b.Float()))
	}
	return Value{}
}

// Rounded is Of for the integer nearest to f, or NULL if that is past 64 bits.
func Rounded(kind Kind, f float64) Value {
	if math.Abs(f) < 1<<63 {
		return Of(kind, int64(math.Round(f)))
	}
	return Value{}
}
