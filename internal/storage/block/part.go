package block

import (
	"unsafe"

	"edgelog/store/record"
)

// A Part is one part, such as the device, of every row of a block, whichever key gave it.
type Part struct {
	Of    []uint32 // for each row, its place in Texts
	Texts [][]byte // the first is empty, for rows without the part; a text may stand more than once
}

// Text returns a row's part.
func (p *Part) Text(row uint32) []byte { return p.Texts[p.Of[row]] }

// Part decodes the columns that have a role. The result is valid until Reset.
func (f *Frame) Part(role Role) *Part {
	if f.parts[role] != nil {
		return f.parts[role]
	}
	first, end := f.block.WithRole(role)
	texts := 1
	for column := first; column < end; column++ {
		c := f.Column(column)
		for i := range c.Patterns {
			texts++
			if len(c.Patterns[i].Slots) > 0 {
				texts += c.Patterns[i].Count
			}
		}
	}
	part := &Part{Of: f.numbers.Take(f.rows.count), Texts: append(f.spans.Take(texts)[:0], nil)}
	clear(part.Of)
	for column := first; column < end; column++ {
		part.add(f, f.Column(column))
	}
	f.parts[role] = part
	return part
}

// add writes out each value once, and each pattern with no variables once.
func (p *Part) add(f *Frame, c *Column) {
	ofPattern, ofValue := f.numbers.Take(len(c.Patterns)), f.numbers.Take(len(c.PatternOf))
	clear(ofPattern)
	for value, number := range c.PatternOf {
		ofValue[value] = ofPattern[number]
		if ofValue[value] != 0 || !c.Patterns[number].Text.Kind().Scalar() {
			continue
		}
		f.text = c.AppendText(f.text[:0], uint32(value))
		ofValue[value], p.Texts = uint32(len(p.Texts)), append(p.Texts, f.keep(f.text))
		if len(c.Patterns[number].Slots) == 0 {
			ofPattern[number] = ofValue[value]
		}
	}
	for cell, row := range c.Rows {
		p.Of[row] = ofValue[c.Values[cell]]
	}
}

// Levels returns the level that each of a Level part's Texts stands for.
func (p *Part) Levels(levels []record.Level) []record.Level {
	levels = levels[:0]
	for _, text := range p.Texts {
		levels = append(levels, LevelOf(text))
	}
	return levels
}

// LevelOf reads a value of a Level column, which holds each level as it was spelled.
func LevelOf(text []byte) record.Level {
	name := unsafe.String(unsafe.SliceData(text), len(text))
	if level := record.ParseLevel(name); level != record.NoLevel {
		return level
	}
	return record.NumberedLevel(name)
}
