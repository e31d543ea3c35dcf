package block

import "edgelog/store/pack"

// Flags of a column's outline.
const (
	sparse = 1 << iota // some row has no cell, or several
	inRuns             // equal neighbours are stored once
)

type columnScratch struct {
	runs     []run
	grouped  []run    // the same, grouped by pattern
	local    []uint32 // for each of the builder's patterns, its number in this block plus one
	used     []usedPattern
	runRows  []uint32
	patterns []uint32
}

// A run is one stored value.
type run struct {
	builtValue
	cell uint32 // the first that has it
}

type usedPattern struct {
	number      uint32 // in the builder
	count, next int
}

// column encodes some of a builder's values. Cell i is value cells[i], in row rows[i]-firstRow.
func (e *Encoder) column(d *draft, b *Builder, cells, rows []uint32, firstRow uint32) {
	flags := e.findRuns(b, cells)
	if !isDense(rows, firstRow, len(d.times)) {
		flags |= sparse
	}
	e.findPatterns(b)
	for _, n := range [...]int{flags, len(cells), len(e.runs), len(e.used)} {
		e.outline = pack.AppendCount(e.outline, n)
	}
	var patternBytes, varBytes, textBytes int64
	for _, used := range e.used {
		p := &b.patterns[used.number]
		e.outline = pack.AppendBytes(e.outline, b.text[p.start:p.end])
		patternBytes += int64(p.end-p.start) + 64
		varBytes += int64(used.count) * int64(8*(p.endSlot-p.firstSlot))
		textBytes += int64(used.count) * int64(p.end-p.start)
	}
	if flags&sparse != 0 {
		e.rowGaps(d, rows, firstRow)
	}
	if flags&inRuns != 0 {
		e.runLengths(d)
	}
	if len(e.used) > 1 {
		e.firstSeen(d, e.patterns)
	}
	e.variables(d, b, rows, firstRow)

	// Sorting the rows another way may break every run, so weigh the cells rather than the values.
	perCell := func(bytes int64) int64 { return (bytes + int64(len(e.blobs))) * int64(len(cells)) / int64(len(e.runs)) }
	e.endColumn(d, b.name, 12*int64(len(cells))+patternBytes+perCell(varBytes), perCell(textBytes+varBytes/2))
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

// findRuns fills e.runs, with a run for every cell unless longer runs pay for their lengths.
func (e *Encoder) findRuns(b *Builder, cells []uint32) (flags int) {
	runs := resize(e.runs, len(cells))
	last := b.values[cells[0]]
	runs[0] = run{last, 0}
	count, most := 1, len(cells)*2/5
	if len(b.Blobs) > 0 || len(b.Vars) > 3*len(b.values) {
		most = len(cells) * 9 / 10
	}
	for cell := 1; cell < len(cells) && count <= most; cell++ {
		value := b.values[cells[cell]]
		if value != last && !b.equal(value, last) {
			runs[count] = run{value, uint32(cell)}
			count++
		}
		last = value
	}
	if count <= most {
		e.runs = runs[:count]
		return inRuns
	}
	for cell, value := range cells {
		runs[cell] = run{b.values[value], uint32(cell)}
	}
	e.runs = runs
	return 0
}

// findPatterns numbers the patterns of e.runs in order of first use.
func (e *Encoder) findPatterns(b *Builder) {
	if len(b.patterns) == 1 {
		e.used = append(e.used[:0], usedPattern{count: len(e.runs)})
		return
	}
	if len(e.local) < len(b.patterns) {
		e.local = make([]uint32, 2*len(b.patterns))
	}
	e.used, e.patterns = e.used[:0], resize(e.patterns, len(e.runs))
	for i, run := range e.runs {
		if e.local[run.pattern] == 0 {
			e.used = append(e.used, usedPattern{number: run.pattern})
			e.local[run.pattern] = uint32(len(e.used))
		}
		local := e.local[run.pattern] - 1
		e.patterns[i] = local
		e.used[local].count++
	}
	for _, used := range e.used {
		e.local[used.number] = 0
	}
}

func (e *Encoder) rowGaps(d *draft, rows []uint32, previous uint32) {
	e.ints = resize(e.ints, len(rows))
	for i, row := range rows {
		e.ints[i], previous = int64(row-previous), row
	}
	e.plain(d, e.ints, 0, 0)
}

func (e *Encoder) runLengths(d *draft) {
	e.ints = resize(e.ints, len(e.runs)-1) // the last takes the rest
	for i := range e.ints {
		e.ints[i] = int64(e.runs[i+1].cell - e.runs[i].cell)
	}
	e.plain(d, e.ints, 0, 0)
}

// variables writes a stream for each variable of each pattern.
func (e *Encoder) variables(d *draft, b *Builder, rows []uint32, firstRow uint32) {
	if len(b.slots) == 0 {
		return
	}
	runs := e.groupedRuns()
	for _, used := range e.used {
		p, own := &b.patterns[used.number], runs[:used.count]
		if runs = runs[used.count:]; p.firstSlot == p.endSlot {
			continue
		}
		e.runRows, e.ints = resize(e.runRows, len(own)), resize(e.ints, len(own))
		for i, run := range own {
			e.runRows[i] = rows[run.cell] - firstRow
		}
		for at, slot := range b.slots[p.firstSlot:p.endSlot] {
			vars := b.Vars[at:]
			if width := slot.BlobWidth(); width > 0 {
				for _, run := range own {
					e.blobs = append(e.blobs, b.Blobs[vars[run.vars]:][:width]...)
				}
				continue
			}
			ints := e.ints[:len(own)]
			for i, run := range own {
				ints[i] = vars[run.vars]
			}
			e.stream(d, ints, e.runRows)
		}
	}
}

func (e *Encoder) groupedRuns() []run {
	if len(e.used) == 1 {
		return e.runs
	}
	next := 0
	for i := range e.used {
		e.used[i].next, next = next, next+e.used[i].count
	}
	e.grouped = resize(e.grouped, len(e.runs))
	for i, run := range e.runs {
		used := &e.used[e.patterns[i]]
		e.grouped[used.next] = run
		used.next++
	}
	return e.grouped
}
