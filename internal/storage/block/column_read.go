package block

import (
	"slices"

	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/pattern"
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
	// Cells count from the start of the block here, up to the last that is in the frame's window.
	blockRows, skipped := f.ascending(f.first+f.rows), f.first
	c.Rows = f.ascending(f.rows)
	if !c.Dense {
		blockRows = c.readRows(f, cells)
		skipped, _ = slices.BinarySearch(blockRows, uint32(f.first))
		c.Rows = f.inWindow(blockRows[skipped:])
	}
	c.Values = f.ascending(len(c.Rows))
	own, runStart := streamRange{skipped, values}, skipped
	if flags&inRuns != 0 {
		own.skip, runStart = c.readRuns(f, values, streamRange{skipped, cells})
	}
	wanted := 0
	if outline.Err() != nil {
		return
	} else if len(c.Rows) > 0 {
		wanted, c.blockRows, c.leadRow = int(c.Values[len(c.Values)-1])+1, blockRows[skipped:], blockRows[runStart]
	}
	if len(c.Patterns) == 1 {
		c.PatternOf, c.Patterns[0].Count, c.Patterns[0].streamRange = f.zeros(wanted), wanted, own
		return
	}
	var counted []Pattern // for the lengths of the variables' streams
	if slices.ContainsFunc(c.Patterns, func(p Pattern) bool { return len(p.Slots) > 0 }) {
		counted = c.Patterns
	}
	c.PatternOf = f.numbers.Take(wanted)
	c.streams.firstSeen(c.PatternOf, own, len(c.Patterns), counted)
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

// readRows returns the row of each cell, up to the end of the window.
func (c *Column) readRows(f *Frame, cells int) []uint32 {
	f.scratch = resize(f.scratch, cells)
	c.streams.stream(f.scratch, streamRange{total: cells}, nil)
	rows, row := f.numbers.Take(cells)[:0], uint64(0)
	for _, gap := range f.scratch {
		row += uint64(uint32(gap))
		if row >= uint64(f.block.rows) {
			c.streams.outline.Fail()
		}
		if row >= uint64(f.first+f.rows) {
			break
		}
		rows = append(rows, uint32(row))
	}
	return rows
}

// readRuns returns how many runs end before the window, and the cell at which the next starts.
func (c *Column) readRuns(f *Frame, values int, own streamRange) (ended, runStart int) {
	f.scratch = resize(f.scratch, min(values-1, own.skip+len(c.Rows)))
	c.streams.stream(f.scratch, streamRange{total: values - 1}, nil)
	if values == 1 {
		c.Values = f.zeros(len(c.Rows))
		return 0, 0
	}
	// Marking where runs start and then summing the marks avoids a branch on each run's length.
	cells, start := f.numbers.Take(len(c.Rows)), 0
	clear(cells)
	for _, length := range f.scratch {
		if length <= 0 || length >= int64(own.total-start) {
			c.streams.outline.Fail()
			return 0, 0
		}
		start += int(length)
		if start <= own.skip {
			ended, runStart = ended+1, start
		} else if start-own.skip < len(cells) {
			cells[start-own.skip] = 1
		} else {
			break
		}
	}
	value := uint32(0)
	for cell, starts := range cells {
		value += starts
		cells[cell] = value
	}
	c.Values = cells
	return ended, runStart
}

func (c *Column) readVariables(f *Frame) {
	total := 0
	for i := range c.Patterns {
		p := &c.Patterns[i]
		p.firstVar = total
		total += p.Count * min(len(p.Slots), pattern.MaxVars)
		if total > maxVariables || len(p.Slots) > pattern.MaxVars {
			c.streams.outline.Fail()
			return
		}
	}
	c.vars, c.blobs = f.ints.Take(total), f.chunk(&c.streams.blobs)
	c.placeVariables(f)
	blobs := pack.NewReader(c.blobs)
	var rowAt []uint32
	for i := 0; i < len(c.Patterns) && c.Patterns[i].firstVar < total; i++ { // the rest have none in the window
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
				c.streams.stream(stream, p.streamRange, rows)
				continue
			}
			for i := range stream {
				stream[i] = int64(len(c.blobs) - blobs.Len() + (p.skip+i)*width)
			}
			blobs.Take(p.total * width)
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
	if len(c.Patterns) == 1 && len(c.PatternOf) == len(c.Rows) && c.leadRow == c.blockRows[0] {
		return c.blockRows
	}
	rows := f.numbers.Take(len(c.vars))
	note := func(value, row uint32) {
		if len(c.Patterns[c.PatternOf[value]].Slots) > 0 {
			rows[c.varsAt[value]] = row
		}
	}
	for cell := len(c.Rows) - 1; cell > 0; cell-- {
		note(c.Values[cell], c.blockRows[cell])
	}
	note(0, c.leadRow)
	return rows
}
