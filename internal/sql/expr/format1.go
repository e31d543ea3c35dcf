package expr

import "edgelog/internal/sql/value"

// format1Functions are those whose meaning has changed, as the stored filter of a deletion in format 1 means them.
var format1Functions = map[string]definition{
	"left":      plain(2, 2, value.Text, onText(emptyIfNegative(1, left))),
	"right":     plain(2, 2, value.Text, onText(emptyIfNegative(1, right))),
	"substr":    plain(2, 3, value.Text, onText(emptyIfNegative(2, substring))),
	"substring": plain(2, 3, value.Text, onText(emptyIfNegative(2, substring))),
	"split_part": plain(3, 3, value.Text, onText(func(b *Batch, text string, args []value.Value) value.Value {
		if n, _ := count(args[2]); n < 1 || b.textOf(args[1]) == "" {
			return value.Value{}
		}
		return splitPart(b, text, args)
	})),
}

type textFunction = func(b *Batch, text string, args []value.Value) value.Value

func emptyIfNegative(arg int, f textFunction) textFunction {
	return func(b *Batch, text string, args []value.Value) value.Value {
		result := f(b, text, args)
		if arg < len(args) && result.Kind != value.Null {
			if n, _ := count(args[arg]); n < 0 {
				return value.OfString(value.Text, "")
			}
		}
		return result
	}
}
