package scan

import (
	"slices"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/filter"
	"edgelog/internal/storage/pattern"
	"edgelog/internal/storage/segment"
)

// A lineSearch finds a text that straddles the values of a text record, as "temp=21" does a key and its value.
// Such a match overlaps the literal text of the line's template. The stretches of the search text that no
// literal can account for must each be within one value, so only lines that have all of those are rebuilt and searched.
type lineSearch struct {
	needle  *pattern.Needle
	covered []bool // for each place of the needle, whether a literal of the templates judged so far can be there

	runs   []condition // a search for each stretch that is not covered
	runsOf []bool      // the value of covered that runs was made for
}

func newLineSearch(text string, reach pattern.Reach) *lineSearch {
	needle := pattern.NewNeedle(text, reach)
	return &lineSearch{needle: needle, covered: make([]bool, needle.Length())}
}

// judge says whether a match can overlap the literal text of a template, and marks where in ls.covered.
func (ls *lineSearch) judge(template pattern.Pattern) (pattern.Verdict, []uint64) {
	verdict := pattern.None
	if !template.Kind().IsTemplate() {
		return verdict, nil
	}
	for seam := range block.Seams(template) {
		if seam == nil {
			for i := range ls.covered {
				ls.covered[i] = true
			}
		}
		if seam == nil || ls.needle.Cover(seam, ls.covered) {
			verdict = pattern.Some
		}
	}
	return verdict, nil
}

func (ls *lineSearch) uncoveredRuns() []condition {
	if !slices.Equal(ls.runsOf, ls.covered) {
		ls.runsOf, ls.runs = slices.Clone(ls.covered), nil
		for _, run := range ls.needle.Uncovered(ls.covered) {
			ls.runs = append(ls.runs, search(wasSent, run))
		}
	}
	return ls.runs
}

// blocks returns the blocks that a summary cannot rule out.
func (ls *lineSearch) blocks(summary *segment.Summary) filter.Bitmap {
	clear(ls.covered)
	templates := hasRole(block.Layout)
	blocks := summary.Find(segment.Search{In: templates, Judge: ls.judge}).Blocks
	if len(blocks) == 0 {
		return nil
	}
	for _, run := range ls.uncoveredRuns() {
		with := summary.Find(run.Search).Blocks
		blocks = blocks[:min(len(blocks), len(with))]
		for i := range blocks {
			blocks[i] &= with[i]
		}
	}
	// A summary may leave out some templates, so the blocks that have those cannot be ruled out.
	none := func(pattern.Pattern) (pattern.Verdict, []uint64) { return pattern.None, nil }
	blocks.Union(summary.Find(segment.Search{In: templates, Judge: none}).Blocks)
	return blocks
}

// narrowLines is narrow for a text search in a block that has text records.
func (m *matcher) narrowLines(f *block.Frame, c *condition, rows []uint32, places *segment.Places, number int) []uint32 {
	lacks := *c
	lacks.negated, lacks.inLines = true, nil
	m.lacking = m.narrow(f, &lacks, append(m.lacking[:0], rows...), places, number)
	m.lacking = Without(m.lacking, m.findInLines(f, c.inLines, m.lacking, number))
	if c.negated {
		return rows[:copy(rows, m.lacking)]
	}
	return Without(rows, m.lacking)
}

// findInLines returns the rows whose whole line has the text.
func (m *matcher) findInLines(f *block.Frame, ls *lineSearch, rows []uint32, number int) []uint32 {
	clear(ls.covered)
	templates := f.Outline(f.Block().Templates())
	m.verdicts = m.verdicts[:0]
	for i := range templates.Patterns {
		verdict, _ := ls.judge(templates.Patterns[i].Text)
		m.verdicts = append(m.verdicts, verdict)
	}
	if !slices.Contains(m.verdicts, pattern.Some) {
		return nil
	}
	m.crossing = append(m.crossing[:0], rows...)
	rows = m.crossing
	for _, run := range ls.uncoveredRuns() {
		if len(rows) > 0 {
			rows = m.narrow(f, &run, rows, nil, number)
		}
	}
	return slices.DeleteFunc(rows, func(row uint32) bool {
		if !f.IsLine(row) {
			return true
		}
		m.line = f.AppendRaw(m.line[:0], row)
		return !ls.needle.In(m.line)
	})
}
