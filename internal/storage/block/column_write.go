package block

import "edgelog/internal/storage/pack"

// Flags of a column's outline.
const (
	sparse = 1 << iota // some row has no cell, or several
	inRuns             // equal neighbours are stored once
	listed             // so are equal values anywhere
)

type columnScratch struct {
	runs, grouped cells    // one for each stored value; the same, grouped by pattern
	starts        []uint32 // the first cell of each run
	local         []uint32 // for each of the builder's patterns, its number in this block plus one
	localNumbers  []uint32 // of each value
	used          []usedPattern
	entries       distinctFinder // of a listed column
}

type usedPattern struct {
	number      uint32 // in the builder
	count, next int    // among what is stored
	values      int    // that have it
}

// column encodes some of a builder's cells, which it may overwrite. The block starts at firstRow.
func (e *Encoder) column(d *draft, b *Builder, c cells, firstRow uint32) {
	joinScales(b, c)
	values, flags := e.findRuns(b, c)
	if !isDense(c.rows, firstRow, len(d.times)) {
		flags |= sparse
	}
	stored, times := values, d.times
	if e.entries.find(values.words, values.numbers, e.mostEntries(b, values), trials[e.Effort]) {
		stored, times, flags = e.entries.found, nil, flags|listed
	}
	e.findPatterns(b, stored.numbers)
	for _, n := range [...]int{flags, len(c.rows), len(values.rows), len(e.used)} {
		e.outline = pack.AppendCount(e.outline, n)
	}
	for _, used := range e.used {
		e.outline = pack.AppendBytes(e.outline, b.patternText(used.number))
	}
	if flags&sparse != 0 {
		e.rowGaps(d, c.rows, firstRow)
	}
	if flags&inRuns != 0 {
		e.runLengths(d)
	}
	if flags&listed != 0 {
		e.outline = pack.AppendCount(e.outline, len(stored.rows))
		e.firstSeen(d, e.entries.numberOf)
	}
	if len(e.used) > 1 {
		e.firstSeen(d, e.localNumbers)
	}
	e.variables(d, b, stored, times, firstRow)
	e.countValues(flags, len(values.rows))
	e.endColumn(d, b.name, e.weigh(d, b, flags, int64(len(c.rows)), int64(len(values.rows))))
}

// countValues finds how many values each used pattern has.
func (e *Encoder) countValues(flags, values int) {
	if len(e.used) == 1 {
		e.used[0].values = values
		return
	}
	for i := 0; i < len(e.used) && flags&listed == 0; i++ {
		e.used[i].values = e.used[i].count
	}
	for i := 0; i < len(e.entries.found.rows) && flags&listed != 0; i++ {
		e.used[e.localNumbers[i]].values += int(e.entries.found.rows[i])
	}
}

// weigh adds the decoded column to the draft's size, and returns its weights.
func (e *Encoder) weigh(d *draft, b *Builder, flags int, cells, values int64) weights {
	var patternBytes, varBytes, spilledBytes, textBytes, blobBytes int64
	for _, used := range e.used {
		p, count := &b.patterns[used.number], int64(used.values)
		patternBytes, textBytes = patternBytes+int64(p.end-p.start)+patternOverhead, textBytes+count*int64(p.end-p.start)
		bytes := count * variableBytes * int64(p.endSlot-p.firstSlot)
		varBytes += bytes
		if p.spills {
			spilledBytes += bytes
			for _, slot := range b.slots[p.firstSlot:p.endSlot] {
				blobBytes += count * int64(slot.BlobWidth())
			}
		}
	}
	d.size += cellBytes*cells + patternBytes + varBytes

	// Sorting the rows another way may break every run, so weigh the cells rather than the values.
	perCell := func(bytes int64) int64 { return (bytes + blobBytes) * cells / values }
	staged := cellBytes*cells + perCell(spilledBytes) + patternBytes
	if flags&sparse != 0 {
		staged += 20 * cells
	}
	return weights{cellBytes*cells + patternBytes + perCell(varBytes), staged, perCell(textBytes + varBytes/2)}
}

func isDense(rows []uint32, firstRow uint32, blockRows int) bool {
	if len(rows) != blockRows {
		return false
	}
	for i, row := range rows {
		if row != firstRow+uint32(i) {
			return false
		}
	}
	return true
}

