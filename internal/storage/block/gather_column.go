package block

import (
	"cmp"
	"slices"
	"sort"
)

// renumbered is what a pattern of the source being worked on is in the builder.
type renumbered struct {
	number        uint32
	known, spills bool
	wordMask      int64 // all ones if a value's word is its variable
}

// gatherColumn copies the picked cells of one column into the builder, and encodes it for each block.
func (g *Gatherer) gatherColumn(sources []*Block, name Name, columns []sourceColumn, ends []int) error {
	b := &g.builder
	b.reset(name)
	// While every row turns out to have one cell, each cell goes straight to its place.
	moved := 0
	for _, from := range columns {
		moved += len(g.movesOf(int(from.source)))
	}
	dense := moved == len(g.moves)
	if dense {
		b.numbers, b.words = resize(b.numbers, moved), resize(b.words, moved)
		clear(b.numbers)
		clear(b.words)
	}
	for i := 0; i < len(columns); i++ {
		from := columns[i]
		g.frame.reopen(sources[from.source])
		c := g.frame.readColumn(int(from.column))
		if err := g.frame.Err(); err != nil {
			return &SourceError{int(from.source), err}
		}
		g.renumbered = resize(g.renumbered, len(c.Patterns))
		clear(g.renumbered)
		switch moves := g.movesOf(int(from.source)); {
		case !dense:
			g.appendCells(c, moves)
		case c.Dense:
			g.placeCells(c, moves)
		default:
			b.reset(name)
			dense, i = false, -1
		}
		if g.exceedsMemory(b.gatheredBytes()) {
			return ErrTooLarge
		}
	}
	if dense {
		for i, end := range ends {
			d := &g.drafts[i]
			start := end - len(d.times)
			g.counting = ascending(g.counting, len(d.times))
			g.column(d, b, cells{g.counting, b.numbers[start:end], b.words[start:end]}, 0)
		}
		return nil
	}
	sorted, first := g.sortCells(), 0
	for i, end := range ends {
		last := first + sort.Search(len(sorted.rows)-first, func(n int) bool { return sorted.rows[first+n] >= uint32(end) })
		if d := &g.drafts[i]; last > first {
			g.column(d, b, sorted.slice(first, last), uint32(end-len(d.times)))
		}
		first = last
	}
	return nil
}

// gatheredBytes is the memory that grows with a column's contents. Cells that have a row are copied once more, to sort them.
func (b *Builder) gatheredBytes() int64 {
	const sortedCellBytes = 32
	return sortedCellBytes*int64(len(b.rows)) + variableBytes*int64(len(b.Vars)) + int64(len(b.Blobs)+len(b.text))
}

// placeCells skips writing zeros where it can, since these scattered writes miss the processor's cache.
func (g *Gatherer) placeCells(c *Column, moves []move) {
	numbers, words := g.builder.numbers, g.builder.words
	values, patternOf, vars := c.Values, c.PatternOf, c.vars
	switch r := g.renumber(c, patternOf[values[moves[0].from]]); {
	case len(c.Patterns) > 1 && len(vars) == 0:
		for _, m := range moves {
			numbers[m.to] = g.renumber(c, patternOf[values[m.from]]).number
		}
	case len(c.Patterns) > 1 || r.spills:
		g.placeMixed(c, moves)
	default:
		for i := 0; r.number != 0 && i < len(moves); i++ {
			numbers[moves[i].to] = r.number
		}
		if r.wordMask != 0 {
			for _, m := range moves {
				words[m.to] = vars[values[m.from]]
			}
		}
	}
}

func (g *Gatherer) placeMixed(c *Column, moves []move) {
	numbers, words := g.builder.numbers, g.builder.words
	values, patternOf, vars := c.Values, c.PatternOf, c.vars
	last, lastWord := ^uint32(0), int64(0)
	for _, m := range moves {
		value := values[m.from]
		r := g.renumber(c, patternOf[value])
		var word int64
		if r.spills {
			if value != last {
				last, lastWord = value, g.builder.spill(c, value)
			}
			word = lastWord
		} else if len(vars) > 0 {
			word = vars[min(int(c.varsAt[value]), len(vars)-1)] & r.wordMask
		}
		numbers[m.to], words[m.to] = r.number, word
	}
}

func (g *Gatherer) appendCells(c *Column, moves []move) {
	last, number, word := ^uint32(0), uint32(0), int64(0)
	for cell, row := range c.Rows {
		if moves[0].from < row {
			moves = skipTo(moves, row)
			if len(moves) == 0 {
				return
			}
		}
		if moves[0].from != row {
			continue
		}
		if value := c.Values[cell]; value != last {
			r := g.renumber(c, c.PatternOf[value])
			last, number, word = value, r.number, 0
			if r.spills {
				word = g.builder.spill(c, value)
			} else if r.wordMask != 0 {
				word = c.vars[c.varsAt[value]]
			}
		}
		g.builder.append(moves[0].to, number, word)
	}
}

// skipTo drops the moves of rows before the given one, in few steps however far that is.
func skipTo(moves []move, row uint32) []move {
	if len(moves) > 1 && moves[1].from >= row {
		return moves[1:]
	}
	near := moves[:min(len(moves), int(row-moves[0].from))]
	return moves[sort.Search(len(near), func(i int) bool { return near[i].from >= row }):]
}

func (g *Gatherer) renumber(c *Column, number uint32) *renumbered {
	r := &g.renumbered[number]
	if !r.known {
		g.learn(r, &c.Patterns[number])
	}
	return r
}

func (g *Gatherer) learn(r *renumbered, p *Pattern) {
	*r = renumbered{number: g.builder.intern(p.Text), known: true, spills: spills(p.Slots)}
	if len(p.Slots) == 1 && !r.spills {
		r.wordMask = -1
	}
}

// spill copies a value's variables, and returns where they start.
func (b *Builder) spill(c *Column, value uint32) int64 {
	p, at := &c.Patterns[c.PatternOf[value]], int(c.varsAt[value])
	for _, slot := range p.Slots {
		variable := c.vars[at]
		if width := slot.BlobWidth(); width > 0 {
			b.Blobs = append(b.Blobs, c.blobs[variable:][:width]...)
			variable = int64(len(b.Blobs) - width)
		}
		b.Vars = append(b.Vars, variable)
		at += p.Count
	}
	return int64(len(b.Vars) - len(p.Slots))
}

// sortCells puts the builder's cells in order of row. A row's cells keep their order.
func (g *Gatherer) sortCells() cells {
	from, to := g.builder.cells, &g.sorted
	to.resize(len(from.rows))
	if rare := len(from.rows) < len(g.moves)/32; rare {
		g.counting = ascending(g.counting, len(from.rows))
		order := append(g.places[:0], g.counting...)
		slices.SortFunc(order, func(a, b uint32) int { return cmp.Or(cmp.Compare(from.rows[a], from.rows[b]), cmp.Compare(a, b)) })
		for at, cell := range order {
			to.rows[at], to.numbers[at], to.words[at] = from.rows[cell], from.numbers[cell], from.words[cell]
		}
		g.places = order
		return *to
	}
	next := resize(g.places, len(g.moves)+1)
	clear(next)
	for _, row := range from.rows {
		next[row+1]++
	}
	for row := range g.moves {
		next[row+1] += next[row]
	}
	for cell, row := range from.rows {
		at := next[row]
		to.rows[at], to.numbers[at], to.words[at], next[row] = row, from.numbers[cell], from.words[cell], at+1
	}
	g.places = next
	return *to
}
