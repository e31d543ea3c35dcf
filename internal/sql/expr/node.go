package expr

import (
	"slices"

	"edgelog/internal/sql/value"
)

// A Node is a compiled expression: a constant, a column or a call. It is safe for concurrent use.
type Node struct {
	Kind value.Kind // of every value but NULL, if that is known beforehand; else Null
	Name string     // of a call's function
	Args []*Node
	// Implied are texts that the first argument holds, in some letter case, if a pattern matches it.
	Implied []string
	// IsMessage marks records' messages, which are text but may spell numbers. See AsNumber.
	IsMessage bool

	slot     int
	constant []value.Value
	apply    function
	varying  []int // the arguments that are not constant
}

// A function may return text that it borrows from its arguments or from the batch.
type function func(b *Batch, args []value.Value) value.Value

// Constant makes a node with one value.
func Constant(v value.Value) *Node { return &Node{Kind: v.Kind, slot: -1, constant: []value.Value{v}} }

// Column makes a node that reads a slot of the batch.
func Column(slot int, kind value.Kind) *Node { return &Node{Kind: kind, slot: slot} }

// Map makes a node from a Go function of another.
func Map(arg *Node, kind value.Kind, f func(value.Value) value.Value) *Node {
	apply := func(_ *Batch, args []value.Value) value.Value { return f(args[0]) }
	return &Node{Kind: kind, Args: []*Node{arg}, slot: -1, apply: apply, varying: []int{0}}
}

// Test makes a condition from a Go function of one node.
func Test(arg *Node, passes func(value.Value) bool) *Node {
	return Map(arg, value.Bool, func(v value.Value) value.Value { return value.OfBool(passes(v)) })
}

// Constant gives the node's value, if it has only one.
func (n *Node) Constant() (value.Value, bool) {
	if n.constant == nil {
		return value.Value{}, false
	}
	return n.constant[0], true
}

// Slot is negative unless the node is a column.
func (n *Node) Slot() int { return n.slot }

// Slots joins the slots that some nodes read to the given ones.
func Slots(slots []int, nodes ...*Node) []int {
	slots = slices.Clip(slots)
	for _, n := range nodes {
		if n.slot >= 0 && !slices.Contains(slots, n.slot) {
			slots = append(slots, n.slot)
		}
		slots = Slots(slots, n.Args...)
	}
	return slots
}

// Eval computes the node for every row. Check the batch's Err before using the result.
func (n *Node) Eval(b *Batch) Vector {
	switch {
	case n.slot >= 0:
		return b.Columns[n.slot]
	case n.constant != nil:
		return Vector{n.constant, zeros[:b.Len]}
	}
	args := b.Values(len(n.Args))
	for i, arg := range n.Args {
		args[i], _ = arg.Constant()
	}
	if len(n.varying) == 1 {
		return n.eachValue(b, args)
	}
	return n.eachRow(b, args)
}

func (n *Node) eachValue(b *Batch, args []value.Value) Vector {
	in, arg := n.Args[n.varying[0]].Eval(b), &args[n.varying[0]]
	results := b.Values(len(in.Values))
	for i, v := range in.Values {
		*arg = v
		results[i] = n.apply(b, args)
	}
	return Vector{results, in.Of}
}

func (n *Node) eachRow(b *Batch, args []value.Value) Vector {
	var few [4]Vector
	ins := few[:0]
	for _, i := range n.varying {
		ins = append(ins, n.Args[i].Eval(b))
	}
	results := b.Values(b.Len)
	for row := range results {
		for j, i := range n.varying {
			args[i] = ins[j].At(row)
		}
		results[row] = n.apply(b, args)
	}
	return Flat(results)
}

// EvalAll evaluates several nodes into the given memory.
func EvalAll(into []Vector, nodes []*Node, b *Batch) []Vector {
	into = into[:0]
	for _, n := range nodes {
		into = append(into, n.Eval(b))
	}
	return into
}
