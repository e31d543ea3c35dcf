package block

import (
	"slices"

	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/pattern"
)

// readOutline decodes all but the variables. In a listed column, the patterns are then those of the entries.
func (c *Column) readOutline(f *Frame, column int) {
	c.streams = f.openStreams(column)
	outline := &c.streams.outline
	flags, cells := outline.Count(sparse|inRuns|listed), outline.Count(maxCells)
	values := outline.Count(cells)
	c.readPatterns(f, outline.Count(min(values, outline.Len())))
	c.Dense = flags&sparse == 0
	if len(c.Patterns) == 0 || c.Dense && cells != f.block.rows || flags&inRuns == 0 && values != cells {
		outline.Fail()
		return
	}
	wanted := f.rows
	c.Rows = f.ascending(wanted.count)
	if !c.Dense {
		rows := c.readRows(f, cells)
		c.Rows, c.blockRows, wanted = rows.inFrame, rows.inBlock, rows.wanted
	}
	c.Values, c.firstCells = f.ascending(wanted.count), wanted.places
	if flags&inRuns != 0 {
		wanted = c.readRuns(f, values, wanted)
	}
	if outline.Err() != nil {
		return
	}
	if flags&listed != 0 {
		entries := outline.Count(values)
		c.entryOf, c.isListed = f.numbers.Take(wanted.count), true
		c.streams.firstSeen(c.entryOf, wanted, entries, nil)
		wanted = wholeOf(entries)
	}
	if len(c.Patterns) == 1 {
		c.PatternOf, c.Patterns[0].Count, c.Patterns[0].wanted = f.zeros(wanted.count), wanted.count, wanted
		return
	}
	var counted []Pattern // for the lengths of the variables' streams
	if slices.ContainsFunc(c.Patterns, func(p Pattern) bool { return len(p.Slots) > 0 }) {
		counted = c.Patterns
	}
	c.PatternOf = f.numbers.Take(wanted.count)
	c.streams.firstSeen(c.PatternOf, wanted, len(c.Patterns), counted)
}

func (c *Column) readPatterns(f *Frame, count int) {
	c.Patterns = f.patterns.Take(count)
	for i := range c.Patterns {
		text, start, ok := pattern.Pattern(c.streams.outline.Bytes()), len(f.slots), false
		if f.slots, ok = text.AppendSlots(f.slots); !ok {
			c.streams.outline.Fail()
		}
		c.Patterns[i] = Pattern{Text: text, Slots: f.slots[start:]}
	}
}

// makeRoomForVariables also says where each value's are. It reports false if they are too many.
func (c *Column) makeRoomForVariables(f *Frame) bool {
	total := 0
	for i := range c.Patterns {
		p := &c.Patterns[i]
		p.firstVar = total
		total += p.Count * min(len(p.Slots), pattern.MaxVars)
		if total > maxVariables || len(p.Slots) > pattern.MaxVars {
			c.streams.outline.Fail()
			return false
		}
	}
	c.vars = f.ints.Take(total)
	c.placeVariables(f)
	return true
}

func (c *Column) readVariables(f *Frame) {
	if !c.makeRoomForVariables(f) {
		return
	}
	c.blobs = f.contents(c.streams.blobs)
	blobs := pack.NewReader(c.blobs)
	var rowAt []uint32
	for i := 0; i < len(c.Patterns) && c.Patterns[i].firstVar < len(c.vars); i++ { // the rest have none that is wanted
		p := &c.Patterns[i]
		rows := func() []uint32 {
			if rowAt == nil {
				rowAt = c.valueRows(f)
			}
			return rowAt[p.firstVar:]
		}
		if c.isListed {
			rows = nil // an entry is in no one row
		}
		for at, slot := range p.Slots {
			stream, width := c.Stream(p, at), slot.BlobWidth()
			if width == 0 {
				c.streams.stream(stream, p.wanted, rows)
				continue
			}
			places := p.wanted.places
			if places == nil {
				places = f.ascending(p.Count)
			}
			for i, place := range places {
				stream[i] = int64(len(c.blobs) - blobs.Len() + int(place)*width)
			}
			blobs.Take(p.wanted.total * width)
		}
	}
	f.fail(blobs.Err())
}

func (c *Column) placeVariables(f *Frame) {
	if len(c.Patterns) == 1 || len(c.vars) == 0 {
		c.varsAt = f.ascending(len(c.PatternOf))
		return
	}
	next := f.numbers.Take(len(c.Patterns))
	for i := range next {
		next[i] = uint32(c.Patterns[i].firstVar)
	}
	c.varsAt = f.numbers.Take(len(c.PatternOf))
	for value, number := range c.PatternOf {
		c.varsAt[value] = next[number]
		next[number]++
	}
}

// valueRows gives, for each place in a pattern's first stream, the block's row of that value's first cell.
func (c *Column) valueRows(f *Frame) []uint32 {
	ofValue := c.firstCells
	if ofValue == nil {
		ofValue = f.ascending(len(c.PatternOf))
	}
	if !c.Dense {
		cells := ofValue
		ofValue = f.numbers.Take(len(cells))
		pickFrom(ofValue, c.blockRows, cells)
	}
	if len(c.Patterns) == 1 {
		return ofValue
	}
	rows := f.numbers.Take(len(c.vars))
	for value, number := range c.PatternOf {
		if len(c.Patterns[number].Slots) > 0 {
			rows[c.varsAt[value]] = ofValue[value]
		}
	}
	return rows
}
