package explore

import (
	"bytes"
	"slices"

	"edgelog/internal/storage/columnar"
	"edgelog/store/record"
)

// A namer gives the rows of one block at a time their kinds.
//
// A record's kind is its message with the values masked. One with no message has its text fields in that place,
// as name=text. At error level and above, fault codes stay unmasked, and fields that hold one are added.
type namer struct {
	masker
	block *columnar.Block

	names   []string          // of the block's kinds
	numbers map[string]uint32 // their places in names
	kindOf  []uint32          // for each row that was asked about, its place in names
	levelOf []record.Level    // likewise

	messages  []message // the first is for the rows that have none
	messageOf []uint32  // for each row
	fields    []field   // filled at the first row that needs them
	hasFields bool
	levels    []record.Level

	name, text []byte
}

// A message is one pattern of a column of messages.
type message struct {
	pattern columnar.Pattern
	hasText bool
	isNamed bool
	kind    uint32
}

// A field is a column that can be part of a kind.
type field struct {
	column        int
	name          string
	announcesCode bool
	outline       columnar.Outline // read at the first use
	masked        []string         // name=text, for each pattern of text that has been met
}

// nameRows fills kindOf and levelOf. Below error level it needs only the outlines of columns, and none of their variables.
func (n *namer) nameRows(block *columnar.Block, rows []uint32) {
	n.reset(block)
	levels := block.Part(columnar.Level)
	n.levels = levels.Levels(n.levels)
	for _, row := range rows {
		n.levelOf[row] = n.levels[levels.Of[row]]
		n.kindOf[row] = n.nameRow(row, n.levelOf[row] >= record.Error)
	}
}

func (n *namer) reset(block *columnar.Block) {
	rows := block.Rows()
	n.block, n.names, n.numbers, n.fields, n.hasFields = block, n.names[:0], map[string]uint32{}, n.fields[:0], false
	n.kindOf, n.levelOf = slices.Grow(n.kindOf[:0], rows)[:rows], slices.Grow(n.levelOf[:0], rows)[:rows]
	n.messages, n.messageOf = append(n.messages[:0], message{}), slices.Grow(n.messageOf[:0], rows)[:rows]
	clear(n.messageOf)
	for column, end := block.WithRole(columnar.Msg); column < end; column++ {
		outline, first := block.Outline(column), uint32(len(n.messages))
		for i := range outline.Patterns() {
			n.messages = append(n.messages, message{pattern: outline.Pattern(i), hasText: outline.Pattern(i).IsScalar()})
		}
		for cell, row := range outline.Rows() {
			n.messageOf[row] = first + outline.PatternNumbers()[outline.Values()[cell]]
		}
	}
}

func (n *namer) nameRow(row uint32, isError bool) uint32 {
	m := &n.messages[n.messageOf[row]]
	if m.hasText && !m.isNamed {
		m.kind, m.isNamed = n.number(n.appendMasked(n.name[:0], m.pattern)), true
	}
	if m.hasText && !isError {
		return m.kind
	}
	n.name = n.name[:0]
	if m.hasText {
		n.text = n.block.AppendPart(n.text[:0], row, columnar.Msg)
		var hasCode bool
		if n.name, hasCode = n.appendWithCodes(n.name, n.text); !hasCode {
			n.name = append(n.name, n.names[m.kind]...)
		}
	}
	n.findFields()
	for i := 0; i < len(n.fields) && len(n.name) < maxTextBytes; i++ {
		if f := &n.fields[i]; !m.hasText || f.announcesCode {
			n.addField(f, row, !m.hasText, isError)
		}
	}
	return n.number(n.name)
}

func (n *namer) number(name []byte) uint32 {
	name = bytes.TrimSpace(name)
	name = name[:min(len(name), maxTextBytes)]
	number, known := n.numbers[string(name)]
	if !known {
		number, n.names = uint32(len(n.names)), append(n.names, string(name))
		n.numbers[n.names[number]] = number
	}
	return number
}

// findFields lists the block's fields. Columns are in order of name, so a kind does not depend on the order of keys.
func (n *namer) findFields() {
	if n.hasFields {
		return
	}
	n.hasFields = true
	b := n.block
	for column, end := b.WithRole(columnar.Field); column < end; column++ {
		// A topic says who sent a record, so it would make each new device a new kind.
		if name := b.Name(column).Path().Field(); name != "" && name != "topic" && b.Name(column) != columnar.Gateway {
			n.fields = append(n.fields, field{column: column, name: name, announcesCode: announcesCode(name)})
		}
	}
}

// addField adds a row's values of one field to the name: those with a fault code if it is an error, and text if that is wanted.
func (n *namer) addField(f *field, row uint32, wantsText, isError bool) {
	if f.outline == (columnar.Outline{}) {
		f.outline = n.block.Outline(f.column)
	}
	previous := "" // an array's length is no part of the kind
	for cell, end := f.outline.Cells(row); cell < end && len(n.name) < maxTextBytes; cell++ {
		value := f.outline.Values()[cell]
		number := f.outline.PatternNumbers()[value]
		valueType := f.outline.Pattern(int(number)).Type()
		if isError && (valueType == columnar.Text || valueType == columnar.Number && f.announcesCode) && n.addCode(f, value) {
			continue
		}
		if wantsText && valueType == columnar.Text {
			if masked := n.maskedField(f, number); masked != previous {
				n.name, previous = append(n.name, masked...), masked
			}
		}
	}
}

// addCode adds a field's value to the name if it has a fault code.
func (n *namer) addCode(f *field, value uint32) (hasCode bool) {
	n.text = append(append(append(n.text[:0], ' '), f.name...), '=')
	n.text = n.block.Column(f.column).AppendText(n.text, value)
	n.name, hasCode = n.appendWithCodes(n.name, n.text)
	return hasCode
}

func (n *namer) maskedField(f *field, number uint32) string {
	if f.masked == nil {
		f.masked = make([]string, f.outline.Patterns())
	}
	if f.masked[number] == "" {
		n.text = n.appendMasked(n.text[:0], f.outline.Pattern(int(number)))
		f.masked[number] = " " + f.name + "=" + string(n.text)
	}
	return f.masked[number]
}

// A Namer names the kinds of records, as Patterns lists them. The zero value is ready, and it is not safe for concurrent use.
type Namer struct{ namer namer }

// Name calls take with the kind of each of some rows.
func (n *Namer) Name(block *columnar.Block, rows []uint32, take func(i int, kind string)) {
	n.namer.nameRows(block, rows)
	for i, row := range rows {
		take(i, n.namer.names[n.namer.kindOf[row]])
	}
}
