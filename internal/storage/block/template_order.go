package block

import (
	"bytes"
	"math"
	"slices"

	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/pattern"
)

// A JSON object that holds another record, as the journal's does, is stored as a line. If its keys come in a new
// order each time, its template is a ShuffledTemplate: the stretches between the object's commas in a fixed order,
// with a separator between them, and variables for their order as in a Shuffled shape.

var (
	separator = AppendSpelled(nil, AppendMember(nil, Layout, []byte(",")), Hidden)

	openingBrace, comma, closingBrace = literalMember("{"), literalMember(","), literalMember("}")
)

func literalMember(text string) member { return member{role: Layout, key: []byte(text), column: -1} }

// AddShuffledTemplate is AddShape for the template of a JSON object whose keys are likely to vary in order.
// It reports false, and adds nothing, if the template is not of an object, or has too many keys.
func (t *Table) AddShuffledTemplate(column *Builder, template pattern.Pattern) bool {
	var ends [MaxShuffled + 1]int
	count := t.cutAtKeys(template, ends[1:])
	if count < 2 {
		return false
	}
	stretch := func(i uint8) []byte { return t.stretches[ends[i]:ends[i+1]] }
	var sorted, places [MaxShuffled]uint8
	for i := range count {
		sorted[i] = uint8(i)
	}
	slices.SortFunc(sorted[:count], func(a, b uint8) int { return bytes.Compare(stretch(a), stretch(b)) })
	t.shape = append(t.shape[:0], byte(pattern.ShuffledTemplate), 0)
	for place, i := range sorted[:count] {
		if place > 0 {
			t.shape = append(t.shape, separator...)
		}
		places[i], t.shape = uint8(place), append(t.shape, stretch(i)...)
	}
	start := len(column.Vars)
	column.Vars = appendOrder(column.Vars, places[:count], math.MaxUint64)
	t.shape[1] = byte(len(column.Vars) - start)
	t.addOrdered(column, t.shape, start)
	return true
}

// cutAtKeys puts a template's members in t.stretches, less the outer braces and each comma before a key.
// It returns how many stretches those part, each of which has its end in ends, or 0 if it fails.
func (t *Table) cutAtKeys(template pattern.Pattern, ends []int) (count int) {
	t.stretches = t.stretches[:0]
	members := template.Members()
	isOpen, isClosed := false, false
	for r := pack.NewReader(members); r.Len() > 0; {
		start := len(members) - r.Len()
		role, spelling, text := readMember(&r)
		if role != Layout {
			if spelling != Hidden && !isOpen {
				return 0
			}
			t.stretches = append(t.stretches, members[start:len(members)-r.Len()]...)
			continue
		}
		if !isOpen {
			if text, isOpen = bytes.CutPrefix(text, openingBrace.key); !isOpen {
				return 0
			}
		}
		if r.Len() == 0 {
			text, isClosed = bytes.CutSuffix(text, closingBrace.key)
		}
		for at := keyAfterComma(text); at >= 0 && count < len(ends)-1; at = keyAfterComma(text) {
			t.stretches = AppendLiteral(t.stretches, text[:at])
			ends[count], count, text = len(t.stretches), count+1, text[at+1:]
		}
		t.stretches = AppendLiteral(t.stretches, text)
	}
	if !isClosed || count == len(ends)-1 {
		return 0
	}
	ends[count] = len(t.stretches)
	return count + 1
}

func keyAfterComma(text []byte) int { return bytes.Index(text, []byte(`,"`)) }

// unshuffleTemplate returns the members of a ShuffledTemplate value as they came, valid until the next call.
func (f *Frame) unshuffleTemplate(c *Column, value uint32, members []member) []member {
	var starts [MaxShuffled + 1]int
	var order [MaxShuffled]uint8
	count := 1
	for i := range members {
		if m := &members[i]; m.role == Layout && m.spelling == Hidden && count < MaxShuffled {
			starts[count], order[count], count = i+1, uint8(count), count+1
		}
	}
	starts[count] = len(members) + 1
	if !unshuffle(order[:count], c, value) {
		f.fail(pack.Damaged("a template's keys have no order"))
		return nil
	}
	f.ordered = append(f.ordered[:0], openingBrace)
	for _, i := range order[:count] {
		f.ordered = append(append(f.ordered, members[starts[i]:starts[i+1]-1]...), comma)
	}
	f.ordered[len(f.ordered)-1] = closingBrace
	return f.ordered
}
