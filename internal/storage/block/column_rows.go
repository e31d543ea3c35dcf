package block

import (
	"bytes"
	"slices"
)

// cellRows says where the cells of a sparse column are.
type cellRows struct {
	inBlock []uint32 // the row of each cell, up to the last row that the frame decodes
	wanted  subset   // the cells of the frame's rows
	inFrame []uint32 // the row of each of those, as the frame numbers them
}

// sharedRows are the rows of the last sparse column that was read. The next often has the same, as
// the members of an array's objects do.
type sharedRows struct {
	cellRows
	// Their stream, which is the column's first, as each of the chunks has it.
	coding, symbols, bits []byte
	bitCount              uint64
}

func (c *Column) readRows(f *Frame, cells int) cellRows {
	r, last := &c.streams, &f.lastRows
	if len(last.coding) > 0 && last.wanted.total == cells && r.skipIfSame(last) {
		return last.cellRows
	}
	before := r.outline.Rest()
	f.scratch = resize(f.scratch, cells)
	r.stream(f.scratch, wholeOf(cells), nil)
	*last = sharedRows{cellRows: f.cellsOf(c.sumGaps(f, f.scratch), cells)}
	if r.outline.Err() != nil || r.symbols.Err() != nil {
		return last.cellRows
	}
	last.coding, last.bitCount = before[:len(before)-r.outline.Len()], r.bits.at
	last.symbols, last.bits = r.allSymbols[:len(r.allSymbols)-r.symbols.Len()], r.bits.data[:(r.bits.at+7)/8]
	return last.cellRows
}

// skipIfSame passes over a column's first stream if it is that of the given rows.
func (r *streamReader) skipIfSame(rows *sharedRows) bool {
	if !bytes.HasPrefix(r.outline.Rest(), rows.coding) || len(rows.symbols) > 0 && !bytes.HasPrefix(r.openSymbols().Rest(), rows.symbols) {
		return false
	}
	if len(rows.bits) > 0 {
		own, whole := r.openBits().data, rows.bitCount/8
		if uint64(len(own)-bitSlack)*8 < rows.bitCount || !bytes.HasPrefix(own, rows.bits[:whole]) ||
			(own[whole]^rows.bits[len(rows.bits)-1])&(1<<(rows.bitCount%8)-1) != 0 {
			return false
		}
	}
	r.outline.Take(len(rows.coding))
	r.symbols.Take(len(rows.symbols))
	r.bits.at = rows.bitCount
	return true
}

// sumGaps returns the row of each cell, up to the last row that the frame decodes.
func (c *Column) sumGaps(f *Frame, gaps []int64) []uint32 {
	rows, row, end := f.numbers.Take(len(gaps)), uint64(0), uint64(f.rows.end())
	for cell, gap := range gaps {
		row += uint64(uint32(gap))
		if row >= end {
			if row >= uint64(f.block.rows) {
				c.streams.outline.Fail()
			}
			return rows[:cell]
		}
		rows[cell] = uint32(row)
	}
	return rows
}

// cellsOf finds the cells of the frame's rows, given the row of each.
func (f *Frame) cellsOf(rows []uint32, total int) cellRows {
	if f.rows.places == nil {
		return cellRows{rows, firstOf(len(rows), total), rows}
	}
	places, inFrame, cell := f.numbers.Take(len(rows))[:0], f.numbers.Take(len(rows))[:0], 0
	for number, row := range f.rows.places {
		for cell = Seek(rows, cell, row); cell < len(rows) && rows[cell] == row; cell++ {
			places, inFrame = append(places, uint32(cell)), append(inFrame, uint32(number))
		}
	}
	return cellRows{rows, placesIn(places, total), inFrame}
}

// Seek returns the first place, from some place on, whose number is at least the target. It is
// quickest if that is near.
func Seek(ascending []uint32, from int, target uint32) int {
	const near = 8
	for end := min(from+near, len(ascending)); from < end; from++ {
		if ascending[from] >= target {
			return from
		}
	}
	skipped, _ := slices.BinarySearch(ascending[from:], target)
	return from + skipped
}

// readRuns sets the value of each wanted cell, and returns which of the stored values those are.
func (c *Column) readRuns(f *Frame, values int, cells subset) subset {
	f.scratch = resize(f.scratch, min(values-1, cells.end()))
	c.streams.stream(f.scratch, firstOf(len(f.scratch), values-1), nil)
	switch {
	case cells.count == 0:
		return firstOf(0, values)
	case values == 1:
		c.Values, c.firstCells = f.zeros(cells.count), f.zeros(1)
		return firstOf(1, values)
	}
	// The lengths become the cell at which each run but the first starts.
	starts, start := f.scratch, int64(0)
	for run, length := range starts {
		if length <= 0 || length >= int64(cells.total)-start {
			c.streams.outline.Fail()
			return subset{}
		}
		start += length
		starts[run] = start
	}
	c.Values = f.numbers.Take(cells.count)
	if cells.places == nil {
		return firstOf(c.numberFirstCells(f, starts), values)
	}
	return placesIn(c.numberPickedCells(f, starts, cells.places), values)
}

// numberFirstCells returns how many runs reach into the cells.
func (c *Column) numberFirstCells(f *Frame, starts []int64) int {
	c.firstCells = append(f.numbers.Take(len(starts) + 1)[:0], 0)
	// Marking where runs start and then summing the marks avoids a branch on each run's length.
	values := c.Values
	clear(values)
	for _, start := range starts {
		if start >= int64(len(values)) {
			break
		}
		values[start], c.firstCells = 1, append(c.firstCells, uint32(start))
	}
	value := uint32(0)
	for cell, mark := range values {
		value += mark
		values[cell] = value
	}
	return len(c.firstCells)
}

// numberPickedCells returns the runs that have some of the cells.
func (c *Column) numberPickedCells(f *Frame, starts []int64, cells []uint32) (runs []uint32) {
	runs, c.firstCells = f.numbers.Take(len(cells))[:0], f.numbers.Take(len(cells))[:0]
	run, start := 0, int64(0)
	for i, cell := range cells {
		for ; run < len(starts) && starts[run] <= int64(cell); run++ {
			start = starts[run]
		}
		if len(runs) == 0 || runs[len(runs)-1] != uint32(run) {
			runs, c.firstCells = append(runs, uint32(run)), append(c.firstCells, uint32(start))
		}
		c.Values[i] = uint32(len(runs) - 1)
	}
	return runs
}
