package block

import (
	"slices"

	"edgelog/store/pack"
	"edgelog/store/pattern"
)

// Bounds that no encoder comes near, so that false counts cannot exhaust memory.
const (
	maxCells     = 1 << 22
	maxVariables = 1 << 23
)

// readOutline decodes all but the variables.
func (c *Column) readOutline(f *Frame, column int) {
	c.streams = f.openStreams(column)
	outline := &c.streams.outline
	flags, cells := outline.Count(sparse|inRuns), outline.Count(maxCells)
	values := outline.Count(cells)
	c.readPatterns(f, outline.Count(min(values, outline.Len())))
	c.Dense = flags&sparse == 0
	if len(c.Patterns) == 0 || c.Dense && cells != f.block.rows || flags&inRuns == 0 && values != cells {
		outline.Fail()
		return
	}
	c.Rows = f.ascending(f.rows)
	if !c.Dense {
		c.readRows(f, cells)
	}
	c.Values = f.ascending(len(c.Rows))
	if flags&inRuns != 0 {
		c.readRuns(f, values, cells)
	}
	wanted := 0
	if len(c.Values) > 0 && outline.Err() == nil {
		wanted = int(c.Values[len(c.Values)-1]) + 1
	}
	if len(c.Patterns) == 1 {
		c.PatternOf, c.Patterns[0].Count, c.Patterns[0].stored = f.zeros(wanted), wanted, values
		return
	}
	c.readPatternNumbers(f, wanted, values)
}

func (c *Column) readPatternNumbers(f *Frame, wanted, values int) {
	read, hasVariables := wanted, slices.ContainsFunc(c.Patterns, func(p Pattern) bool { return len(p.Slots) > 0 })
	if hasVariables {
		read = values // for the lengths of the variables' streams
	}
	numbers := f.numbers.take(read)
	c.PatternOf = numbers[:wanted]
	if !c.streams.firstSeen(numbers, values, len(c.Patterns)) || !hasVariables {
		return
	}
	// Four sets of counts, because one pattern often comes many times running and each step would wait for the last.
	counts := f.numbers.take(4 * len(c.Patterns))
	clear(counts)
	count := func(numbers []uint32) {
		for value, number := range numbers {
			counts[4*int(number)+value&3]++
		}
	}
	total := func(i int) int { return int(counts[4*i] + counts[4*i+1] + counts[4*i+2] + counts[4*i+3]) }
	count(c.PatternOf)
	for i := range c.Patterns {
		c.Patterns[i].Count = total(i)
	}
	count(numbers[wanted:])
	for i := range c.Patterns {
		c.Patterns[i].stored = total(i)
	}
}

func (c *Column) readPatterns(f *Frame, count int) {
	c.Patterns = f.patterns.take(count)
	for i := range c.Patterns {
		text, start, ok := pattern.Pattern(c.streams.outline.Bytes()), len(f.slots), false
		if f.slots, ok = text.AppendSlots(f.slots); !ok {
			c.streams.outline.Fail()
		}
		c.Patterns[i] = Pattern{Text: text, Slots: f.slots[start:]}
	}
}

func (c *Column) readRows(f *Frame, cells int) {
	f.scratch = resize(f.scratch, cells)
	c.streams.stream(f.scratch, cells, nil)
	c.Rows = f.numbers.take(cells)[:0]
	row := uint64(0)
	for _, gap := range f.scratch {
		if row += uint64(uint32(gap)); row >= uint64(f.block.rows) {
			c.streams.outline.Fail()
		}
		if row >= uint64(f.rows) {
			return
		}
		c.Rows = append(c.Rows, uint32(row))
	}
}

func (c *Column) readRuns(f *Frame, values, storedCells int) {
	f.scratch = resize(f.scratch, min(values-1, len(c.Rows)))
	if c.streams.stream(f.scratch, values-1, nil); values == 1 {
		c.Values = f.zeros(len(c.Rows))
		return
	}
	// Marking where runs start and then summing takes no branch on their lengths.
	cells, start := f.numbers.take(len(c.Rows)), int64(0)
	clear(cells)
	for _, length := range f.scratch {
		if length <= 0 || length >= int64(storedCells)-start {
			c.streams.outline.Fail()
			return
		}
		if start += length; start >= int64(len(cells)) {
			break
		}
		cells[start] = 1
	}
	value := uint32(0)
	for cell, starts := range cells {
		value += starts
		cells[cell] = value
	}
	c.Values = cells
}

func (c *Column) readVariables(f *Frame) {
	total := 0
	for i := range c.Patterns {
		p := &c.Patterns[i]
		p.firstVar = total
		if total += p.Count * min(len(p.Slots), pattern.MaxVars); total > maxVariables || len(p.Slots) > pattern.MaxVars {
			c.streams.outline.Fail()
			return
		}
	}
	c.vars, c.blobs = f.ints.take(total), f.chunk(&c.streams.blobs)
	c.placeVariables(f)
	blobs := pack.NewReader(c.blobs)
	var rowAt []uint32 // for each place in a pattern's first stream, the row of its value
	for i := range c.Patterns {
		p := &c.Patterns[i]
		rows := func() []uint32 {
			if rowAt == nil {
				rowAt = c.valueRows(f)
			}
			return rowAt[p.firstVar:]
		}
		for at, slot := range p.Slots {
			stream, width := c.Stream(p, at), slot.BlobWidth()
			if width == 0 {
				c.streams.stream(stream, p.stored, rows)
				continue
			}
			for i := range stream {
				stream[i] = int64(len(c.blobs) - blobs.Len() + i*width)
			}
			blobs.Take(p.stored * width)
		}
	}
	f.fail(blobs.Err())
}

func (c *Column) placeVariables(f *Frame) {
	if len(c.Patterns) == 1 || len(c.vars) == 0 {
		c.varsAt = f.ascending(len(c.PatternOf))
		return
	}
	next := f.numbers.take(len(c.Patterns))
	for i := range next {
		next[i] = uint32(c.Patterns[i].firstVar)
	}
	c.varsAt = f.numbers.take(len(c.PatternOf))
	for value, number := range c.PatternOf {
		c.varsAt[value] = next[number]
		next[number]++
	}
}

func (c *Column) valueRows(f *Frame) []uint32 {
	if len(c.Patterns) == 1 && len(c.PatternOf) == len(c.Rows) {
		return c.Rows
	}
	rows := f.numbers.take(len(c.vars))
	for cell := len(c.Rows) - 1; cell >= 0; cell-- { // so that a run's first cell counts
		if value := c.Values[cell]; len(c.Patterns[c.PatternOf[value]].Slots) > 0 {
			rows[c.varsAt[value]] = c.Rows[cell]
		}
	}
	return rows
}