// findRuns returns the values to store: one for each run of equal cells if that pays for the lengths
// of the runs, and else the cells themselves.
func (e *Encoder) findRuns(b *Builder, c cells) (values cells, flags int) {
	numbers, words := c.numbers, c.words[:len(c.numbers)]
	most := len(numbers) * 2 / 5
	if b.spills {
		if len(b.Blobs) > 0 || len(b.Vars) > 3*len(b.words) {
			most = len(numbers) * 9 / 10
		}
		for i := 1; i < len(numbers); i++ {
			if numbers[i] == numbers[i-1] && words[i] != words[i-1] {
				if p := &b.patterns[numbers[i]]; p.spills && b.sameVariables(p, words[i], words[i-1]) {
					words[i] = words[i-1]
				}
			}
		}
	}
	// For speed, the only branch here that depends on the data is the one that gives up on runs.
	starts, count := resize(e.starts, most+2), 1
	starts[0] = 0
	for i := 1; i < len(numbers) && count <= most; i++ {
		difference := uint64(words[i]^words[i-1]) | uint64(numbers[i]^numbers[i-1])
		starts[count] = uint32(i)
		count += int((difference | -difference) >> 63)
	}
	e.starts = starts[:count]
	if count > most {
		return c, 0
	}
	e.runs.resize(count)
	for run, cell := range e.starts {
		e.runs.rows[run], e.runs.numbers[run], e.runs.words[run] = c.rows[cell], numbers[cell], words[cell]
	}
	return e.runs, inRuns
}

// findPatterns numbers the values' patterns afresh, in order of first use.
func (e *Encoder) findPatterns(b *Builder, numbers []uint32) {
	if len(b.patterns) == 1 {
		e.used = append(e.used[:0], usedPattern{count: len(numbers)})
		return
	}
	if len(e.local) < len(b.patterns) {
		e.local = make([]uint32, 2*len(b.patterns))
	}
	used, local, localNumbers := e.used[:0], e.local, resize(e.localNumbers, len(numbers))
	for i, number := range numbers {
		if local[number] == 0 {
			used = append(used, usedPattern{number: number})
			local[number] = uint32(len(used))
		}
		localNumbers[i] = local[number] - 1
		used[local[number]-1].count++
	}
	for _, u := range used {
		local[u.number] = 0
	}
	e.used, e.localNumbers = used, localNumbers
}

func (e *Encoder) rowGaps(d *draft, rows []uint32, previous uint32) {
	e.ints = resize(e.ints, len(rows))
	for i, row := range rows {
		e.ints[i], previous = int64(row-previous), row
	}
	e.plain(d, e.ints, plan{})
}

func (e *Encoder) runLengths(d *draft) {
	e.ints = resize(e.ints, len(e.starts)-1) // the last takes the rest
	for i := range e.ints {
		e.ints[i] = int64(e.starts[i+1] - e.starts[i])
	}
	e.plain(d, e.ints, plan{})
}

// variables writes a stream for each variable of each pattern. The rows' times, if given, may predict them.
func (e *Encoder) variables(d *draft, b *Builder, values cells, timesOfRows []int64, firstRow uint32) {
	if len(b.slots) == 0 {
		return
	}
	values = e.groupByPattern(values)
	first := 0
	for _, used := range e.used {
		p, own := &b.patterns[used.number], values.slice(first, first+used.count)
		first += used.count
		times := rowTimes{timesOfRows, own.rows, firstRow}
		if !p.spills && p.firstSlot < p.endSlot {
			e.stream(d, own.words, times)
			continue
		}
		for at, slot := range b.slots[p.firstSlot:p.endSlot] {
			vars := b.Vars[at:]
			if width := slot.BlobWidth(); width > 0 {
				for _, word := range own.words {
					e.blobs = append(e.blobs, b.Blobs[vars[word]:][:width]...)
				}
				continue
			}
			ints := resize(e.ints, len(own.words))
			for i, word := range own.words {
				ints[i] = vars[word]
			}
			e.ints = ints
			e.stream(d, ints, times)
		}
	}
}

func (e *Encoder) groupByPattern(values cells) cells {
	if len(e.used) == 1 {
		return values
	}
	next, used := 0, e.used
	for i := range used {
		used[i].next, next = next, next+used[i].count
	}
	e.grouped.resize(len(values.rows))
	rows, words := e.grouped.rows, e.grouped.words
	for i, number := range e.localNumbers {
		at := used[number].next
		rows[at], words[at], used[number].next = values.rows[i], values.words[i], at+1
	}
	return e.grouped
}
