package expr

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"edgelog/internal/sql/value"
)

var comparisons = map[string]definition{
	"=":       comparison(false, true, false),
	"!=":      {2, 2, func(c *call) function { return negated(comparison(false, true, false).prepare(c)) }},
	"<":       comparison(true, false, false),
	"<=":      comparison(true, true, false),
	">":       comparison(false, false, true),
	">=":      comparison(false, true, true),
	"between": {3, 3, between},
	"in":      {2, many, among},
}

// A comparer orders the values of one call.
type comparer struct {
	env    *Env
	remark func()
	// readsNumbers makes a text that meets a number count as the number that it spells.
	readsNumbers bool
}

// newComparer first gives constants the kind of what they are compared with.
func newComparer(c *call) comparer {
	c.Kind = value.Bool
	// A name is equal to a number only as it is spelled, but ordering it by its spelling would put 10 before 9.
	orders := (c.Name == "between" || strings.ContainsAny(c.Name, "<>")) && c.env.Dialect != value.Format1
	readsNumbers := slices.ContainsFunc(c.Args, func(n *Node) bool { return n.IsMessage || orders && isTextColumn(n) })
	for i := 1; i < len(c.Args); i++ {
		c.match(i, c.Args[0].Kind, readsNumbers)
		c.match(0, c.Args[i].Kind, readsNumbers)
	}
	return comparer{env: c.env, readsNumbers: readsNumbers, remark: sync.OnceFunc(func() {
		c.env.Note(fmt.Sprintf("%.80s met a number that is written as text, which equals no number: convert one side with try_cast", c.source))
	})}
}

func isTextColumn(n *Node) bool { return n.slot >= 0 && n.Kind == value.Text }

func (c *call) match(arg int, kind value.Kind, readsNumbers bool) {
	switch v, _ := c.Args[arg].Constant(); {
	case isSpelled(kind):
		c.require(arg, kind)
	case kind == value.Text && v.Kind.IsNumber() && !readsNumbers && slices.ContainsFunc(c.Args, isTextColumn):
		c.Args[arg] = Constant(value.OfString(value.Text, v.String())) // as in device = 17
	}
}

// order reports false for values that have no order, such as a number and a text.
func (c comparer) order(a, b value.Value) (order int, ok bool) {
	if a.Kind.Class() != b.Kind.Class() {
		switch {
		case isSpelled(a.Kind):
			b = c.env.convert(b, a.Kind)
		case isSpelled(b.Kind):
			a = c.env.convert(a, b.Kind)
		case c.readsNumbers && (a.Kind.IsNumber() || b.Kind.IsNumber()):
			a, b = spelledNumber(a), spelledNumber(b)
		case a.Kind.IsNumber() && looksNumeric(b), b.Kind.IsNumber() && looksNumeric(a):
			c.remark()
		}
		if a.Kind.Class() != b.Kind.Class() {
			return 0, false
		}
	}
	return value.Compare(a, b), a.Kind != value.Null
}

func looksNumeric(v value.Value) bool {
	return v.Kind == value.Text && value.ParseNumber(v.Text()).Kind != value.Null
}

func (c comparer) equal(a, b value.Value) value.Value {
	if a.Kind == value.Null || b.Kind == value.Null {
		return value.Value{}
	}
	order, ok := c.order(a, b)
	return value.OfBool(ok && order == 0)
}

func (c comparer) test(a, b value.Value, less, equal, greater bool) value.Value {
	if !less && !greater {
		return c.equal(a, b)
	}
	order, ok := c.order(a, b)
	if !ok {
		return value.Value{}
	}
	return value.OfBool(less && order < 0 || equal && order == 0 || greater && order > 0)
}

func comparison(less, equal, greater bool) definition {
	return definition{2, 2, func(call *call) function {
		c := newComparer(call)
		return anyElement(0, anyElement(1, func(_ *Batch, args []value.Value) value.Value {
			return c.test(args[0], args[1], less, equal, greater)
		}))
	}}
}

func between(call *call) function {
	c := newComparer(call)
	return anyElement(0, func(_ *Batch, args []value.Value) value.Value {
		return and(c.test(args[0], args[1], false, true, true), c.test(args[0], args[2], true, true, false))
	})
}

func among(call *call) function {
	c := newComparer(call)
	var sorted []value.Value
	for _, arg := range call.Args[1:] {
		if v, _ := arg.Constant(); v.Kind != value.Null && v.Kind.Class() == call.Args[1].Kind.Class() {
			sorted = append(sorted, v)
		}
	}
	slices.SortFunc(sorted, value.Compare)
	return anyElement(0, func(_ *Batch, args []value.Value) value.Value {
		if len(sorted) == len(args)-1 && args[0].Kind.Class() == sorted[0].Kind.Class() {
			_, found := slices.BinarySearchFunc(sorted, args[0], value.Compare)
			return value.OfBool(found)
		}
		verdict := value.OfBool(false)
		for _, option := range args[1:] {
			verdict = or(verdict, c.equal(args[0], option))
		}
		return verdict
	})
}

// anyElement makes a test hold for an array when it holds for any element.
func anyElement(arg int, test function) function {
	return func(b *Batch, args []value.Value) value.Value {
		if args[arg].IsArray() {
			return testElements(b, args, arg, test)
		}
		return test(b, args)
	}
}

func testElements(b *Batch, args []value.Value, arg int, test function) value.Value {
	array, found := args[arg], false
	for element := range array.Leaves {
		args[arg] = element
		if found = test(b, args).IsTrue(); found {
			break
		}
	}
	args[arg] = array
	return value.OfBool(found)
}
