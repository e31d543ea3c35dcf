package block

import (
	"math"
	"slices"
	"sort"
)

// gatherColumn copies the picked cells of one column into the builder, and encodes it for each block.
func (g *Gatherer) gatherColumn(sources []*Block, name Name, columns []sourceColumn, inAll bool, ends []int) error {
	g.builder.reset(name)
	g.landings = g.landings[:0]
	dense := inAll
	for _, from := range columns {
		g.frame.reopen(sources[from.source])
		c := g.frame.readColumn(int(from.column))
		if err := g.frame.Err(); err != nil {
			return &SourceError{int(from.source), err}
		}
		dense = dense && c.Dense
		g.copyCells(c, g.movesOf(int(from.source)))
	}
	rows := g.sortCells(dense)
	first := 0
	for i, end := range ends {
		last := first + sort.Search(len(rows)-first, func(n int) bool { return rows[first+n] >= uint32(end) })
		if d := &g.drafts[i]; last > first {
			g.column(d, &g.builder, g.cellValues[first:last], rows[first:last], uint32(end-len(d.times)))
		}
		first = last
	}
	return nil
}

func (g *Gatherer) copyCells(c *Column, moves []move) {
	const none = math.MaxUint32
	g.renumbered = resize(g.renumbered, len(c.Patterns))
	for i := range g.renumbered {
		g.renumbered[i] = none
	}
	b, landings := &g.builder, g.landings
	lastValue := uint32(none)
	land := func(value, to uint32) {
		if value != lastValue {
			lastValue = value
			number := c.PatternOf[value]
			if g.renumbered[number] == none {
				g.renumbered[number] = b.intern(c.Patterns[number].Text)
			}
			b.copyValue(c, value, g.renumbered[number])
		}
		landings = append(landings, uint64(to)<<32|uint64(len(b.values)-1))
	}
	if c.Dense {
		for _, m := range moves {
			land(c.Values[m.from], m.to)
		}
	} else {
		for cell, row := range c.Rows {
			if len(moves) > 0 && moves[0].from < row {
				moves = skipTo(moves, row)
			}
			if len(moves) > 0 && moves[0].from == row {
				land(c.Values[cell], moves[0].to)
			}
		}
	}
	g.landings = landings
}

// skipTo drops the moves of rows before the given one, in few steps however far that is.
func skipTo(moves []move, row uint32) []move {
	near := moves[:min(len(moves), int(row-moves[0].from))]
	return moves[sort.Search(len(near), func(i int) bool { return near[i].from >= row }):]
}

func (b *Builder) copyValue(c *Column, value, number uint32) {
	b.addValue(number, len(b.Vars))
	p, at := &c.Patterns[c.PatternOf[value]], int(c.varsAt[value])
	for _, slot := range p.Slots {
		variable := c.vars[at]
		if width := slot.BlobWidth(); width > 0 {
			b.Blobs = append(b.Blobs, c.blobs[variable:][:width]...)
			variable = int64(len(b.Blobs) - width)
		}
		b.Vars, at = append(b.Vars, variable), at+p.Count
	}
}

// sortCells puts the landings in order of row, as g.cellValues, and returns their rows.
// A row's cells keep their order, since the builder numbers values as they come.
func (g *Gatherer) sortCells(dense bool) []uint32 {
	g.cellValues = resize(g.cellValues, len(g.landings))
	if dense {
		for _, landing := range g.landings {
			g.cellValues[landing>>32] = uint32(landing)
		}
		g.cells = ascending(g.cells, len(g.landings))
		return g.cells
	}
	g.cellRows = resize(g.cellRows, len(g.landings))
	if rare := len(g.landings) < len(g.moves)/32; rare {
		slices.Sort(g.landings)
		for cell, landing := range g.landings {
			g.cellRows[cell], g.cellValues[cell] = uint32(landing>>32), uint32(landing)
		}
		return g.cellRows
	}
	next := resize(g.places, len(g.moves)+1)
	clear(next)
	for _, landing := range g.landings {
		next[landing>>32+1]++
	}
	for row := range g.moves {
		next[row+1] += next[row]
	}
	for _, landing := range g.landings {
		row := landing >> 32
		g.cellRows[next[row]], g.cellValues[next[row]] = uint32(row), uint32(landing)
		next[row]++
	}
	g.places = next
	return g.cellRows
}
