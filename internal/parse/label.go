package parse

import (
	"bytes"
	"slices"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pattern"
)

// A Label is a field that a record's source knows of. Of those with one name, the last counts.
// If the record has a field of that name with another value, the label's name gets "_label" added.
type Label struct {
	Name, Value string
	JSON        bool // Value is one JSON value, such as a number or an object, and not a string's text
	IsBody      bool // it repeats its message's whole Body, so a rule for either holds for both; it must be the last label
}

// UnnamedField is the name of a label that repeats its message's body, when it can have no better one.
const UnnamedField = "value"

// addTemplate adds the labels to the template of the current record, and stores it.
func (p *Parser) addTemplate() {
	p.labelNodes = p.labelNodes[:0]
	for i, label := range p.given.labels {
		p.scratch = append(p.scratch[:0], label.Name...)
		n := p.child(p.root, p.scratch)
		n.lastLabel, p.labelNodes = i, append(p.labelNodes, n)
	}
	for i, n := range p.labelNodes {
		if label := &p.given.labels[i]; n.lastLabel == i && label.Name != "" {
			p.addLabel(n, label)
		}
	}
	p.table.AddShape(p.templates, p.template)
}

func (p *Parser) addLabel(n *node, label *Label) {
	var twin []byte
	hasTwin := false
	if n.seenIn == p.record {
		at := slices.IndexFunc(p.items, func(it item) bool { return it.node == n && !it.isPart })
		if hasTwin = at >= 0; hasTwin && p.items[at].kind.Scalar() {
			twin = p.text(&p.items[at])
		}
	}
	// The record's items are still needed.
	p.scanner, p.aside = p.aside, p.scanner
	defer func() { p.scanner, p.aside = p.aside, p.scanner }()
	p.tree, p.record, p.fields = p.aside.tree, p.aside.record, p.aside.fields
	p.line, p.items, p.unescaped, p.candidates = append(p.line[:0], label.Value...), p.items[:0], p.unescaped[:0], p.candidates[:0]

	isJSON := label.JSON && p.value(n, 0, 1) == len(p.line) && (!hasTwin || p.items[0].kind.Scalar())
	if p.aside.fields = p.fields; !isJSON {
		if label.JSON && p.rules != nil {
			p.line = p.rules.truncateAtHiddenKey(p.line)
		}
		p.items = append(p.items[:0], item{node: n, kind: pattern.String, end: uint32(len(p.line))})
	}
	if p.rules != nil {
		_, kept := p.prune(0, 0, false)
		p.items = p.items[:kept]
	}
	if len(p.items) == 0 || twin != nil && bytes.Equal(twin, p.text(&p.items[0])) {
		return
	}
	if hasTwin {
		p.scratch = append(append(p.scratch[:0], label.Name...), "_label"...)
		n = p.child(p.root, p.scratch)
		p.items[0].node = n
	}
	p.template = block.AppendSpelled(p.template, n.field.Text, block.Hidden)
	p.addItems()
}
