package expr

import (
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"edgelog/internal/sql/value"
)

var texts = map[string]definition{
	"||":          plain(2, 2, value.Text, onText(func(b *Batch, _ string, args []value.Value) value.Value { return concat(b, args) })),
	"concat":      plain(1, many, value.Text, concat),
	"lower":       mapping(unicode.ToLower),
	"upper":       mapping(unicode.ToUpper),
	"length":      plain(1, 1, value.Int, onText(length)),
	"trim":        trimming(strings.Trim),
	"ltrim":       trimming(strings.TrimLeft),
	"rtrim":       trimming(strings.TrimRight),
	"substr":      plain(2, 3, value.Text, onText(substring)),
	"substring":   plain(2, 3, value.Text, onText(substring)),
	"left":        plain(2, 2, value.Text, onText(left)),
	"right":       plain(2, 2, value.Text, onText(right)),
	"replace":     plain(3, 3, value.Text, onText(replace)),
	"split_part":  plain(3, 3, value.Text, onText(splitPart)),
	"instr":       plain(2, 2, value.Int, onText(position)),
	"strpos":      plain(2, 2, value.Int, onText(position)),
	"contains":    testing(strings.Contains),
	"starts_with": testing(strings.HasPrefix),
	"ends_with":   testing(strings.HasSuffix),
}

// onText gives a function its first argument as text, and makes it NULL if any argument is.
func onText(f func(b *Batch, text string, args []value.Value) value.Value) function {
	return func(b *Batch, args []value.Value) value.Value {
		for _, arg := range args {
			if arg.Kind == value.Null {
				return arg
			}
		}
		return f(b, b.textOf(args[0]), args)
	}
}

func (b *Batch) textOf(v value.Value) string {
	if !v.Kind.HasText() {
		var spelled [40]byte
		v = b.Keep(value.Text, v.AppendText(spelled[:0], time.UTC))
	}
	return v.Text()
}

func concat(b *Batch, args []value.Value) value.Value {
	b.Buffer = b.Buffer[:0]
	for _, arg := range args {
		if b.hasRoom(len(b.Buffer) + arg.Size()) {
			b.Buffer = arg.AppendText(b.Buffer, time.UTC)
		}
	}
	return b.Keep(value.Text, b.Buffer)
}

func appendMapped(dst []byte, text string, change func(rune) rune) []byte {
	for _, r := range text {
		dst = utf8.AppendRune(dst, change(r))
	}
	return dst
}

func mapping(change func(rune) rune) definition {
	return plain(1, 1, value.Text, onText(func(b *Batch, text string, _ []value.Value) value.Value {
		b.Buffer = appendMapped(b.Buffer[:0], text, change)
		return b.Keep(value.Text, b.Buffer)
	}))
}

func trimming(trim func(text, characters string) string) definition {
	return plain(1, 2, value.Text, onText(func(b *Batch, text string, args []value.Value) value.Value {
		if len(args) == 2 {
			return value.OfString(value.Text, trim(text, b.textOf(args[1])))
		}
		return value.OfString(value.Text, trim(text, " \t\r\n"))
	}))
}

func testing(test func(text, part string) bool) definition {
	return plain(2, 2, value.Bool, anyElement(0, onText(func(b *Batch, text string, args []value.Value) value.Value {
		return value.OfBool(test(text, b.textOf(args[1])))
	})))
}

func length(_ *Batch, text string, args []value.Value) value.Value {
	if !args[0].IsArray() {
		return value.Of(value.Int, int64(utf8.RuneCountInString(text)))
	}
	return value.Of(value.Int, args[0].Len())
}

// count reads a position or a length, bounded so that sums of them cannot overflow.
func count(v value.Value) (n int, ok bool) {
	const beyond = 1 << 28
	return int(max(-beyond, min(v.Float(), beyond))), v.Kind.IsNumber()
}

// characters cuts text by characters, counted from 0.
func characters(text string, from, to int) value.Value {
	start, end, n := len(text), len(text), 0
	for at := range text {
		if n == max(from, 0) {
			start = at
		}
		if n >= to {
			end = at
			break
		}
		n++
	}
	return value.OfString(value.Text, text[min(start, end):end])
}

func substring(_ *Batch, text string, args []value.Value) value.Value {
	from, ok := count(args[1])
	if from--; from < -1 {
		from += 1 + utf8.RuneCountInString(text)
	}
	to := len(text)
	if ok && len(args) == 3 {
		to, ok = count(args[2])
		// A negative length takes the characters before the position.
		from, to = min(from, from+to), max(from, from+to)
	}
	if !ok {
		return value.Value{}
	}
	return characters(text, from, to)
}

// left takes the first n characters, or with a negative n all but the last -n.
func left(_ *Batch, text string, args []value.Value) value.Value {
	n, ok := count(args[1])
	if !ok {
		return value.Value{}
	}
	if n < 0 {
		n += utf8.RuneCountInString(text)
	}
	return characters(text, 0, n)
}

// right takes the last n characters, or with a negative n all but the first -n.
func right(_ *Batch, text string, args []value.Value) value.Value {
	n, ok := count(args[1])
	if !ok {
		return value.Value{}
	}
	if n < 0 {
		return characters(text, -n, len(text))
	}
	return characters(text, utf8.RuneCountInString(text)-n, len(text))
}

func replace(b *Batch, text string, args []value.Value) value.Value {
	old, with := b.textOf(args[1]), b.textOf(args[2])
	for b.Buffer = b.Buffer[:0]; old != "" && b.hasRoom(len(b.Buffer)); {
		before, after, found := strings.Cut(text, old)
		if !found {
			break
		}
		b.Buffer, text = append(append(b.Buffer, before...), with...), after
	}
	b.Buffer = append(b.Buffer, text...)
	return b.Keep(value.Text, b.Buffer)
}

// splitPart takes the nth part, counted from 1, or from the end if n is negative. An empty separator
// makes each character a part. A part that does not exist is empty.
func splitPart(b *Batch, text string, args []value.Value) value.Value {
	separator := b.textOf(args[1])
	n, ok := count(args[2])
	switch {
	case !ok:
		return value.Value{}
	case n < 0 && separator == "":
		n += utf8.RuneCountInString(text) + 1
	case n < 0:
		parts := strings.Count(text, separator) + 1
		n += parts + 1
	}
	for part := range strings.SplitSeq(text, separator) {
		if n == 1 {
			return value.OfString(value.Text, part)
		}
		n--
	}
	return value.OfString(value.Text, "")
}

func position(b *Batch, text string, args []value.Value) value.Value {
	before, _, found := strings.Cut(text, b.textOf(args[1]))
	if !found {
		return value.Of(value.Int, 0)
	}
	return value.Of(value.Int, 1+int64(utf8.RuneCountInString(before)))
}
