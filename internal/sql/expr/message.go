package expr

import (
	"slices"
	"strings"

	"edgelog/internal/sql/value"
)

// Many sensors send one number as their whole message. A message is always text, so that it keeps its
// spelling, but it counts as the number that it spells wherever a number would make sense.

// AsNumber reads a node's messages as numbers, and leaves those that are none as text. Other nodes stay as they are.
func AsNumber(n *Node) *Node {
	if !n.IsMessage {
		return n
	}
	return Map(n, value.Null, spelledNumber)
}

// spelledNumber gives the number that a text spells, or else the value itself.
func spelledNumber(v value.Value) value.Value {
	if v.Kind != value.Text {
		return v
	}
	if number := value.ParseNumber(strings.TrimSpace(v.Text())); number.Kind != value.Null {
		return number
	}
	return v
}

// onNumbers makes a function read the messages among its arguments as numbers.
func onNumbers(d definition) definition {
	return definition{d.least, d.most, func(c *call) function {
		for i, arg := range c.Args {
			c.Args[i] = AsNumber(arg)
		}
		return d.prepare(c)
	}}
}

// choosing defines a function that gives one of its arguments, so that a message stays one.
func choosing(least, most int, f function) definition {
	return definition{least, most, func(c *call) function {
		c.IsMessage = slices.ContainsFunc(c.Args, func(n *Node) bool { return n.IsMessage })
		return f
	}}
}
