package expr

import (
	"edgelog/internal/sql/value"
)

var logic = map[string]definition{
	"and":      plain(2, 2, value.Bool, func(_ *Batch, args []value.Value) value.Value { return and(args[0], args[1]) }),
	"or":       plain(2, 2, value.Bool, func(_ *Batch, args []value.Value) value.Value { return or(args[0], args[1]) }),
	"not":      plain(1, 1, value.Bool, func(_ *Batch, args []value.Value) value.Value { return not(args[0]) }),
	"is null":  plain(1, 1, value.Bool, func(_ *Batch, args []value.Value) value.Value { return value.OfBool(args[0].Kind == value.Null) }),
	"case":     choosing(3, many, firstTrue),
	"if":       choosing(3, 3, firstTrue),
	"switch":   {4, many, firstEqual},
	"coalesce": choosing(1, many, coalesce),
	"ifnull":   choosing(2, 2, coalesce),
	"nullif":   {2, 2, nullIf},
	"least":    onNumbers(extreme(-1)),
	"greatest": onNumbers(extreme(1)),
	"typeof": plain(1, 1, value.Text, func(_ *Batch, args []value.Value) value.Value {
		return value.OfString(value.Text, args[0].Kind.String())
	}),
	"json_extract": {2, 2, func(c *call) function {
		path := c.fixedText(1)
		if len(path) > 2 && path[:2] == "$." {
			path = path[2:]
		}
		return func(_ *Batch, args []value.Value) value.Value {
			if args[0].Kind == value.Text {
				return value.ParseJSON(args[0].Text()).At(path)
			}
			return args[0].At(path)
		}
	}},
}

func not(v value.Value) value.Value {
	if v.Kind == value.Null {
		return v
	}
	return value.OfBool(!v.IsTrue())
}

func or(a, b value.Value) value.Value {
	holds := a.IsTrue() || b.IsTrue()
	if !holds && (a.Kind == value.Null || b.Kind == value.Null) {
		return value.Value{}
	}
	return value.OfBool(holds)
}

func and(a, b value.Value) value.Value { return not(or(not(a), not(b))) }

func negated(test function) function {
	return func(b *Batch, args []value.Value) value.Value { return not(test(b, args)) }
}

func firstTrue(_ *Batch, args []value.Value) value.Value {
	for ; len(args) > 1; args = args[2:] {
		if args[0].IsTrue() {
			return args[1]
		}
	}
	return args[0]
}

func firstEqual(call *call) function {
	c := comparer{env: call.env, remark: func() {}, readsNumbers: call.Args[0].IsMessage}
	return func(_ *Batch, args []value.Value) value.Value {
		subject := args[0]
		for args = args[1:]; len(args) > 1; args = args[2:] {
			if c.equal(subject, args[0]).IsTrue() {
				return args[1]
			}
		}
		return args[0]
	}
}

func coalesce(_ *Batch, args []value.Value) value.Value {
	for _, arg := range args {
		if arg.Kind != value.Null {
			return arg
		}
	}
	return value.Value{}
}

func nullIf(call *call) function {
	c := newComparer(call)
	call.Kind, call.IsMessage = call.Args[0].Kind, call.Args[0].IsMessage
	return func(_ *Batch, args []value.Value) value.Value {
		if c.equal(args[0], args[1]).IsTrue() {
			return value.Value{}
		}
		return args[0]
	}
}

func extreme(sign int) definition {
	return plain(1, many, value.Null, func(_ *Batch, args []value.Value) (best value.Value) {
		for _, arg := range args {
			if value.Beats(arg, best, sign) {
				best = arg
			}
		}
		return best
	})
}
