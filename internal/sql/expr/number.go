package expr

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"edgelog/internal/sql/value"
	"edgelog/internal/text/units"
)

var numbers = map[string]definition{
	"+":        arithmetic(value.Add),
	"-":        arithmetic(value.Subtract),
	"*":        arithmetic(value.Multiply),
	"/":        arithmetic(value.Divide),
	"%":        arithmetic(value.Remainder),
	"mod":      arithmetic(value.Remainder),
	"pow":      arithmetic(power),
	"power":    arithmetic(power),
	"negate":   unary(value.Negate),
	"abs":      unary(absolute),
	"sign":     unary(sign),
	"floor":    rounding(math.Floor),
	"ceil":     rounding(math.Ceil),
	"ceiling":  rounding(math.Ceil),
	"trunc":    rounding(math.Trunc),
	"round":    onNumbers(plain(1, 2, value.Float, round)),
	"sqrt":     onFloat(math.Sqrt),
	"exp":      onFloat(math.Exp),
	"ln":       onFloat(math.Log),
	"log2":     onFloat(math.Log2),
	"log10":    onFloat(math.Log10),
	"try_cast": {2, 2, cast},
}

func arithmetic(operate func(a, b value.Value) value.Value) definition {
	return onNumbers(definition{2, 2, func(c *call) function {
		if shift := c.calendarArithmetic(); shift != nil {
			return shift
		}
		for i := range c.Args {
			// Text beside a time is an interval, as in now() - '1h', or another time.
			if v, _ := c.Args[i].Constant(); v.Kind == value.Text && c.Args[1-i].Kind == value.Time && isMeantAsInterval(v.Text()) {
				c.require(i, value.Span)
			} else if v.Kind == value.Text && isSpelled(c.Args[1-i].Kind) {
				c.require(i, value.Time)
			} else if v.Kind.IsNumber() && c.Args[1-i].Kind == value.Time {
				c.require(i, value.Span)
			}
		}
		if a, b := c.Args[0].Kind, c.Args[1].Kind; a != value.Big && b != value.Big && a < value.Text && b < value.Text {
			c.Kind = operate(value.Of(a, 1), value.Of(b, 1)).Kind
		}
		return func(_ *Batch, args []value.Value) value.Value { return operate(args[0], args[1]) }
	}})
}

// isMeantAsInterval also holds for '6M', so that the error is about its unit.
func isMeantAsInterval(text string) bool {
	_, err := value.ParseSpan(text)
	return err == nil || errors.Is(err, units.ErrAmbiguous)
}

func unary(f func(value.Value) value.Value) definition {
	return onNumbers(plain(1, 1, value.Null, func(_ *Batch, args []value.Value) value.Value { return f(args[0]) }))
}

func onFloat(f func(float64) float64) definition {
	return unary(func(v value.Value) value.Value {
		if !v.Kind.IsNumber() {
			return value.Value{}
		}
		return value.OfFloat(f(v.Float()))
	})
}

func rounding(f func(float64) float64) definition {
	return unary(func(v value.Value) value.Value { return whole(v, f) })
}

func whole(v value.Value, f func(float64) float64) value.Value {
	switch {
	case v.Kind == value.Float:
		return value.OfFloat(f(v.Float())).Whole()
	case v.Kind.IsNumber():
		return v
	}
	return value.Value{}
}

func round(_ *Batch, args []value.Value) value.Value {
	if len(args) == 1 {
		return whole(args[0], math.Round)
	}
	digits, ok := count(args[1])
	if !ok || !args[0].Kind.IsNumber() {
		return value.Value{}
	}
	f, scale := args[0].Float(), math.Pow10(max(digits, -digits))
	switch {
	case digits < 0:
		return value.OfFloat(math.Round(f/scale) * scale)
	case args[0].Kind == value.Float && math.Abs(f*scale) < 1<<53:
		return value.OfFloat(math.Round(f*scale) / scale)
	}
	return args[0]
}

func power(a, b value.Value) value.Value {
	if !a.Kind.IsNumber() || !b.Kind.IsNumber() {
		return value.Value{}
	}
	return value.OfFloat(math.Pow(a.Float(), b.Float()))
}

func absolute(v value.Value) value.Value {
	if negated := value.Negate(v); negated.Kind == value.Null || v.Float() < 0 {
		return negated
	}
	return v
}

func sign(v value.Value) value.Value {
	if !v.Kind.IsNumber() {
		return value.Value{}
	}
	return value.Of(value.Int, int64(value.Compare(v, value.Of(value.Int, 0))))
}

var typeNames = map[string]value.Kind{
	"int": value.Int, "integer": value.Int, "bigint": value.Int,
	"double": value.Float, "float": value.Float, "real": value.Float, "numeric": value.Float, "decimal": value.Float, "number": value.Float,
	"text": value.Text, "varchar": value.Text, "string": value.Text, "bool": value.Bool, "boolean": value.Bool,
	"timestamp": value.Time, "timestamptz": value.Time, "date": value.Time, "interval": value.Span, "level": value.Level, "json": value.JSON,
}

func cast(c *call) function {
	name := c.fixedText(1)
	if c.Kind = typeNames[name]; c.Kind == value.Null {
		c.fail(1, "the type %s is not supported: use integer, double, text, boolean, timestamp, date, interval, level or json", name)
	}
	to, isDate := c.Kind, name == "date"
	if to == value.JSON {
		c.Kind = value.Null // the text may hold any kind
	}
	return func(b *Batch, args []value.Value) value.Value {
		switch v := args[0]; {
		case v.Kind == value.Null:
			return v
		case to == value.Text:
			return value.OfString(value.Text, b.textOf(v))
		case to == value.Int:
			return whole(toNumber(v), math.Trunc)
		case to == value.Float:
			return toNumber(v)
		case to == value.Bool:
			return toBool(v)
		case to == value.JSON:
			return value.ParseJSON(b.textOf(v))
		case isDate:
			return c.env.bucket(v, day)
		default:
			return c.env.convert(v, to)
		}
	}
}

func toNumber(v value.Value) value.Value {
	switch {
	case v.Kind.IsNumber():
		return v
	case v.Kind == value.Bool:
		return value.Of(value.Int, v.Int())
	case v.Kind != value.Text:
		return value.Value{}
	}
	return value.ParseLiteral(strings.TrimSpace(v.Text()))
}

func toBool(v value.Value) value.Value {
	if v.Kind == value.Text {
		if truth, err := strconv.ParseBool(v.Text()); err == nil {
			return value.OfBool(truth)
		}
	}
	if v = toNumber(v); v.Kind == value.Null {
		return v
	}
	return value.OfBool(v.IsTrue())
}
