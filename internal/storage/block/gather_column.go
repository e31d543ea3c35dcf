package block

import "sort"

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
	g.shared.reset()
	// While every row turns out to have one cell, each cell goes straight to its place.
	moved := 0
	for _, from := range columns {
		moved += len(g.placesOf(int(from.source)))
	}
	dense := moved == len(g.to)
	if dense {
		b.numbers, b.words = resize(b.numbers, moved), resize(b.words, moved)
		clear(b.numbers)
		clear(b.words)
	}
	for i := 0; i < len(columns); i++ {
		from := columns[i]
		g.open(sources[from.source], int(from.source))
		g.frame.lastRows = g.kept.of[from.source]
		c := g.frame.readColumn(int(from.column))
		if err := g.frame.Err(); err != nil {
			return &SourceError{int(from.source), err}
		}
		g.kept.keep(int(from.source), g.frame.lastRows)
		g.renumbered = resize(g.renumbered, len(c.Patterns))
		clear(g.renumbered)
		g.spilled = g.spilled[:0]
		switch places := g.placesOf(int(from.source)); {
		case !dense:
			g.appendCells(c, places)
		case c.Dense:
			g.placeCells(c, places)
		default:
			b.reset(name)
			g.shared.reset()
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
	sorted, first := g.sorter.sort(b.cells, len(g.to)), 0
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
	const sortedCellBytes = 40
	return sortedCellBytes*int64(len(b.rows)) + variableBytes*int64(len(b.Vars)) + int64(len(b.Blobs)+len(b.text))
}

// placeCells skips writing zeros where it can, since these scattered writes miss the processor's cache.
func (g *Gatherer) placeCells(c *Column, places []uint32) {
	numbers, words, values := g.builder.numbers, g.builder.words, c.Values[:len(places)]
	switch r := g.renumber(c, c.PatternOf[values[0]]); {
	case len(c.Patterns) == 1 && !r.spills:
		for i := 0; r.number != 0 && i < len(places); i++ {
			numbers[places[i]] = r.number
		}
		for i, vars := 0, c.vars; r.wordMask != 0 && i < len(places); i++ {
			words[places[i]] = vars[values[i]]
		}
	case len(c.PatternOf) == 1:
		if number, word := g.translate(c, 0); number != 0 || word != 0 {
			for _, place := range places {
				numbers[place], words[place] = number, word
			}
		}
	case len(c.vars) == 0:
		for i, place := range places {
			numbers[place] = g.renumber(c, c.PatternOf[values[i]]).number
		}
	default:
		for i, place := range places {
			numbers[place], words[place] = g.translate(c, values[i])
		}
	}
}

func (g *Gatherer) appendCells(c *Column, places []uint32) {
	b, start := &g.builder, len(g.builder.rows)
	b.grow(len(c.Rows))
	added := b.slice(start, len(b.rows))
	pickFrom(added.rows, places, c.Rows)
	if len(c.Patterns) > 1 || len(c.Rows) == 0 || g.renumber(c, 0).spills {
		for cell, value := range c.Values {
			added.numbers[cell], added.words[cell] = g.translate(c, value)
		}
		return
	}
	for cell, number := 0, g.renumbered[0].number; cell < len(added.numbers); cell++ {
		added.numbers[cell] = number
	}
	if len(c.vars) == 0 {
		clear(added.words)
	} else {
		pickFrom(added.words, c.vars, c.Values)
	}
}

// translate returns what a source's value is in the builder.
func (g *Gatherer) translate(c *Column, value uint32) (number uint32, word int64) {
	r := g.renumber(c, c.PatternOf[value])
	if r.spills {
		word = g.spill(c, value, r.number)
	} else if len(c.vars) > 0 {
		word = c.vars[min(int(c.varsAt[value]), len(c.vars)-1)] & r.wordMask
	}
	return r.number, word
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
