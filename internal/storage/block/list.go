package block

// In a listed column, values that recur are stored once, as the entries of a list, and each value is the
// number of an entry. That suits the ids and names that each record of a device or a program repeats.
// Only Gather works with the entries: for other readers the column is made to look like any other.

// mostEntries is the longest list that is likely to make the values smaller and quicker to gather.
func (e *Encoder) mostEntries(b *Builder, values cells) int {
	const fewValues, entryNumberBits, spilledBits = 24, 9, 40
	n, words := len(values.words), values.words
	switch {
	case n < fewValues || len(b.slots) == 0:
		return 0
	case e.Effort == Compact && b.spills:
		return n / 8
	case e.Effort == Compact: // a stream's own table does as well
		return 0
	}
	width := spilledBits
	if !b.spills {
		width = 0
		for i := range 4 {
			width = max(width, signedLength(words[i]-words[n-1-i])-1)
		}
	}
	return n * max(width-entryNumberBits, 0) / max(width, 1) * 7 / 8
}

// pointAtEntries gives each cell of a listed column its entry as its value. Values then no longer ascend.
func (c *Column) pointAtEntries(f *Frame) {
	entries := c.entryOf
	if len(entries) < len(c.Values) {
		entries = f.numbers.Take(len(c.Values))
		for cell, value := range c.Values {
			entries[cell] = c.entryOf[value]
		}
	}
	c.Values = entries
}

// expandOutline sets the list of a column aside, and gives each value the pattern of its entry.
func (c *Column) expandOutline(f *Frame) {
	list := &f.decoded.Take(1)[0]
	*list = Column{PatternOf: c.PatternOf, Patterns: f.patterns.Take(len(c.Patterns)), isListed: true}
	copy(list.Patterns, c.Patterns)
	c.list = list
	if len(c.Patterns) == 1 {
		c.PatternOf, c.Patterns[0].Count = f.zeros(len(c.entryOf)), len(c.entryOf)
		return
	}
	for i := range c.Patterns {
		c.Patterns[i].Count = 0
	}
	c.PatternOf = f.numbers.Take(len(c.entryOf))
	for value, entry := range c.entryOf {
		c.PatternOf[value] = list.PatternOf[entry]
		c.Patterns[list.PatternOf[entry]].Count++
	}
}

// expandVariables reads the list's variables, and gives each value a copy of its entry's.
func (c *Column) expandVariables(f *Frame) {
	list := c.list
	list.streams = c.streams
	list.readVariables(f)
	c.streams, c.blobs = list.streams, list.blobs
	if c.streams.outline.Err() != nil || !c.makeRoomForVariables(f) || len(c.vars) == 0 {
		return
	}
	sources := c.entryOf // for each place in a pattern's first stream, the same in the list
	if len(c.Patterns) > 1 {
		sources = f.numbers.Take(len(c.vars))
		for value, entry := range c.entryOf {
			if len(c.Patterns[c.PatternOf[value]].Slots) > 0 {
				sources[c.varsAt[value]] = list.varsAt[entry]
			}
		}
	}
	for i := range c.Patterns {
		p := &c.Patterns[i]
		for slot := 0; slot < len(p.Slots) && p.Count > 0; slot++ {
			from, to := list.vars[slot*list.Patterns[i].Count:], c.Stream(p, slot)
			for at, source := range sources[p.firstVar:][:len(to)] {
				to[at] = from[source]
			}
		}
	}
}
